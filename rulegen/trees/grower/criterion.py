"""Scores parts of a node from their sums.

The purity of a part is minus its weight times its impurity, plus a term that is the same however the rows are divided.
So a test's fall in impurity is the purity of its parts, less that of their union, over the node's weight.
"""

import math

from rulegen.compiled import step
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import GINI, VARIANCE


@step
def n_log_n(weight: float, table: Floats) -> float:
    whole = int(weight)
    if whole == weight and 0 <= whole < len(table):
        return float(table[whole])
    return weight * math.log2(weight) if weight > 0 else 0.0


@step
def weight_of(sums: Floats, criterion: int) -> float:
    weight = 0.0
    for slot in range(1 if criterion == VARIANCE else len(sums)):
        weight += sums[slot]
    return weight


@step
def purity(sums: Floats, criterion: int, table: Floats) -> float:
    return purity_of_sides(sums, sums, criterion, table)[0]


@step
def purity_of_sides(left: Floats, whole: Floats, criterion: int, table: Floats) -> tuple[float, float]:
    """The purity of a part plus that of the rest of the whole, and the part's weight."""
    left_weight = right_weight = left_term = right_term = 0.0
    if criterion == VARIANCE:
        left_weight, right_weight = left[0], whole[0] - left[0]
        left_term, right_term = left[1] * left[1], (whole[1] - left[1]) * (whole[1] - left[1])
    else:
        for slot in range(len(left)):
            here, there = left[slot], whole[slot] - left[slot]
            left_weight += here
            right_weight += there
            left_term += here * here if criterion == GINI else n_log_n(here, table)
            right_term += there * there if criterion == GINI else n_log_n(there, table)
        if criterion != GINI:
            return left_term + right_term - n_log_n(left_weight, table) - n_log_n(right_weight, table), left_weight
    return left_term / left_weight + (right_term / right_weight if right_weight > 0 else 0.0), left_weight


@step
def class_impurity(weights: Floats, total: float, criterion: int, table: Floats) -> float:
    """Gini or entropy."""
    return (1.0 if criterion == GINI else 0.0) - purity(weights, criterion, table) / total
