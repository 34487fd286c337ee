"""Condition elimination: drops the conditions of one rule that an independence test finds irrelevant.

A group of rows is summed up as its weight, its sum of y and its sum of y squared. In classification y is 1 for the
rule's class and otherwise 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import Bits, count_ones, lowest_bit, pack
from rulegen.induction.classic.failing import Failing, Tester
from rulegen.induction.classic.judge import Judge
from rulegen.language.expressions import Expr
from rulegen.threads import parallel_map
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE, Ints, int64

_JOB_BITS = 2**25  # paths times rows; neighbouring paths share all but about two of their conditions
_FEWEST_PATHS = 64  # in a job
_NEGLIGIBLE = 1e-17  # a term this much smaller than a sum of doubles does not change it
_SMALLEST_P = 1e-100
_LARGEST_EXACT = 1e7  # with more weight in every cell, the exact sum is long and the normal curve gives the same

# What is recorded for each condition: when it was dropped, its p-value, and the sums that gave the p-value.
ROUND, P, MET, UNMET = 0, 1, 2, 5
_RECORD_SIZE = 8
KEPT = -1


class Paths(NamedTuple):
    """Path i has the conditions numbered `tests[starts[i] : starts[i + 1]]`, and concludes the class `labels[i]`."""

    starts: Ints
    tests: Ints
    labels: Floats


class _Rows(NamedTuple):
    members: Bits  # a bitset for each class if the rows can simply be counted, and otherwise none
    y: Floats  # class positions, or the target
    weights: Floats
    is_regression: bool


class _Scratch(NamedTuple):
    sums: Floats  # of the rows that meet every remaining condition, and then of those that fail only the i-th
    remaining: NDArray[np.uint32]  # the numbers of those conditions
    words: NDArray[np.uint32]  # the words of the bitsets that are in play
    admitted: Bits  # the rows of each that are new to the sums


def eliminate(conditions: Sequence[Expr], paths: Paths, judge: Judge, level: float) -> tuple[Floats, Bits]:
    """Drops each path's condition of largest p-value while that exceeds `level`, but never its last one.

    Gives a record for each of `paths.tests`, and for each path the rows that meet its remaining conditions.
    """
    dataset, (y, weights, _) = judge.dataset, judge.losses
    n_words, tester = -(-dataset.n_rows // 64), Tester(dataset)
    n_countable = len(dataset.target.levels) if dataset.weights is None else 0
    members = np.array([pack(y == label) for label in range(n_countable)], np.int64).reshape(-1, n_words)
    # Weights count as rows. Where they are shares instead, no test could ever be significant.
    rows = _Rows(members, y, weights / min(1.0, float(weights.mean())), dataset.is_regression)
    records = np.full((len(paths.tests), _RECORD_SIZE), float(KEPT))
    covers, size = np.zeros((len(paths.labels), n_words), np.int64), max(_FEWEST_PATHS, _JOB_BITS // dataset.n_rows)

    def job(first: int) -> None:
        own, starts = slice(first, first + size), paths.starts[first : first + size + 1]
        numbers, tests = np.unique(paths.tests[starts[0] : starts[-1]], return_inverse=True)
        failing = tester.failing([conditions[number] for number in numbers.tolist()])
        longest = np.diff(starts).max()
        lists = np.empty(longest, np.uint32), np.empty(n_words, np.uint32), np.empty(n_words, np.int64)
        scratch = _Scratch(np.empty((longest + 1, 3)), *lists)
        part = Paths(starts - starts[0], tests, paths.labels[own])
        _eliminate(part, failing, rows, level, scratch, records[starts[0] :], covers[own])

    parallel_map(job, range(0, len(covers), size))
    return records, covers


@kernel
def _eliminate(
    paths: Paths, failing: Failing, rows: _Rows, level: float, scratch: _Scratch, records: Floats, covers: Bits
) -> None:
    """A row stays in its group until the one condition that it fails goes, so a round adds only that one's rows."""
    for path in range(len(paths.labels)):
        own = slice(paths.starts[path], paths.starts[path + 1])
        tests, record, label = paths.tests[own], records[own], paths.labels[path]
        scratch.sums[:] = 0.0
        dropped = len(failing.rows) - 1  # at first, a condition that every row fails
        for turn in range(len(tests)):
            count = 0
            for at in range(len(tests)):
                if record[at, ROUND] == KEPT:
                    scratch.remaining[count] = tests[at]
                    count += 1
            words = scratch.words[: _admit(failing, scratch.remaining[:count], dropped, scratch, covers[path])]
            _add(rows, label, words, scratch.admitted, covers[path], scratch.sums[0])
            for at in range(len(tests)):
                if record[at, ROUND] == KEPT:
                    _add(rows, label, words, scratch.admitted, failing.rows[tests[at]], scratch.sums[1 + at])
            weakest = _weakest(rows.is_regression, level, level, scratch.sums, record)
            if count == 1 or record[weakest, P] <= level + TIE:
                _weakest(rows.is_regression, level, _SMALLEST_P, scratch.sums, record)  # in full, for the trace
                break
            record[weakest, ROUND], dropped = turn, tests[weakest]


@step
def _admit(failing: Failing, remaining: NDArray[np.uint32], dropped: int, scratch: _Scratch, cover: Bits) -> int:
    """Lists the rows that fail the dropped condition and at most one other, and returns the number of their words.

    Those that fail no other join the cover. Words that fail two conditions as a whole are passed over.
    """
    count = np.uint64(0)
    for group in range(failing.some.shape[1]):
        words = failing.some[dropped, group] & ~_failures(failing.every, remaining, np.uint64(group))[1]
        while words:
            word, words = np.uint64(64 * group + lowest_bit(words)), words & (words - 1)
            once, twice = _failures(failing.rows, remaining, word)
            admitted = failing.rows[dropped, word] & ~twice
            cover[word] |= admitted & ~once
            scratch.words[count], scratch.admitted[count] = word, admitted
            count += np.uint64(admitted != 0)
    return int64(count)


@step
def _failures(bitsets: Bits, conditions: NDArray[np.uint32], word: np.uint64) -> tuple[int, int]:
    """The bits of a word that are set for at least one of the conditions, and for at least two."""
    once = twice = 0
    for at in range(len(conditions)):
        twice |= once & bitsets[conditions[at], word]
        once |= bitsets[conditions[at], word]
    return once, twice


@step
def _add(rows: _Rows, label: float, words: NDArray[np.uint32], admitted: Bits, among: Bits, sums: Floats) -> None:
    """Adds those of the admitted rows that are in a set."""
    weight = total = squares = 0.0
    if len(rows.members):
        members, n_rows, n_members = rows.members[int(label)], 0, 0
        for place in range(len(words)):
            bits = admitted[place] & among[words[place]]
            n_rows += count_ones(bits)
            n_members += count_ones(bits & members[words[place]])
        weight, total, squares = n_rows, n_members, n_members
    else:
        for place in range(len(words)):
            bits = admitted[place] & among[words[place]]
            while bits:
                row = np.uint64(64 * words[place] + lowest_bit(bits))
                y = rows.y[row] if rows.is_regression else 1.0 * (rows.y[row] == label)
                weight += rows.weights[row]
                total += rows.weights[row] * y
                squares += rows.weights[row] * y * y
                bits &= bits - 1
    sums[0] += weight
    sums[1] += total
    sums[2] += squares


@step
def _weakest(is_regression: bool, level: float, least: float, sums: Floats, record: Floats) -> int:
    """Tests each remaining condition. Of equally weak ones, the one nearest the root is the weakest.

    A p-value far below `least` is only bounded, which saves most of its terms.
    """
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
                p = _fisher(a, b, u, v, max(least / 2, _SMALLEST_P))
            record[at, P] = p
            for part in range(3):
                record[at, MET + part], record[at, UNMET + part] = met[part], unmet[part]
            if p > largest + TIE:
                weakest, largest = at, p
            if largest > max(1 - TIE, level + TIE):  # it goes, and the rest are tested again in the next round
                break
    return weakest


@step
def _fisher(a: float, b: float, u: float, v: float, least: float) -> float:
    """The one-sided exact p-value: the share of the tables with these margins that have at least `a` in their corner.

    Each table's probability is taken relative to the observed one's, which needs no factorials and suits weights.
    """
    if a <= 0 or v <= 0:
        return 1.0
    above = 1 + _tail(a, b, u, v, 1 / _SMALLEST_P)
    if above > 1 / _SMALLEST_P:
        return 1.0
    return above / (above + _tail(b, a, v, u, above / least))


@step
def _tail(a: float, b: float, u: float, v: float, enough: float) -> float:
    """Sums the tables in which `a` is larger. It stops once the sum is settled, or is `enough`."""
    term, total = 1.0, 0.0
    while b > 0 and u > 0 and _NEGLIGIBLE * total < term and total < enough:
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
