"""What each kind of mistake costs, with the classes balanced if asked."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.engine.counts import rounded
from rulegen.evaluation.costs import cost_matrix
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Cost
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats

_LEAST_TILT = 1e-6  # a class whose mistakes are free still needs a positive weight in a tree


@dataclass(frozen=True, eq=False)
class Stakes:
    matrix: Floats  # [actual, predicted]

    @property
    def tilt(self) -> Floats:
        """For each class, what a mistake on one of its rows costs on average, as a share of the dearest."""
        regret = (self.matrix - self.matrix.min(axis=1, keepdims=True)).sum(axis=1)
        return np.asarray(regret / (regret.max() or 1)).clip(_LEAST_TILT)

    def weigh(self, dataset: Dataset) -> Dataset:
        """The rows weighted by their stakes, with the same total weight."""
        given = np.ones(dataset.n_rows) if dataset.weights is None else dataset.weights
        weights = given * self.tilt.take(dataset.target.data, mode="clip")
        return dataclasses.replace(dataset, weights=weights * (given.sum() / weights.sum()))


def stakes_of(dataset: Dataset, costs: Sequence[Cost], balanced: bool) -> Stakes:
    """Balancing gives every class the same total weight, to three digits."""
    matrix = cost_matrix(costs, dataset.target.levels)
    if balanced:
        totals = np.bincount(dataset.target.data, dataset.weights, len(matrix))
        matrix *= np.array([[rounded(totals.max() / total, 3) if total else 1] for total in totals])
    return Stakes(matrix)


def cost_lines(stakes: Stakes, classes: Sequence[Value]) -> tuple[Cost, ...]:
    """The stakes as a file states them, so that the rules are later judged by what they were learned for."""
    unusual = np.argwhere(stakes.matrix != cost_matrix((), classes)).tolist()
    return tuple(Cost(classes[i], classes[j], rounded(stakes.matrix[i, j], 12)) for i, j in unusual)
