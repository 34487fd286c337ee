"""Scores the parts into which a test divides a node.

The purity of a part is minus its weight times its impurity, plus a term that is the same however the rows are divided.
So a test's fall in impurity is the purity of its parts, less that of their union, over the node's weight.
For the variance it is the square of the summed deviations over the weight, and Gini is the same with a sum per class.
"""

import math

import numpy as np

from rulegen.compiled import step
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import GAIN, GAIN_RATIO, Histogram, Scan, int64, uint32

_N_LOG_N = np.arange(4096.0) * np.log2(np.maximum(np.arange(4096), 1))


@step
def n_log_n(weight: float) -> float:
    whole = int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(_N_LOG_N)):
        return float(_N_LOG_N[np.uint64(whole)])
    return weight * math.log2(weight) if weight > 0 else 0.0


@step
def purity(sums: Floats, width: int, weight: float, criterion: int) -> float:
    by_entropy = (criterion == GAIN) | (criterion == GAIN_RATIO)
    total = 0.0
    for slot in range(width):
        total += n_log_n(sums[slot]) if by_entropy else sums[slot] * sums[slot]
    return total - n_log_n(weight) if by_entropy else total / weight


@step
def score_sides(
    histogram: Histogram,
    scan: Scan,
    start: int,
    stop: int,
    width: int,
    weight: float,
    alone: bool,
    criterion: int,
) -> None:
    """For each code from `start` to `stop`, the purity of the two sides and the weight of the left one.

    The left side is the code `alone`, or else with those before it; the right side is the rest of `scan.known`.
    """
    by_entropy = (criterion == GAIN) | (criterion == GAIN_RATIO)
    left_weight = carried = 0.0
    for position in range(uint32(start), uint32(stop)):
        left_weight = carried * left_weight + histogram.weights[position]
        right_weight = weight - left_weight
        left_term = right_term = 0.0
        for slot in range(uint32(width)):
            left = scan.left[slot] = carried * scan.left[slot] + histogram.sums[position, slot]
            right = scan.known[slot] - left
            left_term += n_log_n(left) if by_entropy else left * left
            right_term += n_log_n(right) if by_entropy else right * right
        if by_entropy:
            scan.purities[position] = left_term + right_term - n_log_n(left_weight) - n_log_n(right_weight)
        else:
            scan.purities[position] = left_term / left_weight + (right_term / right_weight if right_weight > 0 else 0.0)
        scan.left_weights[position] = left_weight
        carried = 0.0 if alone else 1.0
