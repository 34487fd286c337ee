"""Condition elimination: drops the conditions of one rule that an independence test finds irrelevant.

A group of rows is summed up as its weight, its sum of y and its sum of y squared. In classification y is 1 for the
rule's class and otherwise 0.
"""

import math
from typing import NamedTuple

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import count_ones
from rulegen.induction.classic.judge import TIE, Floats, Ints
from rulegen.induction.classic.path_bits import Batch
from rulegen.threads import parallel_map

_PATHS_PER_JOB = 128
_NEGLIGIBLE = 1e-17  # a term this much smaller than a sum of doubles does not change it
_LARGEST_EXACT = 1e7  # with more weight in every cell, the exact sum is long and the normal curve gives the same

# What is recorded for each condition: when it was dropped, its p-value, and the sums that gave the p-value.
ROUND, P, MET, UNMET = 0, 1, 2, 5
_RECORD_SIZE = 8
KEPT = -1


class Rows(NamedTuple):
    members: Ints  # a bitset for each class if the rows can simply be counted, and otherwise none
    y: Floats  # class positions, or the target
    weights: Floats
    is_regression: bool


def eliminate(batch: Batch, rows: Rows, labels: Floats, level: float, covers: Ints) -> Floats:
    """Drops each path's condition of largest p-value while that exceeds `level`, but never its last one.

    Gives a record for each of `batch.tests`, and sets each path's cover to the rows that meet its remaining ones.
    """
    records, n_paths = np.full((len(batch.tests), _RECORD_SIZE), float(KEPT)), len(batch.starts) - 1
    longest = np.diff(batch.starts).max()

    def job(start: int) -> None:
        sums, sets = np.empty((longest + 1, 3)), np.empty((longest + 2, 2, covers.shape[1]), np.int64)
        _eliminate(batch, start, min(start + _PATHS_PER_JOB, n_paths), rows, labels, level, covers, records, sums, sets)

    parallel_map(job, range(0, n_paths, _PATHS_PER_JOB))
    return records


@kernel
def _eliminate(
    batch: Batch,
    start: int,
    stop: int,
    rows: Rows,
    labels: Floats,
    level: float,
    covers: Ints,
    records: Floats,
    sums: Floats,
    sets: Ints,
) -> None:
    for path in range(start, stop):
        own, at = slice(batch.starts[path], batch.starts[path + 1]), batch.first + path
        first = _reduce(batch.passing, batch.tests[own], rows, labels[at], level, records[own], sums, sets)
        for word in range(covers.shape[1]):
            covers[at, word] = sets[first, 0, word]


@step
def _reduce(
    passing: Ints, conditions: Ints, rows: Rows, label: float, level: float, record: Floats, sums: Floats, sets: Ints
) -> int:
    """Gives the position of the first remaining condition.

    `sums[0]` is of the rows that meet every condition, and `sums[1 + i]` of those that fail only condition i.
    `sets[i]` are the rows that fail none, and at most one, of the remaining conditions from i on. Conditions near the
    root tend to go first, which leaves most of these sets as they are.
    """
    size, n_words = len(conditions), sets.shape[2]
    counted, fresh_words = sets[size + 1, 0], sets[size + 1, 1]
    for word in range(n_words):
        sets[size, 0, word] = sets[size, 1, word] = -1
        counted[word] = 0
    if len(rows.y) % 64:
        counted[n_words - 1] = -1 << len(rows.y) % 64  # the places after the last row
    sums[:] = 0.0
    first = weakest = size
    for turn in range(size):
        first = weakest
        while first < size and record[first, ROUND] != KEPT:
            first += 1
        for at in range(weakest - 1, -1, -1):
            if record[at, ROUND] == KEPT:
                _narrow(sets[first], passing[conditions[at]], sets[at])
                first = at
        # A row that has been counted stays in its group until the one condition that it fails is dropped.
        covered, near, n_fresh = sets[first, 0], sets[first, 1], 0
        for word in range(n_words):
            fresh_words[n_fresh] = word
            n_fresh += near[word] & ~counted[word] != 0
        if turn == 0:
            _add(rows, label, fresh_words[:n_fresh], covered, counted, counted, sums[0])
        for at in range(first, size):
            if record[at, ROUND] == KEPT:
                _add(rows, label, fresh_words[:n_fresh], near, counted, passing[conditions[at]], sums[1 + at])
        for word in fresh_words[:n_fresh]:
            counted[word] |= near[word]
        weakest = _weakest(rows.is_regression, level, sums, record)
        if turn == size - 1 or record[weakest, P] <= level + TIE:
            break
        record[weakest, ROUND] = turn
        for part in range(3):
            sums[0, part] += sums[1 + weakest, part]
    return first


@step
def _narrow(later: Ints, passing: Ints, out: Ints) -> None:
    for word in range(len(passing)):
        out[0, word] = later[0, word] & passing[word]
    for word in range(len(passing)):
        out[1, word] = later[0, word] | later[1, word] & passing[word]


@step
def _add(rows: Rows, label: float, words: Ints, among: Ints, counted: Ints, passing: Ints, sums: Floats) -> None:
    """Adds the rows of `among` that are neither counted nor passing. They all lie in the listed words."""
    weight = total = squares = 0.0
    if len(rows.members):
        members, n_rows, n_members = rows.members[int(label)], 0, 0
        for word in words.view(np.uint64):
            bits = among[word] & ~(counted[word] | passing[word])
            n_rows += count_ones(bits)
            n_members += count_ones(bits & members[word])
        weight, total, squares = n_rows, n_members, n_members
    else:
        for word in words:
            bits = among[word] & ~(counted[word] | passing[word])
            while bits:
                row = 64 * word + count_ones(~bits & (bits - 1))
                y = rows.y[row] if rows.is_regression else 1.0 * (rows.y[row] == label)
                weight += rows.weights[row]
                total += rows.weights[row] * y
                squares += rows.weights[row] * y * y
                bits &= bits - 1
    sums[0] += weight
    sums[1] += total
    sums[2] += squares


@step
def _weakest(is_regression: bool, level: float, sums: Floats, record: Floats) -> int:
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
            if p > largest + TIE:
                weakest, largest = at, p
            if largest > max(1 - TIE, level + TIE):  # it goes, and the rest are tested again in the next round
                break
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
    """Sums the tables in which `a` is larger. It stops once the sum is settled, or dwarfs every other."""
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
