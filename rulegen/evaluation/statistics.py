"""Intervals and rank statistics on weighted counts."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_Z = 1.959963984540054  # the normal quantile of a two-sided 95% interval


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Wilson's 95% score interval, which stays honest for small rules and for shares near 0 and 1."""
    centre = share * rows + _Z**2 / 2
    reach = _Z * math.sqrt(share * (1 - share) * rows + _Z**2 / 4)
    low, high = (centre - reach) / (rows + _Z**2), (centre + reach) / (rows + _Z**2)
    return 0.0 if share == 0 else low, 1.0 if share == 1 else high


def effective_rows(weight: float, squared_weight: float) -> float:
    """Kish's number of unweighted rows that carry as much evidence, from the sums of the weights and their squares."""
    return float(weight / squared_weight * weight) if 0 < squared_weight < math.inf else 1.0


def area_under_curve(scores: Floats, positive: Floats, negative: Floats) -> float:
    """The chance that a positive row outscores a negative one, from their weights at each score. Ties count half."""
    _, rank = np.unique(scores, return_inverse=True)
    positive_at, negative_at = np.bincount(rank, positive), np.bincount(rank, negative)
    beaten = negative_at.cumsum() - negative_at / 2
    return float(np.dot(positive_at / positive_at.sum(), beaten / negative_at.sum()))
