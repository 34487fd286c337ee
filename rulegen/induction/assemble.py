"""Turns learned conditions and conclusions into a rule set."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from rulegen.engine.counts import recount
from rulegen.language.expressions import Expr
from rulegen.language.ruleset import Default, Input, Outcome, Rule, RuleSet
from rulegen.tables.columns import Dataset

# Unused inputs are declared too, ready for an edit, unless there are so many that they would bury the rules.
_MOST_DECLARED = 40


def bare_rules(inputs: Iterable[Input], target: Input, conditions: Iterable[Expr] = ()) -> RuleSet:
    """A rule set that is only good for running or counting conditions."""
    return RuleSet(tuple(inputs), target, tuple(Rule("", condition, 0) for condition in conditions), Default(0))


def assemble(
    dataset: Dataset, rules: Iterable[tuple[Expr, Outcome]], default: Outcome, positions: NDArray[Any] | None = None
) -> RuleSet:
    """Rules named r1, r2 and so on, with the dataset's counts. `positions` are as for `recount`."""
    named = tuple(Rule(f"r{number}", condition, outcome) for number, (condition, outcome) in enumerate(rules, 1))
    whole = RuleSet(tuple(column.input for column in dataset.features), dataset.target.input, named, Default(default))
    if len(whole.inputs) > _MOST_DECLARED:
        used = whole.needs(rule.condition for rule in named)
        whole = dataclasses.replace(whole, inputs=tuple(item for item in whole.inputs if item.name in used))
    return recount(whole, dataset, positions)
