"""Drops the rules that an ordered list can do without, the most harmful first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.evaluation.costs import cost_matrix
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Cost, Outcome
from rulegen.layout import figure
from rulegen.tables.columns import Dataset

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]

_TIE = 1e-9


class Losses(NamedTuple):
    """Targets and answers are class positions or, where there is no cost matrix, numbers."""

    y: Floats
    weights: Floats
    costs: Floats


@dataclass(frozen=True, eq=False)
class Judge:
    """Measures answers against a dataset's targets: by errors, by costs, or by squared error.

    Numbers are measured from their mean in standard deviations, so that neither their size nor their unit matters.
    """

    dataset: Dataset
    losses: Losses
    measure: str
    centre: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, dataset: Dataset, costs: Sequence[Cost] = ()) -> Judge:
        y = dataset.target.data.astype(np.float64)
        weights = np.ones(len(y)) if dataset.weights is None else dataset.weights.astype(np.float64)
        if not dataset.is_regression:
            losses = Losses(y, weights, cost_matrix(costs, dataset.target.levels))
            return cls(dataset, losses, "cost" if costs else "errors")
        largest = float(np.abs(y).max()) or 1.0  # squares of huge targets would overflow
        y /= largest
        centre, sd = float(np.average(y, weights=weights)), float(y.std()) or 1.0
        losses = Losses((y - centre) / sd, weights, np.empty((0, 0)))
        return cls(dataset, losses, "squared error", centre * largest, sd * largest)

    @property
    def tie(self) -> float:
        """Smaller changes in the total loss are rounding noise."""
        prices = self.losses.costs[self.losses.costs > 0]
        return _TIE * float(self.losses.weights.mean()) * float(prices.min(initial=1.0))

    def answers(self, outcomes: Sequence[Outcome]) -> Floats:
        if self.dataset.is_regression:
            return np.array(outcomes, float) / self.scale - self.centre / self.scale
        position = {label: k for k, label in enumerate(self.dataset.target.levels)}
        return np.array([position[cast(Value, outcome)] for outcome in outcomes], float)

    def loss(self, rows: NDArray[Any], answers: Floats | float) -> Floats:
        """The weighted loss of each of the rows."""
        y, weights, costs = self.losses.y[rows], self.losses.weights[rows], self.losses.costs
        return cast(Floats, weights * (costs[y.astype(int), np.int_(answers)] if costs.size else (y - answers) ** 2))

    def in_units(self, change: float) -> float:
        return 0.0 if abs(change) <= self.tie else float(change) * self.scale * self.scale

    def effect(self, change: float) -> str:
        """A change in the total loss, in words."""
        if not (amount := self.in_units(change)):
            return f"no change in {self.measure} without it"
        return f"{self.measure} {'up' if amount > 0 else 'down'} by {figure(abs(amount))} without it"


class _Lists(NamedTuple):
    """Each row watches the first two remaining rules that match it, so that a drop touches only the rule's own rows."""

    rows: Indices  # those that each rule matches
    starts: Ints
    matches: Indices  # for each row in turn, the rules that match it and then the default twice
    firsts: Ints  # places in `matches`
    seconds: Ints
    dropped: NDArray[np.bool_]


def drop_rules(
    judge: Judge, covers: Sequence[Indices], answers: Floats, allowances: Floats
) -> tuple[list[int], Floats]:
    """The rules dropped, in order, and the change in loss that dropping each rule made or would make.

    `covers` are the rows that each rule matches, and `answers` end with the default's. A rule goes if the loss rises
    by no more than its allowance. Each round takes the one that leaves least; of equal ones, the last.
    """
    rows = np.concatenate([np.empty(0, np.int32), *covers])
    starts = np.cumsum([0, *map(len, covers)])
    changes, order = np.zeros(len(answers)), np.empty(len(covers), np.int64)
    sizes = np.bincount(rows, minlength=judge.dataset.n_rows) + 2
    firsts = sizes.cumsum() - 2
    matches = np.full(firsts[-1] + 2, len(covers), np.int32)
    _fill_matches(rows, starts, matches, firsts)
    lists = _Lists(rows, starts, matches, firsts, firsts + 1, np.zeros(len(answers), bool))
    n_dropped = _drop(judge.losses, lists, answers, allowances, judge.tie, changes, order)
    return order[:n_dropped].tolist(), changes[:-1]


@kernel
def _fill_matches(rows: Indices, starts: Ints, matches: Indices, places: Ints) -> None:
    """Fills each row's list from its end, which moves `places` to the starts."""
    for rule in range(len(starts) - 2, -1, -1):
        for at in range(starts[rule], starts[rule + 1]):
            places[rows[at]] -= 1
            matches[places[rows[at]]] = rule


@kernel
def _drop(
    losses: Losses, lists: _Lists, answers: Floats, allowances: Floats, tie: float, changes: Floats, order: Ints
) -> int:
    rows, starts, matches, firsts, seconds, dropped = lists
    n_rules = len(order)
    for row in range(len(firsts)):
        first = matches[firsts[row]]
        changes[first] += _rise(losses, row, answers[first], answers[matches[seconds[row]]])
    for turn in range(n_rules):
        chosen, least = -1, 0.0
        for rule in range(n_rules):
            if not dropped[rule] and changes[rule] - allowances[rule] <= least + tie:
                chosen, least = rule, min(least, changes[rule] - allowances[rule])
        if chosen < 0:
            return turn
        order[turn], dropped[chosen] = chosen, True
        for row in rows[starts[chosen] : starts[chosen + 1]]:
            first, second = matches[firsts[row]], matches[seconds[row]]
            if chosen == first:
                first, firsts[row] = second, seconds[row]
            elif chosen == second:
                changes[first] -= _rise(losses, row, answers[first], answers[second])
            else:
                continue
            seconds[row] += 1
            while dropped[matches[seconds[row]]]:
                seconds[row] += 1
            changes[first] += _rise(losses, row, answers[first], answers[matches[seconds[row]]])
    return n_rules


@step
def _rise(losses: Losses, row: int, old: float, new: float) -> float:
    y = losses.y[row]
    if len(losses.costs):
        return float(losses.weights[row] * (losses.costs[int(y), int(new)] - losses.costs[int(y), int(old)]))
    return float(losses.weights[row] * (old - new) * (2 * y - old - new))
