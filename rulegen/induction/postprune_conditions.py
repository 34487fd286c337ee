"""Condition elimination: drops the conditions of one rule that an independence test finds irrelevant.

A group of rows is summed up as its weight, its sum of y and its sum of y squared. In classification y is 1 for the
rule's class and otherwise 0.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.induction.select.bitsets import count_ones

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_TIE = 1e-9
_NEGLIGIBLE = 1e-17  # a term this much smaller than a sum of doubles does not change it
_LARGEST_EXACT = 1e7  # with more weight in every cell, the exact sum is long and the normal curve gives the same

# What is recorded for each condition: when it was dropped, its p-value, and the sums that gave the p-value.
ROUND, P, MET, UNMET = 0, 1, 2, 5
_RECORD_SIZE = 8
KEPT = -1


class Rows(NamedTuple):
    passing: Ints  # one bitset for each distinct condition
    y: Floats  # class positions, or the target
    weights: Floats
    is_regression: bool


def eliminate(rows: Rows, conditions: Ints, label: float, level: float) -> Floats:
    """Drops the condition with the largest p-value while that exceeds `level`, but never the last one.

    Gives a record for each condition.
    """
    record, sums = np.full((len(conditions), _RECORD_SIZE), float(KEPT)), np.zeros((1 + len(conditions), 3))
    _eliminate(rows, conditions, label, level, record, sums, np.zeros((3, rows.passing.shape[1]), np.int64))
    return record


def covered_rows(passing: Ints, conditions: Ints) -> NDArray[np.int32]:
    """The rows that meet all the conditions, of which there is at least one."""
    rows = np.empty(64 * passing.shape[1], np.int32)
    return rows[: _list_covered(passing, conditions, rows)].copy()


@kernel
def _eliminate(
    rows: Rows, conditions: Ints, label: float, level: float, record: Floats, sums: Floats, sets: Ints
) -> None:
    """`sums[0]` is of the rows that meet every condition, and `sums[1 + i]` of those that fail only condition i."""
    covered, near, counted = sets[0], sets[1], sets[2]  # the near rows fail at most one condition
    n_words = len(covered)
    if len(rows.y) % 64:
        counted[n_words - 1] = -1 << len(rows.y) % 64  # the places after the last row
    for turn in range(len(conditions)):
        for word in range(n_words):
            covered[word] = near[word] = -1
        for at in range(len(conditions)):
            if record[at, ROUND] == KEPT:
                passing = rows.passing[conditions[at]]
                for word in range(n_words):
                    near[word] = covered[word] | near[word] & passing[word]
                    covered[word] &= passing[word]
        # A row that has been counted stays where it is until the one condition that it fails is dropped.
        for word in range(n_words):
            fresh = near[word] & ~counted[word]
            if fresh:
                counted[word] |= fresh
                _add(rows, label, word, fresh & covered[word], sums, 0)
                for at in range(len(conditions)):
                    failed = fresh & ~rows.passing[conditions[at], word]
                    if failed and record[at, ROUND] == KEPT:
                        _add(rows, label, word, failed, sums, 1 + at)
        weakest = _weakest(rows.is_regression, sums, record)
        if turn == len(conditions) - 1 or record[weakest, P] <= level + _TIE:
            return
        record[weakest, ROUND] = turn
        for part in range(3):
            sums[0, part] += sums[1 + weakest, part]


@step
def _add(rows: Rows, label: float, word: int, bits: int, sums: Floats, entry: int) -> None:
    weight = total = squares = 0.0
    while bits:
        row = 64 * word + count_ones(~bits & (bits - 1))
        y = rows.y[row] if rows.is_regression else 1.0 * (rows.y[row] == label)
        weight += rows.weights[row]
        total += rows.weights[row] * y
        squares += rows.weights[row] * y * y
        bits &= bits - 1
    sums[entry, 0] += weight
    sums[entry, 1] += total
    sums[entry, 2] += squares


@step
def _weakest(is_regression: bool, sums: Floats, record: Floats) -> int:
    """Tests each remaining condition. Of equally weak ones, the one nearest the root is the weakest."""
    weakest, largest = 0, -1.0
    for at in range(len(record)):
        if record[at, ROUND] == KEPT:
            met, unmet = sums[0], sums[1 + at]
            a, b, u, v = met[1], met[0] - met[1], unmet[1], unmet[0] - unmet[1]
            if is_regression:
                p = math.erfc(abs(_contrast(met, unmet)) / math.sqrt(2))
            elif min(a, b, u, v) > _LARGEST_EXACT:
                p = math.erfc(_contrast(met, unmet) / math.sqrt(2)) / 2
            else:
                p = _fisher(a, b, u, v)
            record[at, P] = p
            for part in range(3):
                record[at, MET + part], record[at, UNMET + part] = met[part], unmet[part]
            if p > largest + _TIE:
                weakest, largest = at, p
    return weakest


@step
def _fisher(a: float, b: float, u: float, v: float) -> float:
    """The one-sided exact p-value: the share of the tables with these margins that have at least `a` in their corner.

    Each table's probability is taken relative to the observed one's, which needs no factorials and suits weights.
    """
    if a <= 0 or v <= 0:
        return 1.0
    above, below = 1 + _tail(a, b, u, v), _tail(b, a, v, u)
    return above / (above + below)


@step
def _tail(a: float, b: float, u: float, v: float) -> float:
    """Sums the tables in which `a` is larger. It stops once the sum is settled, or so large that nothing else counts."""
    term, total = 1.0, 0.0
    while b > 0 and u > 0 and _NEGLIGIBLE * total < term < 1e100:
        a, v = a + 1, v + 1
        term *= (b / a) * (u / v)
        b, u = b - 1, u - 1
        total += term
    return total


@step
def _contrast(met: Floats, unmet: Floats) -> float:
    """The gap between two groups' means, in standard deviations of that gap when their rows are shuffled."""
    weight, total, squares = met[0] + unmet[0], met[1] + unmet[1], met[2] + unmet[2]
    if met[0] <= 0 or unmet[0] <= 0 or weight <= 1:
        return 0.0
    scatter = squares - total * total / weight
    if scatter <= 1e-12 * squares:  # equal targets leave only rounding noise
        return 0.0
    gap = met[1] / met[0] - unmet[1] / unmet[0]
    return float(gap / math.sqrt(scatter / (weight - 1) * (1 / met[0] + 1 / unmet[0])))


@kernel
def _list_covered(passing: Ints, conditions: Ints, rows: NDArray[np.int32]) -> int:
    count = 0
    for word in range(passing.shape[1]):
        bits = -1
        for condition in conditions:
            bits &= passing[condition, word]
        while bits:
            rows[count] = 64 * word + count_ones(~bits & (bits - 1))
            bits &= bits - 1
            count += 1
    return count
