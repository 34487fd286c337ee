"""Checks the statements of a parsed file against each other: names, classes, counts and costs."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import TypeVar, cast

from rulegen.language.contract import key
from rulegen.language.expression_types import ExpressionTypes, check_choices
from rulegen.language.expressions import Span, Value
from rulegen.language.program import kind_of_constant, value_type
from rulegen.language.ruleset import DEFAULT, ClassCounts, Cost, Default, Input, Let, Outcome, Rule, RuleSet, Spread
from rulegen.language.words import Mistake, constant_text

D = TypeVar("D", Rule, Default)


def checked(rules: RuleSet) -> RuleSet:
    """The rule set with each class in its one spelling, or a Mistake."""
    _check_unique([*rules.inputs, rules.target, *rules.lets], "name")
    _check_unique(rules.rules, "rule name")
    types = ExpressionTypes(rules)
    for let in rules.lets:
        types.define(let)
    for rule in rules.rules:
        if rule.name == DEFAULT:
            raise Mistake("a rule cannot be named `default`", rule.span, "the output uses that name for the default")
        types.check_condition(rule.condition)
    for column in rules.inputs:
        _check_column(column, types.value_type(column))
    for earlier, rule in itertools.pairwise(rules.rules):
        if rule.keep and not earlier.keep:
            advice = f"move it above `{earlier.name}`, or mark the rules above it `keep` too"
            raise Mistake("kept rules come before all others", rule.span, advice)
    outcomes = _Outcomes(rules)
    return dataclasses.replace(
        rules,
        rules=tuple(outcomes.settle(rule) for rule in rules.rules),
        default=outcomes.settle(rules.default),
        costs=outcomes.costs(rules.costs),
    )


def _check_unique(statements: Iterable[Input | Let | Rule], what: str) -> None:
    seen = set()
    for statement in statements:
        if statement.name in seen:
            advice = "rename or delete one of them"
            raise Mistake(f"the {what} `{statement.name}` is used twice", statement.span, advice)
        seen.add(statement.name)


def _check_column(column: Input, holds: type[Value]) -> None:
    check_choices(column.values, holds, column.name, column.span)
    for marker in column.markers:
        fits = type(marker) is holds if column.kind == "category" else kind_of_constant(marker) == column.kind
        if not isinstance(marker, str) and (not fits or isinstance(marker, bool)):
            message = f"{constant_text(marker)} cannot mark a missing `{column.name}`"
            raise Mistake(message, column.span, "a marker is text in double quotes, or a value of the input's own type")


class _Outcomes:
    """What the rules may conclude."""

    def __init__(self, rules: RuleSet) -> None:
        self.target = target = rules.target
        self.is_regression = rules.is_regression
        if target.kind == "date":
            raise Mistake("the target cannot be a date", target.span, "make it a `category`, `boolean` or `number`")
        listed = target.values or target.kind == "boolean"
        self.type = value_type(target) if listed else type(cast(Value, rules.default.outcome))
        _check_column(target, self.type)
        self.spellings: dict[Value, Value] = {}
        for value in target.values:
            if key(value, target.exact) in self.spellings:
                advice = "list it once; classes that differ only in case or outer spaces need `exact category`"
                raise Mistake(f"the class {constant_text(value)} is listed twice", target.span, advice)
            self._class(value, target.span)

    def settle(self, decider: D) -> D:
        counts, span = decider.counts, decider.outcome_span
        if counts and isinstance(counts, Spread) != self.is_regression:
            example = "[rows: 120, sd: 14.2]" if self.is_regression else '["no": 131, "yes": 412]'
            raise Mistake("these counts do not fit the target", span, f"write them as {example}, or delete them")
        if self.is_regression:
            if kind_of_constant(decider.outcome) != "number":
                raise Mistake(f"`{self.target.name}` is a number, so a rule must conclude a number", span)
            return dataclasses.replace(decider, outcome=float(decider.outcome))
        outcome = self._class(decider.outcome, span)
        if isinstance(counts, ClassCounts):
            counts = ClassCounts(tuple((self._class(label, span), weight) for label, weight in counts.weights))
            if len(dict(counts.weights)) < len(counts.weights):
                raise Mistake("a class is counted twice", span, "keep one count for each class")
        return dataclasses.replace(decider, outcome=outcome, counts=counts)

    def costs(self, costs: tuple[Cost, ...]) -> tuple[Cost, ...]:
        by_pair: dict[tuple[Value, Value], Cost] = {}
        for cost in costs:
            if self.is_regression:
                raise Mistake("costs need a target with classes", cost.span, "delete this line")
            actual, predicted = self._class(cost.actual, cost.span), self._class(cost.predicted, cost.span)
            if (actual, predicted) in by_pair:
                raise Mistake("this cost is stated twice", cost.span, "delete one of them")
            by_pair[actual, predicted] = dataclasses.replace(cost, actual=actual, predicted=predicted)
        return tuple(by_pair.values())

    def _class(self, outcome: Outcome, span: Span | None) -> Value:
        check_choices((outcome,), self.type, self.target.name, span)
        value = cast(Value, outcome)
        if isinstance(value, str) and not value.strip(" "):
            raise Mistake("a class cannot be blank", span, "blank text means missing")
        return self.spellings.setdefault(key(value, self.target.exact), value)
