"""The loss by which pruning judges a rule list: errors, costs or squared error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.counts import rounded
from rulegen.evaluation.costs import cost_matrix
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Cost, Outcome
from rulegen.layout import figure
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE

DIGITS = 12  # of a mean; the later ones are the noise of adding doubles
_FARTHEST = 1e5  # standard deviations; the square of a wilder answer would drown all others in a running sum


class Losses(NamedTuple):
    """Targets and answers are class positions or, where there is no cost matrix, numbers."""

    y: Floats
    weights: Floats
    costs: Floats


@dataclass(frozen=True, eq=False)
class Judge:
    """Numbers are measured from their mean in standard deviations, so neither their size nor their unit matters."""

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
        centre = float(np.average(y, weights=weights))
        sd = float(np.average((y - centre) ** 2, weights=weights)) ** 0.5 or 1.0
        losses = Losses((y - centre) / sd, weights, np.empty((0, 0)))
        return cls(dataset, losses, "squared error", centre * largest, sd * largest)

    @property
    def tie(self) -> float:
        """Smaller changes in the total loss are rounding noise."""
        prices = self.losses.costs[self.losses.costs > 0]
        return TIE * float(self.losses.weights.mean()) * float(prices.min(initial=1.0))

    def answers(self, outcomes: Sequence[Outcome]) -> Floats:
        if self.dataset.is_regression:
            distances = [(float(outcome) - self.centre) / self.scale for outcome in outcomes]
            return np.array(distances).clip(-_FARTHEST, _FARTHEST)
        position = {label: k for k, label in enumerate(self.dataset.target.levels)}
        return np.array([position[cast(Value, outcome)] for outcome in outcomes], float)

    def number(self, answer: float) -> float:
        """A regression answer in the target's own units."""
        return rounded(self.centre + self.scale * answer, DIGITS)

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
