"""Decides what each rule concludes, from the training rows that it decides."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.counts import class_weights
from rulegen.induction.stakes import Stakes
from rulegen.language.ruleset import Outcome
from rulegen.tables.columns import Dataset

_DIGITS = 3  # of a mean, counted from the first digit of the rows' spread about their rules


def conclusions(dataset: Dataset, positions: NDArray[Any], size: int, stakes: Stakes | None) -> list[Outcome]:
    """The cheapest class, or the mean, for each of `size` rules. One that decides no row gets that of all rows."""
    target, weights = dataset.target, dataset.weights
    if stakes is None:
        return _means(target.data, weights, positions, size)
    counts = class_weights(positions, size, dataset)
    costs, overall = counts @ stakes.matrix, counts.sum(axis=0) @ stakes.matrix
    # A tie goes to the class that is cheaper on all rows.
    ranked = np.argsort(overall, kind="stable")
    return [target.levels[at] for at in ranked[costs[:, ranked].argmin(axis=1)]]


def _means(amounts: NDArray[Any], weights: NDArray[Any] | None, positions: NDArray[Any], size: int) -> list[Outcome]:
    scale = 2.0 ** (math.frexp(np.abs(amounts).max())[1] - 1)  # sums of huge amounts would overflow
    scaled = amounts / scale
    rows = np.bincount(positions, weights, size)
    sums = np.bincount(positions, scaled if weights is None else scaled * weights, size)
    means = np.divide(sums, rows, out=np.full(size, sums.sum() / rows.sum()), where=rows > 0)
    spread = max(float(np.abs(scaled - means[positions]).mean()), 1e-10) * scale
    return [round(float(mean * scale), _DIGITS - 1 - math.floor(math.log10(spread))) + 0.0 for mean in means]
