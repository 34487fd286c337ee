"""A rule set reduced to the few forms that the engine, the emitters and the reasoner have to know.

After lowering:
- `Compare` relates two numbers or two dates, with a lone literal on the right. No `Between` is left.
- A test of a category is a `Member` of a `Name`, and its values are keys (see `contract.key`).
- A boolean input or a `let` fact is tested by its bare `Name`, or by `Not` of it.
- Number literals are floats.
Missing follows SQL throughout: a test on a missing value is unknown, and a rule fires only when it is true.
"""

from __future__ import annotations

import dataclasses
import datetime
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from rulegen.language import expressions as ex
from rulegen.language.contract import key
from rulegen.language.expressions import Constant, Expr, Value
from rulegen.language.ruleset import Input, Kind, Let, RuleSet

_CATEGORY_TYPES = {str: "text", int: "whole", bool: "boolean"}


def kind_of_constant(value: Constant) -> Kind:
    if isinstance(value, bool):
        return "boolean"
    return "category" if isinstance(value, str) else "date" if isinstance(value, datetime.date) else "number"


def value_type(column: Input) -> type[Value]:
    """Whether a category holds text, whole numbers or booleans."""
    if column.kind == "boolean":
        return bool
    return type(column.values[0]) if column.values else str


def input_type(column: Input) -> str:
    """How an input is read: as a number, date, boolean, text or whole (a category of whole numbers)."""
    return _CATEGORY_TYPES[value_type(column)] if column.kind == "category" else column.kind


def marker_keys(column: Input) -> list[Constant]:
    """An input's markers, spelled as the cells that they are compared with."""
    is_exact = column.exact and input_type(column) == "text"
    return [key(marker, is_exact) if isinstance(marker, str) else marker for marker in column.markers]


@dataclass(frozen=True)
class Program:
    """The lowered form of a rule set that has passed the type check. Each part is computed when first asked for."""

    rules: RuleSet
    _lowered: dict[Expr, Expr] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def conditions(self) -> tuple[Expr, ...]:
        """One for each rule, in order."""
        return tuple(ex.all_of(map(self.lower, ex.conjuncts(rule.condition))) for rule in self.rules.rules)

    @cached_property
    def lets(self) -> dict[str, Expr]:
        """Every `let`, in an order in which they can be computed."""
        return {let.name: self.lower(let.value) for let in self.rules.lets}

    @cached_property
    def used(self) -> set[str]:
        """The names of the inputs and `let` values that some rule depends on."""
        return self.rules.needs(rule.condition for rule in self.rules.rules)

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """Every input. A category also lists the values that only the rules name, and those give it its type."""
        named: dict[str, list[Value]] = {item.name: [] for item in self.rules.inputs if item.kind == "category"}
        written = (*(let.value for let in self.rules.lets), *(rule.condition for rule in self.rules.rules))
        for expr in ex.distinct_tests(written if named else ()):
            for node in ex.walk(expr):
                if (test := as_member(node)) and isinstance(test.subject, ex.Name) and test.subject.name in named:
                    named[test.subject.name] += cast(tuple[Value, ...], test.values)
        return {item.name: _with_values(item, named.get(item.name, [])) for item in self.rules.inputs}

    @property
    def used_inputs(self) -> tuple[Input, ...]:
        """The columns that a table must have."""
        return tuple(item for item in self.inputs.values() if item.name in self.used)

    @property
    def target(self) -> Input:
        """The target, listing all of its classes."""
        return dataclasses.replace(self.rules.target, values=self.rules.classes)

    def kind(self, expr: Expr) -> Kind:
        """The type of an expression. Facts are booleans."""
        match expr:
            case ex.Name(name):
                item = self.rules.declared[name]
                return self.kind(item.value) if isinstance(item, Let) else item.kind
            case ex.Literal(value):
                return kind_of_constant(value)
        return "number" if isinstance(expr, ex.Negate | ex.Arithmetic) else "boolean"

    def can_overflow(self, expr: Expr) -> bool:
        """Whether a value may be infinite although every name in it is finite."""
        if isinstance(expr, ex.Negate):
            return self.can_overflow(expr.operand)
        return isinstance(expr, ex.Arithmetic) and self.kind(expr.left) != "date"

    def lower(self, expr: Expr) -> Expr:
        """Any expression of this rule set, in the reduced forms. Equal expressions give the same object."""
        if (lowered := self._lowered.get(expr)) is None:
            lowered = self._lowered[expr] = self._reduced(expr)
        return lowered

    def expand(self, lowered: Expr) -> Expr:
        """A lowered expression with each `let` name replaced by its value."""
        if isinstance(lowered, ex.Name) and lowered.name in self.lets:
            return self.expand(self.lets[lowered.name])
        return ex.map_children(lowered, self.expand)

    def _reduced(self, expr: Expr) -> Expr:
        if (test := as_member(expr)) and self.kind(test.subject) in ("category", "boolean"):
            return self._lower_choice(test)
        match expr:
            case ex.Literal(value) if kind_of_constant(value) == "number":
                return ex.Literal(float(cast(float, value)), span=expr.span)
            case ex.Compare(ex.Literal() as left, relation, right) if not isinstance(right, ex.Literal):
                return ex.Compare(self.lower(right), ex.MIRRORED[relation], self.lower(left), span=expr.span)
            case ex.Between():
                return ex.all_of(map(self.lower, expr.bounds()))
            case ex.Member(subject, values, negated):
                constants = (value if isinstance(value, datetime.date) else float(value) for value in values)
                return ex.Member(self.lower(subject), tuple(dict.fromkeys(constants)), negated, span=expr.span)
            case ex.And(parts):
                return ex.all_of(map(self.lower, parts))
        return ex.map_children(expr, self.lower)

    def _lower_choice(self, test: ex.Member) -> Expr:
        if self.kind(test.subject) == "category":
            column = cast(Input, self.rules.declared[cast(ex.Name, test.subject).name])
            keys = dict.fromkeys(key(cast(Value, value), column.exact) for value in test.values)
            return ex.Member(test.subject, tuple(keys), test.negated, span=test.span)
        fact = self.lower(test.subject)
        chosen = ex.any_of(fact if value else ex.Not(fact, span=test.span) for value in dict.fromkeys(test.values))
        return ex.Not(chosen, span=test.span) if test.negated else chosen


def as_member(expr: Expr) -> ex.Member | None:
    """A set membership, or an equality with a literal written as one."""
    match expr:
        case ex.Member():
            return expr
        case ex.Compare(subject, "=" | "!=", ex.Literal(value)) | ex.Compare(ex.Literal(value), "=" | "!=", subject):
            return ex.Member(subject, (value,), expr.relation == "!=", span=expr.span)
    return None


def _with_values(column: Input, named: list[Value]) -> Input:
    by_key: dict[Value, Value] = {}
    for value in (*column.values, *named):
        by_key.setdefault(key(value, column.exact), value)
    return dataclasses.replace(column, values=tuple(by_key.values()))
