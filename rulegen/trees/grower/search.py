"""Finds the best test on one column, from its histogram at one node."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import step
from rulegen.trees.grower.chains import score_chains
from rulegen.trees.grower.classic import log_candidate, rule_out_between_breakpoints
from rulegen.trees.grower.criterion import n_log_n, purity, score_sides
from rulegen.trees.grower.layout import (
    EQUAL,
    GAIN_RATIO,
    MISSING,
    MULTIWAY,
    SIDE,
    SUBSET,
    THRESHOLD,
    TIE,
    Classic,
    Histogram,
    Known,
    Log,
    Record,
    Scan,
    Settings,
    Visit,
    int64,
    uint32,
)


class Test(NamedTuple):
    """Where a candidate is written."""

    split: Record
    members: NDArray[np.uint64]


class Attempt(NamedTuple):
    """Binary candidates of one kind: one for each position in the histogram from `start` to `stop`."""

    kind: int
    start: int
    stop: int
    known: Known
    visit: Visit


@step
def search_column(
    histogram: Histogram,
    n_present: int,
    is_ordered: bool,
    is_chained: bool,
    scan: Scan,
    visit: Visit,
    settings: Settings,
    best: Test,
    classic: Classic | None,
) -> None:
    """Writes the test to `best`, or leaves that as it is if there is none."""
    best.split.has_gaps = has_gaps = histogram.codes[0] == MISSING
    first = int64(has_gaps & (settings.missing != SIDE))  # the missing rows then stay out of the score
    if n_present - first < 2:
        return
    for slot in range(visit.width):
        scan.known[slot] = visit.sums[slot] - first * histogram.sums[0, slot]
    weight = visit.weight - first * histogram.weights[0]
    known = Known(first, n_present, weight, purity(scan.known, visit.width, weight, settings.criterion))
    if classic is not None and settings.categories == MULTIWAY and not is_ordered:
        _try_multiway(histogram, known, visit, settings, best.split)
        if len(classic.log.tests) and best.split.gain > -np.inf:
            log_candidate(classic.log, best.split)
        return
    # A number tries its missing rows on the right and then on the left; a category single values and then subsets.
    is_twice = has_gaps & (first == 0) if is_ordered else (settings.categories == SUBSET) & (n_present - first > 3)
    for again in range(1 + is_twice):
        kind = THRESHOLD if is_ordered else EQUAL + again
        start = has_gaps - again if is_ordered else first
        stop = n_present - ((kind != EQUAL) & (start == first))  # after the last code nothing is left to divide off
        attempt = Attempt(kind, start, stop, known, visit)
        if kind == SUBSET:
            _order_values(histogram, scan, known, visit.width)
        if classic is not None and is_chained:
            score_chains(histogram, scan, start, known, visit.width, settings.criterion)
        else:
            score_sides(histogram, scan, start, stop, visit.width, weight, kind == EQUAL, settings.criterion)
        if classic is not None and is_ordered and classic.breakpoints:
            rule_out_between_breakpoints(classic, best.split.column, histogram.codes[:n_present], start, stop, scan)
        if classic is not None and len(classic.log.tests):
            _log_attempt(histogram, scan, attempt, settings, best.split, classic.log)
        position = _pick(scan, attempt, settings, best.split.gain)
        if position >= 0:
            _describe(histogram, scan, attempt, position, settings.criterion, best)


@step
def _pick(scan: Scan, attempt: Attempt, settings: Settings, gain: float) -> int:
    """The first of the best candidates, or -1 if none beats the given gain."""
    margin = attempt.visit.tie * attempt.visit.weight
    chosen, to_beat = -1, attempt.known.purity + gain * attempt.visit.weight + margin
    for position in range(uint32(attempt.start), uint32(attempt.stop)):
        if (scan.purities[position] > to_beat) & _is_allowed(scan.left_weights[position], attempt.known, settings):
            chosen, to_beat = int64(position), scan.purities[position] + margin
    return chosen


@step
def _is_allowed(left_weight: float, known: Known, settings: Settings) -> bool:
    return min(left_weight, known.weight - left_weight) >= max(settings.min_leaf, settings.min_side) - TIE


@step
def _log_attempt(
    histogram: Histogram, scan: Scan, attempt: Attempt, settings: Settings, split: Record, log: Log
) -> None:
    # The missing rows alone on the left would repeat the known ones alone on the left.
    start = max(attempt.start, int(attempt.kind == THRESHOLD and split.has_gaps))
    for position in range(start, attempt.stop):
        if scan.purities[position] > -np.inf and _is_allowed(scan.left_weights[position], attempt.known, settings):
            at = log_candidate(log, split)
            _describe(histogram, scan, attempt, position, settings.criterion, Test(log.tests[at], log.members[at]))


@step
def _describe(histogram: Histogram, scan: Scan, attempt: Attempt, position: int, criterion: int, test: Test) -> None:
    """Writes out the candidate at a position. Values that the node has not seen follow the heavier side."""
    (kind, start, _, known, visit), (split, members) = attempt, test
    left_weight = scan.left_weights[position]
    is_heavier = 2 * left_weight > known.weight
    split.kind, split.cut, split.threshold = kind, histogram.codes[position], scan.thresholds[position]
    split.above = histogram.codes[position + 1] if position + 1 < known.stop else MISSING
    split.missing_left = start == 0 if split.has_gaps else is_heavier
    if kind != THRESHOLD:
        members[0] = members[1] = members[2] = members[3] = 0
        start, stop = position if kind == EQUAL else start, position + 1
        if kind == SUBSET and is_heavier:
            start, stop = stop, known.stop
        for member in range(start, stop):
            code = histogram.codes[member]
            members[code >> 6 & 3] |= np.uint64(code < 256) << np.uint64(code & 63)
        split.missing_left = members[0] & np.uint64(1)
    split.gain = split.score = (scan.purities[position] - known.purity) / visit.weight
    if criterion == GAIN_RATIO:
        _set_ratio(split, n_log_n(left_weight) + n_log_n(known.weight - left_weight), known.weight, visit.weight)


@step
def _set_ratio(split: Record, sizes: float, known_weight: float, weight: float) -> None:
    """`sizes` is the sum of n log n over the branches' weights. The missing rows are one more part."""
    split.information = (n_log_n(weight) - sizes - n_log_n(weight - known_weight)) / weight
    split.score = split.gain / split.information if split.information > TIE else 0.0


@step
def _order_values(histogram: Histogram, scan: Scan, known: Known, width: int) -> None:
    """Sorts the histogram so that a good subset is a prefix. The scan holds the scores of the single values.

    Each value's class shares are projected on the direction in which the best single value departs from the node.
    With two classes, as with means in regression, the best subset is then certain to be a prefix (Breiman et al.).
    """
    sums, weights, keys, direction = histogram.sums, histogram.weights, scan.purities, scan.left
    leader = known.start
    for position in range(known.start, known.stop):
        leader = position if keys[position] > keys[leader] else leader
    for slot in range(width):
        direction[slot] = sums[leader, slot] / weights[leader] - scan.known[slot] / known.weight
    for position in range(known.start, known.stop):
        key = 0.0
        for slot in range(width):
            key += direction[slot] * sums[position, slot]
        keys[position] = key / weights[position]
    for position in range(known.start, known.stop):  # a selection sort moves each row of sums only once
        least = position
        for other in range(position + 1, known.stop):
            least = other if keys[other] < keys[least] else least
        keys[least] = keys[position]
        weights[position], weights[least] = weights[least], weights[position]
        histogram.codes[position], histogram.codes[least] = histogram.codes[least], histogram.codes[position]
        for slot in range(width):
            sums[position, slot], sums[least, slot] = sums[least, slot], sums[position, slot]


@step
def _try_multiway(histogram: Histogram, known: Known, visit: Visit, settings: Settings, split: Record) -> None:
    parts = sizes = 0.0
    for position in range(known.start, known.stop):
        weight = histogram.weights[position]
        if weight < settings.min_leaf - TIE:
            return
        parts += purity(histogram.sums[position], visit.width, weight, settings.criterion)
        sizes += n_log_n(weight)
    split.kind = MULTIWAY
    split.gain = split.score = (parts - known.purity) / visit.weight
    if settings.criterion == GAIN_RATIO:
        _set_ratio(split, sizes, known.weight, visit.weight)
