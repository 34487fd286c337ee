"""Sums over the rows that each rule decides. They add up, so it makes no difference whether the rows are counted at
once, batch by batch or inside a database.

Every array has one entry for each of `rules.deciders`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.counts import class_counts, spread
from rulegen.engine.run import outcomes
from rulegen.errors import RulegenError
from rulegen.evaluation.statistics import Floats
from rulegen.language.contract import key
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Counts, RuleSet
from rulegen.tables.columns import Dataset


@dataclass(eq=False)
class _Sizes:
    rules: RuleSet

    def __post_init__(self) -> None:
        self.rows, self.weight, self.squared_weight = np.zeros((3, len(self.rules.deciders)))

    def _add_sizes(self, positions: NDArray[Any], dataset: Dataset) -> Floats:
        """Gives the weight that these rows add to each rule."""
        rows = self._sums(positions, None)
        weight = rows if dataset.weights is None else self._sums(positions, dataset.weights)
        self.rows += rows
        self.weight += weight
        self.squared_weight += rows if dataset.weights is None else self._sums(positions, dataset.weights**2)
        return weight

    def _sums(self, positions: NDArray[Any], terms: Floats | None) -> Floats:
        return np.bincount(positions, terms, len(self.rows)).astype(float)


class ClassTally(_Sizes):
    """`matrix` holds the weight of each of `classes`: those of the file, and then any other that a row had."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.classes: list[Value] = []
        self.matrix = np.zeros((len(self.rows), 0))
        self._column_of: dict[Value, int] = {}
        self.columns(self.rules.classes)

    def add(self, positions: NDArray[Any], dataset: Dataset) -> None:
        """Adds rows, given the position of the rule that decides each."""
        self._add_sizes(positions, dataset)
        levels, codes = dataset.target.levels, dataset.target.data
        present = np.flatnonzero(np.bincount(codes))
        columns = np.zeros(len(levels), np.intp)
        columns[present] = self.columns([levels[code] for code in present])
        cells = columns.take(codes)
        cells += positions * np.intp(len(self.classes))
        self.matrix += np.bincount(cells, dataset.weights, self.matrix.size).reshape(self.matrix.shape)

    def add_group(self, position: int, actual: Value, rows: int, weight: float, squared_weight: float) -> None:
        """Adds the sums over rows of one class that one rule decided. Without weights, all three are the row count."""
        self.rows[position] += rows
        self.weight[position] += weight
        self.squared_weight[position] += squared_weight
        [column] = self.columns([actual])
        self.matrix[position, column] += weight

    def counts(self) -> list[Counts]:
        return class_counts(self.rules, tuple(self.classes), self.matrix)

    def columns(self, labels: Sequence[Value]) -> list[int]:
        """The column of each class. A new class gets a new column."""
        columns = []
        for label in labels:
            columns.append(self._column_of.setdefault(key(label, self.rules.target.exact), len(self.classes)))
            if columns[-1] == len(self.classes):
                self.classes.append(label)
        if new := len(self.classes) - self.matrix.shape[1]:
            self.matrix = np.pad(self.matrix, ((0, 0), (0, new)))
        return columns


class NumberTally(_Sizes):
    """An error is a row's target minus the rule's conclusion.

    `bias` is their weighted mean, `scatter` the weighted sum of squares about it, and `absolute` that of their sizes.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self.bias, self.scatter, self.absolute = np.zeros((3, len(self.rows)))

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, positions: NDArray[Any], dataset: Dataset) -> None:
        """Adds rows, given the position of the rule that decides each."""
        weight = self._add_sizes(positions, dataset)
        errors = dataset.target.data - outcomes(self.rules).take(positions)
        weights = 1.0 if dataset.weights is None else dataset.weights
        bias = ratio(self._sums(positions, weights * errors), weight)
        self.absolute += self._sums(positions, weights * np.abs(errors))
        self._pool(slice(None), weight, bias, self._sums(positions, weights * (errors - bias.take(positions)) ** 2))

    def add_group(
        self,
        position: int,
        rows: int,
        weight: float,
        squared_weight: float,
        errors: float,
        squares: float,
        sizes: float,
    ) -> None:
        """Adds the sums over rows that one rule decided. The last three are of w * e, w * e * e and w * abs(e)."""
        self.rows[position] += rows
        self.weight[position] += weight
        self.squared_weight[position] += squared_weight
        self.absolute[position] += sizes
        self._pool(position, weight, errors / weight, max(0.0, squares - errors * errors / weight))

    @property
    def sd(self) -> Floats:
        """The standard deviation of each rule's targets."""
        sd = np.sqrt(ratio(self.scatter, self.weight))
        return np.where(sd <= 1e-12 * np.abs(self.bias), 0.0, sd)  # equal errors leave only rounding noise

    def counts(self) -> list[Counts]:
        if not np.isfinite(self.sd).all():
            message = f"the values of `{self.rules.target.name}` are too large to square"
            raise RulegenError(message, help="divide the column by a power of ten")
        return [spread(weight, sd) for weight, sd in zip(self.weight, self.sd, strict=True)]

    def _pool(self, at: int | slice, weight: Any, bias: Any, scatter: Any) -> None:
        """Chan's update, which keeps the digits that a plain sum of squares would lose. `weight` is already added."""
        gap, share = bias - self.bias[at], ratio(weight, self.weight[at])
        self.scatter[at] += scatter + gap * weight * (1 - share) * gap
        self.bias[at] += gap * share


Tally = ClassTally | NumberTally


def empty_tally(rules: RuleSet) -> Tally:
    return NumberTally(rules) if rules.is_regression else ClassTally(rules)


def ratio(part: Any, whole: Any) -> Floats:
    """0 where the whole is 0."""
    return np.asarray(part / np.where(whole > 0, whole, 1))
