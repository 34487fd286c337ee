"""Computes lowered expressions for a single row, in plain Python."""

import datetime
import math
import operator
from collections.abc import Mapping
from typing import Any, cast

from rulegen.language import expressions as ex
from rulegen.language.contract import key, to_days
from rulegen.language.expressions import Constant, Expr
from rulegen.language.program import Program

Row = dict[str, Constant | None]  # numbers are floats, and None is missing

_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def comparable(value: Any, exact: bool = False) -> Any:
    """A value as it is computed with: a date in days, and a category as its key."""
    return float(to_days(value)) if isinstance(value, datetime.date) else key(value, exact)


def names_read(program: Program, expr: Expr) -> list[str]:
    """The names that an expression depends on, in reading order, with each `let` before what it is made of."""
    found: dict[str, None] = {}
    stack = [expr]
    while stack:
        node = stack.pop()
        if not isinstance(node, ex.Name):
            stack += reversed(ex.children(node))
        elif node.name not in found:
            found[node.name] = None
            stack += [program.lets[node.name]] if node.name in program.lets else []
    return list(found)


class Case:
    """One row under one program. An input that the row lacks is missing."""

    def __init__(self, program: Program, row: Mapping[str, Constant | None]) -> None:
        self.program = program
        self.row = row
        self._names: dict[str, Any] = {}

    def decide(self) -> int:
        """The position in `rules.deciders` of the rule or default that decides the row."""
        conditions = self.program.conditions
        return next((i for i, condition in enumerate(conditions) if self.value(condition)), len(conditions))

    def value(self, expr: Expr) -> Any:
        """A number, a key, or the truth of a fact. Missing and unknown are None."""
        match expr:
            case ex.Name(name):
                if name not in self._names:
                    self._names[name] = self._named(name)
                return self._names[name]
            case ex.Literal(constant):
                return comparable(constant)
            case ex.IsMissing(subject, negated):
                return (self.value(subject) is None) != negated
        parts = [self.value(child) for child in ex.children(expr)]
        if isinstance(expr, ex.And | ex.Or):
            decisive = isinstance(expr, ex.Or)
            return decisive if decisive in parts else None if None in parts else not decisive
        return None if None in parts else _apply(expr, parts)

    def _named(self, name: str) -> Any:
        if name in self.program.lets:
            return self.value(self.program.lets[name])
        column = self.program.inputs[name]
        value = comparable(self.row.get(name), column.exact)
        return None if value in [comparable(marker, column.exact) for marker in column.markers] else value


def _apply(expr: Expr, known: list[Any]) -> Any:
    match expr:
        case ex.Compare(_, relation):
            return _RELATIONS[relation](*known)
        case ex.Member(_, values, negated):
            members = map(comparable, values) if isinstance(values[0], datetime.date) else values
            return (known[0] in members) != negated
        case ex.Not():
            return not known[0]
        case ex.Negate():
            return -known[0]
    symbol = cast(ex.Arithmetic, expr).operator
    result = math.nan if symbol == "/" and not known[1] else _OPERATORS[symbol](*known)
    return result if math.isfinite(result) else None
