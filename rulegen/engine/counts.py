"""Counts the rows that each rule decides."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.run import decide
from rulegen.language.contract import key
from rulegen.language.fingerprints import with_counted
from rulegen.language.program import Program
from rulegen.language.ruleset import ClassCounts, Counts, RuleSet, Spread
from rulegen.tables.columns import Dataset

_COUNT_DIGITS = 10  # enough for any sum of weights, without the noise of adding doubles
_SD_DIGITS = 4


def recount(rules: RuleSet, dataset: Dataset, positions: NDArray[Any] | None = None) -> RuleSet:
    """The same rules with fresh counts. `positions` spares running them, where the caller already has."""
    if positions is None:
        positions = decide(Program(rules), dataset.table)
    size = len(rules.deciders)
    if rules.is_regression:
        return with_counts(rules, _spreads(positions, size, dataset))
    return with_counts(rules, class_counts(rules, dataset.target.levels, class_weights(positions, size, dataset)))


def with_counts(rules: RuleSet, counts: list[Counts]) -> RuleSet:
    """The same rules with the given counts, one for each of `rules.deciders`."""
    counted = tuple(dataclasses.replace(rule, counts=own) for rule, own in zip(rules.rules, counts[:-1], strict=True))
    default = dataclasses.replace(rules.default, counts=counts[-1])
    return with_counted(dataclasses.replace(rules, rules=counted, default=default))


def class_counts(rules: RuleSet, labels: tuple[Any, ...], weights: NDArray[Any]) -> list[Counts]:
    """Counts as a file states them, from a matrix of deciders by classes."""
    spelling = {key(label, rules.target.exact): label for label in rules.classes}
    labels = tuple(spelling.get(key(label, rules.target.exact), label) for label in labels)
    # With two classes a zero is worth seeing. With more, zeros would bury the rest.
    shown = (np.arange(len(labels)) if len(labels) <= 2 else np.flatnonzero(row) for row in weights)
    return [
        ClassCounts(tuple((labels[k], rounded(row[k], _COUNT_DIGITS)) for k in columns))
        for row, columns in zip(weights, shown, strict=True)
    ]


def spread(rows: float, sd: float) -> Spread:
    return Spread(rounded(rows, _COUNT_DIGITS), rounded(sd, _SD_DIGITS))


def rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def class_weights(positions: NDArray[Any], size: int, dataset: Dataset) -> NDArray[Any]:
    """For each of `size` deciders, the weight of each of the dataset's classes among the rows that it decides."""
    n_classes = len(dataset.target.levels)
    cells = positions * np.intp(n_classes)
    cells += dataset.target.data
    return np.bincount(cells, dataset.weights, size * n_classes).reshape(size, -1)


def _spreads(positions: NDArray[Any], size: int, dataset: Dataset) -> list[Counts]:
    scale = np.abs(dataset.target.data).max(initial=0.0) or 1.0  # squares of huge targets would overflow
    y, weights = dataset.target.data / scale, 1.0 if dataset.weights is None else dataset.weights
    rows = np.bincount(positions, dataset.weights, size)
    divisor = np.where(rows > 0, rows, 1)
    means = np.bincount(positions, weights * y, size) / divisor
    variances = np.bincount(positions, weights * (y - means[positions]) ** 2, size) / divisor
    sds = np.where(variances > 1e-30, np.sqrt(variances) * scale, 0.0)
    return [spread(count, sd) for count, sd in zip(rows, sds, strict=True)]
