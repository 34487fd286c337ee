"""Scores the parts into which a test divides a node.

The purity of a part is minus its weight times its impurity, plus a term that is the same however the rows are divided.
So a test's fall in impurity is the purity of its parts, less that of their union, over the node's weight.
For the variance it is the square of the summed deviations over the weight, and Gini is the same with a sum per class.
"""

import math

import numpy as np

from rulegen.compiled import step
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import GAIN, GAIN_RATIO, Histogram, Scan


@step
def n_log_n(weight: float, table: Floats) -> float:
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(table)):
        return float(table[np.uint64(whole)])
    return weight * math.log2(weight) if weight > 0 else 0.0


@step
def purity(sums: Floats, width: int, weight: float, criterion: int, table: Floats) -> float:
    by_entropy = (criterion == GAIN) | (criterion == GAIN_RATIO)
    total = 0.0
    for slot in range(width):
        total += n_log_n(sums[slot], table) if by_entropy else sums[slot] * sums[slot]
    return total - n_log_n(weight, table) if by_entropy else total / weight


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
    table: Floats,
) -> None:
    """For each code from `start` to `stop`, the purity of the two sides and the weight of the left one.

    The left side is the code `alone`, or else with those before it; the right side is the rest of `scan.known`.
    """
    by_entropy = (criterion == GAIN) | (criterion == GAIN_RATIO)
    left_weight = carried = 0.0
    for position in range(np.uint32(start), np.uint32(stop)):
        left_weight = carried * left_weight + histogram.weights[position]
        right_weight = weight - left_weight
        left_term = right_term = 0.0
        for slot in range(np.uint32(width)):
            left = scan.left[slot] = carried * scan.left[slot] + histogram.sums[position, slot]
            right = scan.known[slot] - left
            left_term += n_log_n(left, table) if by_entropy else left * left
            right_term += n_log_n(right, table) if by_entropy else right * right
        if by_entropy:
            scan.purities[position] = (
                left_term + right_term - n_log_n(left_weight, table) - n_log_n(right_weight, table)
            )
        else:
            scan.purities[position] = left_term / left_weight + (right_term / right_weight if right_weight > 0 else 0.0)
        scan.left_weights[position] = left_weight
        carried = 0.0 if alone else 1.0
