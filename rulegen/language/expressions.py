"""The frozen expressions that conditions and `let` values are made of.

Spans say where a node was written and never take part in equality.
"""

from __future__ import annotations

import dataclasses
import datetime
import typing
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Value = str | int | bool  # a category or a class
Constant = Value | float | datetime.date
Relation = typing.Literal["<", "<=", ">", ">=", "=", "!="]
Operator = typing.Literal["+", "-", "*", "/"]

# The same test with its sides swapped, and the test that holds on known values exactly when this one fails.
MIRRORED: dict[Relation, Relation] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
OPPOSITE: dict[Relation, Relation] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class Span(NamedTuple):
    """Offsets into the text of a rule file."""

    start: int
    end: int


@dataclass(frozen=True)
class Located:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Name(Located):
    """An input or a `let`."""

    name: str


@dataclass(frozen=True, eq=False)
class Literal(Located):
    value: Constant

    # Python holds True equal to 1, and the language does not.
    def __eq__(self, other: object) -> bool:
        same_kind = isinstance(other, Literal) and isinstance(self.value, bool) == isinstance(other.value, bool)
        return same_kind and self.value == typing.cast(Literal, other).value

    def __hash__(self) -> int:
        return hash(self.value)


@dataclass(frozen=True)
class Negate(Located):
    """Unary minus. A minus before a written number is part of that literal instead."""

    operand: Expr


@dataclass(frozen=True)
class Arithmetic(Located):
    left: Expr
    operator: Operator
    right: Expr


@dataclass(frozen=True)
class Compare(Located):
    left: Expr
    relation: Relation
    right: Expr


@dataclass(frozen=True)
class Between(Located):
    """A rising chain such as `18 <= age < 65`. Both relations are `<` or `<=`."""

    low: Expr
    low_relation: Relation
    subject: Expr
    high_relation: Relation
    high: Expr

    def bounds(self) -> tuple[Compare, ...]:
        """The two comparisons that the chain is short for."""
        sides = (self.low, self.low_relation, self.subject), (self.subject, self.high_relation, self.high)
        return tuple(
            Compare(left, relation, right, span=left.span and right.span and Span(left.span.start, right.span.end))
            for left, relation, right in sides
        )


@dataclass(frozen=True)
class Member(Located):
    """`in`, or `not in` when negated."""

    subject: Expr
    values: tuple[Constant, ...]
    negated: bool = False


@dataclass(frozen=True)
class IsMissing(Located):
    subject: Expr
    negated: bool = False


@dataclass(frozen=True)
class Not(Located):
    operand: Expr


@dataclass(frozen=True)
class And(Located):
    parts: tuple[Expr, ...]


@dataclass(frozen=True)
class Or(Located):
    parts: tuple[Expr, ...]


Expr = Name | Literal | Negate | Arithmetic | Compare | Between | Member | IsMissing | Not | And | Or

_CHILD_FIELDS: dict[type, tuple[str, ...]] = {
    Name: (),
    Literal: (),
    Negate: ("operand",),
    Not: ("operand",),
    Arithmetic: ("left", "right"),
    Compare: ("left", "right"),
    Between: ("low", "subject", "high"),
    Member: ("subject",),
    IsMissing: ("subject",),
}


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, And | Or):
        return expr.parts
    return tuple(getattr(expr, name) for name in _CHILD_FIELDS[type(expr)])


def map_children(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    if isinstance(expr, And | Or):
        return type(expr)(tuple(map(change, expr.parts)), span=expr.span)
    changed: dict[str, typing.Any] = {name: change(getattr(expr, name)) for name in _CHILD_FIELDS[type(expr)]}
    return dataclasses.replace(expr, **changed) if changed else expr


def walk(expr: Expr) -> Iterator[Expr]:
    """Every node, in reading order."""
    stack = [expr]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(children(node)))


def conjuncts(expr: Expr) -> tuple[Expr, ...]:
    """The conditions that a rule joins with `and`."""
    return expr.parts if isinstance(expr, And) else (expr,)


def distinct_tests(exprs: Iterable[Expr]) -> Iterable[Expr]:
    """The conjuncts of all the expressions. A long list repeats a few of them many times, and each comes once."""
    by_identity = {id(test): test for expr in exprs for test in conjuncts(expr)}  # which spares most of the hashing
    return dict.fromkeys(by_identity.values())


def all_of(parts: Iterable[Expr]) -> Expr:
    """The parts joined by `and`; `true` if there are none."""
    flat = tuple(inner for part in parts for inner in conjuncts(part))
    return And(flat) if len(flat) > 1 else flat[0] if flat else Literal(True)


def any_of(parts: Iterable[Expr]) -> Expr:
    """The parts joined by `or`; `false` if there are none."""
    flat = tuple(inner for part in parts for inner in (part.parts if isinstance(part, Or) else (part,)))
    return Or(flat) if len(flat) > 1 else flat[0] if flat else Literal(False)
