"""Finds the best test on one column at one node."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.grower.classic import breakpoint_between, log_candidate
from rulegen.trees.grower.criterion import n_log_n, purity, purity_of_sides, weight_of
from rulegen.trees.grower.layout import (
    EQUAL,
    GAIN_RATIO,
    MISSING,
    MULTIWAY,
    SIDE,
    SUBSET,
    THRESHOLD,
    TIE,
    VARIANCE,
    Classic,
    Data,
    Histogram,
    Record,
    Records,
    Settings,
    Visit,
    Work,
)
from rulegen.trees.grower.tally import cells_of, release, tally_column


@step
def search_column(
    data: Data, settings: Settings, work: Work, visit: Visit, column: int, classic: Classic | None
) -> None:
    """Leaves the test in `work.search.best[column]`, with a gain of minus infinity if there is none."""
    tally, best = work.tally, work.search.best[column]
    best.node, best.column, best.gain = visit.node, column, -np.inf
    histogram = tally_column(data, work.rows, tally, visit, column, settings.criterion)
    best.has_gaps = has_gaps = tally.present[0] == MISSING
    first = int(has_gaps and settings.missing != SIDE)  # the missing rows then stay out of the score
    if histogram.n_present - first > 1:
        gaps = tally.sums[cells_of(tally, histogram, visit.width, np.int64(0))]
        for slot in range(visit.width):
            work.search.known[slot] = tally.total[slot] - first * gaps[slot]
        if data.ordered[column]:
            # With SIDE, the missing rows are tried on the right and then on the left.
            for start in range(int(has_gaps), first - 1, -1):
                _try_binary(data, settings, work, visit, histogram, best, np.int64(THRESHOLD), start, classic)
        elif classic is not None and settings.categories == MULTIWAY:
            _try_multiway(data, settings, work, visit, histogram, best, first, classic)
        else:
            _try_binary(data, settings, work, visit, histogram, best, np.int64(EQUAL), first, classic)
            if settings.categories == SUBSET and histogram.n_present - first > 3:
                _order_values(settings, work, visit, histogram, first)
                _try_binary(data, settings, work, visit, histogram, best, np.int64(SUBSET), first, classic)
    release(tally, histogram, visit.width)


@step
def _try_binary(
    data: Data,
    settings: Settings,
    work: Work,
    visit: Visit,
    histogram: Histogram,
    best: Record,
    kind: int,
    start: int,
    classic: Classic | None,
) -> None:
    """Tries each present code from `start` on: alone against the rest for EQUAL, else with those before it."""
    search, present = work.search, work.tally.present
    known = search.known[: visit.width]
    known_weight, undivided = weight_of(known, settings.criterion), purity(known, settings.criterion, data.entropies)
    # After the last code nothing is left to divide off, unless the missing rows wait on the right.
    stop = histogram.n_present - (kind != EQUAL and (start == 0 or settings.missing != SIDE))
    _score_prefixes(data, settings.criterion, work, visit.width, histogram, start, stop, kind == EQUAL)
    chosen, to_beat = -1, undivided + (best.gain + visit.tie) * visit.weight
    least, most = settings.min_leaf - TIE, known_weight - settings.min_leaf + TIE
    for position in range(start, stop):
        left_weight, parts = search.left_weights[position], search.purities[position]
        if classic is not None:
            if classic.breakpoints and kind == THRESHOLD:
                point = breakpoint_between(classic, best.column, present[: histogram.n_present], position)
                if point != point:
                    continue
            is_repeat = kind == THRESHOLD and present[position] == MISSING  # of known against missing
            if len(classic.log.tests) and least <= left_weight <= most and not is_repeat:
                at = log_candidate(classic.log, work, best)
                _describe(data, settings, work, visit, histogram, classic.log.tests[at], kind, start, position, classic)
                _record_members(
                    work,
                    histogram,
                    classic.log.tests[at],
                    classic.log.members[at],
                    start,
                    position,
                    2 * left_weight > known_weight,
                )
        if parts > to_beat and least <= left_weight <= most:
            chosen, to_beat = position, parts + visit.tie * visit.weight
    if chosen >= 0:
        _describe(data, settings, work, visit, histogram, best, kind, start, chosen, classic)
        _record_members(
            work,
            histogram,
            best,
            search.members[best.column],
            start,
            chosen,
            2 * search.left_weights[chosen] > known_weight,
        )


@step
def _score_prefixes(
    data: Data, criterion: int, work: Work, width: int, histogram: Histogram, start: int, stop: int, alone: bool
) -> None:
    search = work.search
    left, known = search.left[:width], search.known[:width]
    for position in range(start, stop):
        sums = work.tally.sums[cells_of(work.tally, histogram, width, position)]
        for slot in range(width):
            left[slot] = sums[slot] + (0.0 if alone or position == start else left[slot])
        search.purities[position], search.left_weights[position] = purity_of_sides(
            left, known, criterion, data.entropies
        )


@step
def _describe(
    data: Data,
    settings: Settings,
    work: Work,
    visit: Visit,
    histogram: Histogram,
    split: Record,
    kind: int,
    start: int,
    position: int,
    classic: Classic | None,
) -> None:
    """Writes the binary candidate at `position` into `split`."""
    present, known = work.tally.present, work.search.known[: visit.width]
    known_weight, left_weight = weight_of(known, settings.criterion), work.search.left_weights[position]
    split.kind, split.cut = kind, present[position]
    split.above = present[position + 1] if position + 1 < histogram.n_present else MISSING
    if kind == THRESHOLD:
        # Where the node has no missing rows to decide it, later ones follow the majority.
        split.missing_left = start == 0 if split.has_gaps else 2 * left_weight > known_weight
        if classic is not None and classic.breakpoints:
            split.threshold = breakpoint_between(classic, split.column, present[: histogram.n_present], position)
    sizes = 0.0
    if settings.criterion == GAIN_RATIO:
        sizes = n_log_n(left_weight, data.entropies) + n_log_n(known_weight - left_weight, data.entropies)
    _set_scores(data, settings, work, visit, split, work.search.purities[position], sizes)


@step
def _set_scores(
    data: Data, settings: Settings, work: Work, visit: Visit, split: Record, parts: float, sizes: float
) -> None:
    """`parts` is the branches' purity, and `sizes` the sum of n log n over their weights."""
    known = work.search.known[: visit.width]
    split.gain = split.score = (parts - purity(known, settings.criterion, data.entropies)) / visit.weight
    if settings.criterion == GAIN_RATIO:
        gaps = n_log_n(visit.weight - weight_of(known, settings.criterion), data.entropies)
        split.information = (n_log_n(visit.weight, data.entropies) - sizes - gaps) / visit.weight
        split.score = split.gain / split.information if split.information > TIE else 0.0


@step
def _record_members(
    work: Work, histogram: Histogram, best: Record, members: Records, start: int, chosen: int, is_heavier: bool
) -> None:
    """A subset names its lighter side, so that values which the node has not seen follow the majority."""
    if best.kind == THRESHOLD:
        return
    stop = chosen + 1
    for word in range(len(members)):
        members[word] = 0
    if best.kind == EQUAL:
        start = chosen
    elif is_heavier:
        start, stop = stop, histogram.n_present
    for position in range(start, stop):
        code = work.tally.present[position]
        if code < 64 * len(members):
            members[code >> 6] |= np.uint64(1) << np.uint64(code & 63)
    best.missing_left = members[0] & np.uint64(1)


@step
def _order_values(settings: Settings, work: Work, visit: Visit, histogram: Histogram, first: int) -> None:
    """Sorts the present codes so that a good subset is a prefix.

    Each value's class shares are projected on the direction in which the best single value departs from the node.
    With two classes, as with means in regression, the best subset is then certain to be a prefix (Breiman et al.).
    """
    tally, keys, direction = work.tally, work.search.purities, work.search.left[: visit.width]
    leader = first
    for position in range(first, histogram.n_present):
        leader = position if keys[position] > keys[leader] else leader
    sums = tally.sums[cells_of(tally, histogram, visit.width, leader)]
    for slot in range(visit.width):
        direction[slot] = sums[slot] / work.search.left_weights[leader] - tally.total[slot] / visit.weight
    if settings.criterion == VARIANCE or visit.width == 2:
        direction[0], direction[1] = 0.0, 1.0
    for position in range(first, histogram.n_present):
        sums, code, key = tally.sums[cells_of(tally, histogram, visit.width, position)], tally.present[position], 0.0
        for slot in range(visit.width):
            key += direction[slot] * sums[slot]
        key /= work.search.left_weights[position]
        place = position
        while place > first and keys[place - 1] > key:
            keys[place], tally.present[place] = keys[place - 1], tally.present[place - 1]
            place -= 1
        keys[place], tally.present[place] = key, code


@step
def _try_multiway(
    data: Data,
    settings: Settings,
    work: Work,
    visit: Visit,
    histogram: Histogram,
    best: Record,
    first: int,
    classic: Classic,
) -> None:
    parts = sizes = 0.0
    for position in range(first, histogram.n_present):
        sums = work.tally.sums[cells_of(work.tally, histogram, visit.width, position)]
        weight = weight_of(sums, settings.criterion)
        if weight < settings.min_leaf - TIE:
            return
        parts += purity(sums, settings.criterion, data.entropies)
        sizes += n_log_n(weight, data.entropies)
    best.kind = MULTIWAY
    _set_scores(data, settings, work, visit, best, parts, sizes)
    if len(classic.log.tests):
        log_candidate(classic.log, work, best)
