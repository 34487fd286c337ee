"""Finds the best test on one column, from its histogram at one node."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.encoding import Codes, Floats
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
    Record,
    Scan,
    Settings,
    Visit,
)


@step
def search_column(
    histogram: Histogram,
    n_present: int,
    is_ordered: bool,
    total: Floats,
    scan: Scan,
    visit: Visit,
    settings: Settings,
    table: Floats,
    best: Record,
    members: Codes,
    classic: Classic | None,
) -> None:
    """Writes the test to `best` and `members`, or leaves them if there is none."""
    best.has_gaps = has_gaps = histogram.codes[0] == MISSING
    first = np.int64(has_gaps & (settings.missing != SIDE))  # the missing rows then stay out of the score
    if n_present - first < 2:
        return
    for slot in range(visit.width):
        scan.known[slot] = total[slot] - first * histogram.sums[0, slot]
    weight = visit.weight - first * histogram.weights[0]
    known = Known(weight, purity(scan.known, visit.width, weight, settings.criterion, table), n_present)
    if classic is not None and settings.categories == MULTIWAY and not is_ordered:
        _try_multiway(histogram, first, known, visit, settings, table, best, classic)
        return
    # A number tries its missing rows on the right and then on the left; a category single values and then subsets.
    is_twice = has_gaps & (first == 0) if is_ordered else (settings.categories == SUBSET) & (n_present - first > 3)
    for attempt in range(1 + is_twice):
        kind = THRESHOLD if is_ordered else EQUAL + attempt
        start = has_gaps - attempt if is_ordered else first
        stop = n_present - ((kind != EQUAL) & (start == first))  # after the last code nothing is left to divide off
        if kind == SUBSET:
            _order_values(histogram, scan, first, known, visit.width)
        score_sides(histogram, scan, start, stop, visit.width, weight, kind == EQUAL, settings.criterion, table)
        if classic is not None and is_ordered and classic.breakpoints:
            rule_out_between_breakpoints(classic, best.column, histogram.codes[:n_present], start, stop, scan)
        chosen, to_beat = np.int64(-1), known.purity + (best.gain + visit.tie) * visit.weight
        for position in range(np.uint32(start), np.uint32(stop)):
            parts, left_weight = scan.purities[position], scan.left_weights[position]
            is_allowed = min(left_weight, weight - left_weight) >= settings.min_leaf - TIE
            if is_allowed & (parts > to_beat):
                chosen, to_beat = np.int64(position), parts + visit.tie * visit.weight
            # The missing rows alone on the left would repeat the known ones alone on the left.
            if (
                classic is not None
                and len(classic.log.tests)
                and is_allowed
                and parts > -np.inf
                and (position or not (is_ordered and has_gaps))
            ):
                at = log_candidate(classic.log, best)
                _describe(
                    histogram,
                    scan,
                    kind,
                    start,
                    np.int64(position),
                    known,
                    visit,
                    settings,
                    table,
                    classic.log.tests[at],
                    classic.log.members[at],
                )
        if chosen >= 0:
            _describe(histogram, scan, kind, start, chosen, known, visit, settings, table, best, members)


@step
def _describe(
    histogram: Histogram,
    scan: Scan,
    kind: int,
    start: int,
    position: int,
    known: Known,
    visit: Visit,
    settings: Settings,
    table: Floats,
    split: Record,
    members: Codes,
) -> None:
    """Writes out the binary candidate at a position. Values that the node has not seen follow the heavier side."""
    left_weight = scan.left_weights[position]
    is_heavier = 2 * left_weight > known.weight
    split.kind, split.cut, split.threshold = kind, histogram.codes[position], scan.thresholds[position]
    split.above = histogram.codes[position + 1] if position + 1 < known.n_present else MISSING
    split.missing_left = start == 0 if split.has_gaps else is_heavier
    if kind != THRESHOLD:
        members[0] = members[1] = members[2] = members[3] = 0
        start, stop = position if kind == EQUAL else start, position + 1
        if kind == SUBSET and is_heavier:
            start, stop = stop, known.n_present
        for member in range(start, stop):
            code = histogram.codes[member]
            members[code >> 6 & 3] |= np.uint64(code < 256) << np.uint64(code & 63)
        split.missing_left = members[0] & np.uint64(1)
    split.gain = split.score = (scan.purities[position] - known.purity) / visit.weight
    if settings.criterion == GAIN_RATIO:
        _set_ratio(split, n_log_n(left_weight, table) + n_log_n(known.weight - left_weight, table), known, visit, table)


@step
def _set_ratio(split: Record, sizes: float, known: Known, visit: Visit, table: Floats) -> None:
    """`sizes` is the sum of n log n over the branches' weights. The missing rows are one more part."""
    split.information = (
        n_log_n(visit.weight, table) - sizes - n_log_n(visit.weight - known.weight, table)
    ) / visit.weight
    split.score = split.gain / split.information if split.information > TIE else 0.0


@step
def _order_values(histogram: Histogram, scan: Scan, first: int, known: Known, width: int) -> None:
    """Sorts the histogram so that a good subset is a prefix. The scan holds the scores of the single values.

    Each value's class shares are projected on the direction in which the best single value departs from the node.
    With two classes, as with means in regression, the best subset is then certain to be a prefix (Breiman et al.).
    """
    sums, weights, keys, direction = histogram.sums, histogram.weights, scan.purities, scan.left
    leader = first
    for position in range(first, known.n_present):
        leader = position if keys[position] > keys[leader] else leader
    for slot in range(width):
        direction[slot] = sums[leader, slot] / weights[leader] - scan.known[slot] / known.weight
    for position in range(first, known.n_present):
        key = 0.0
        for slot in range(width):
            key += direction[slot] * sums[position, slot]
        keys[position] = key / weights[position]
    for position in range(first, known.n_present):  # a selection sort moves each row of sums only once
        least = position
        for other in range(position + 1, known.n_present):
            least = other if keys[other] < keys[least] else least
        keys[least] = keys[position]
        weights[position], weights[least] = weights[least], weights[position]
        histogram.codes[position], histogram.codes[least] = histogram.codes[least], histogram.codes[position]
        for slot in range(width):
            sums[position, slot], sums[least, slot] = sums[least, slot], sums[position, slot]


@step
def _try_multiway(
    histogram: Histogram,
    first: int,
    known: Known,
    visit: Visit,
    settings: Settings,
    table: Floats,
    best: Record,
    classic: Classic,
) -> None:
    parts = sizes = 0.0
    for position in range(first, known.n_present):
        weight = histogram.weights[position]
        if weight < settings.min_leaf - TIE:
            return
        parts += purity(histogram.sums[position], visit.width, weight, settings.criterion, table)
        sizes += n_log_n(weight, table)
    best.kind = MULTIWAY
    best.gain = best.score = (parts - known.purity) / visit.weight
    if settings.criterion == GAIN_RATIO:
        _set_ratio(best, sizes, known, visit, table)
    if len(classic.log.tests):
        log_candidate(classic.log, best)
