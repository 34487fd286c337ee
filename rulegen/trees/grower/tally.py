"""Sums up a node's rows: in all, and for each code of a column."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rulegen.compiled import step
from rulegen.trees.encoding import Codes, Floats
from rulegen.trees.grower.criterion import class_impurity, weight_of
from rulegen.trees.grower.layout import TIE, VARIANCE, Data, Histogram, Nodes, Rows, Tally, Visit

# From this many rows on, a node numbers its classes as the whole table does, and may inherit histograms.
LARGE_NODE = 2048
_ONE = np.uint64(1)


@step
def summarise_classes(data: Data, rows: Rows, tally: Tally, nodes: Nodes, index: int, criterion: int) -> Visit:
    """Records a node's class weights and impurity. A small node numbers only the classes that it has."""
    node, weights = nodes.records[index], nodes.values[index]
    labels, row_weights = rows.label[node.start : node.stop], rows.weight[node.start : node.stop]
    for row in range(len(labels)):
        weights[labels[row]] += row_weights[row]
    width = n_classes = 0
    for label in range(len(weights)):
        tally.slot_of[label] = width
        tally.total[width] = weights[label]
        n_classes += weights[label] > 0
        width += weights[label] > 0 or len(labels) >= LARGE_NODE
    node.weight = weight_of(weights, criterion)
    if n_classes > 1:
        node.impurity = class_impurity(tally.total[:width], node.weight, criterion, data.entropies)
        for row in range(len(labels) if width < len(weights) else 0):
            tally.slot[row] = tally.slot_of[labels[row]]
    return Visit(index, node.start, node.stop, width, node.weight, TIE)


@step
def summarise_numbers(data: Data, rows: Rows, tally: Tally, nodes: Nodes, index: int) -> Visit:
    """Records a node's mean and variance. Working with deviations keeps the digits of targets far from zero."""
    node = nodes.records[index]
    members, weights = rows.index[node.start : node.stop], rows.weight[node.start : node.stop]
    first = data.numbers[members[0]]
    weight = shift = squares = rest = 0.0
    for row in range(len(members)):
        tally.deviation[row] = data.numbers[members[row]] - first
        weight += weights[row]
        shift += weights[row] * tally.deviation[row]
    shift /= weight
    for row in range(len(members)):
        deviation = tally.deviation[row] - shift
        tally.deviation[row] = weights[row] * deviation
        rest += weights[row] * deviation
        squares += weights[row] * deviation * deviation
    tally.total[0], tally.total[1] = weight, rest
    node.weight, node.impurity, nodes.values[index, 0] = weight, squares / weight, first + shift
    return Visit(index, node.start, node.stop, 2, weight, TIE * node.impurity)


@step
def tally_column(data: Data, rows: Rows, tally: Tally, visit: Visit, column: int, criterion: int) -> Histogram:
    """Fills `tally.sums` and `tally.present`. Call `release` afterwards."""
    codes, n_codes = data.codes[column], data.n_codes[column]
    members, weights = rows.index[visit.start : visit.stop], rows.weight[visit.start : visit.stop]
    is_dense = len(members) >= 2 * n_codes  # then looking at every code is cheaper than marking those that occur
    base = tally.windows[column, 0] if is_dense and len(members) >= LARGE_NODE else 0
    sums = tally.sums[base : base + n_codes * visit.width]
    if base:
        _slide_window(sums, tally.windows[column], codes, rows, visit)
    elif criterion == VARIANCE:
        for row in range(len(members)):
            at = np.uintp(codes[members[row]]) << _ONE
            sums[at] += weights[row]
            sums[at + _ONE] += tally.deviation[row]
    else:
        slots = tally.slot if visit.width < len(tally.slot_of) else rows.label[visit.start : visit.stop]
        _add_rows(sums, codes, members, slots, weights, visit.width, 1.0)
    if not is_dense:
        return Histogram(base, _sort_codes(codes, n_codes, members, tally))
    n_present = 0
    for code in range(n_codes):
        tally.present[n_present] = code
        n_present += weight_of(sums[code * visit.width : (code + 1) * visit.width], criterion) > 0
    return Histogram(base, n_present)


@step
def cells_of(tally: Tally, histogram: Histogram, width: int, position: int) -> slice:
    """Where `tally.sums` has the code at a position in `tally.present`."""
    start = histogram.base + tally.present[position] * width
    return slice(start, start + width)


@step
def release(tally: Tally, histogram: Histogram, width: int) -> None:
    """Leaves the scratch histogram all zeros again."""
    if histogram.base == 0:
        for slot in range(width):
            for position in range(histogram.n_present):
                tally.sums[np.uintp(tally.present[position] * width + slot)] = 0.0


@step
def _add_rows(
    sums: Floats, codes: Codes, members: Codes, slots: Codes, weights: Floats, width: int, sign: float
) -> None:
    for row in range(len(members)):
        sums[np.uintp(codes[members[row]]) * np.uintp(width) + np.uintp(slots[row])] += sign * weights[row]


@step
def _slide_window(sums: Floats, window: NDArray[Any], codes: Codes, rows: Rows, visit: Visit) -> None:
    """Brings a lasting histogram to this node.

    The largest child has the end of its parent's slice and is visited first, so it can take the histogram over by
    removing its siblings' rows.
    """
    start, stop, sign = window[1], visit.start, -1.0
    if window[2] != visit.stop or not 0 <= stop - start < visit.stop - visit.start:
        start, stop, sign = visit.start, visit.stop, 1.0
        for cell in range(len(sums)):
            sums[cell] = 0.0
    _add_rows(sums, codes, rows.index[start:stop], rows.label[start:stop], rows.weight[start:stop], visit.width, sign)
    window[1], window[2] = visit.start, visit.stop


@step
def _sort_codes(codes: Codes, n_codes: int, members: Codes, tally: Tally) -> int:
    """Lists the rows' distinct codes in order through two levels of bits, at a cost that follows the rows."""
    seen, seen_words = tally.seen, tally.seen_words
    for row in range(len(members)):
        code = codes[members[row]]
        seen[code >> 6] |= _ONE << np.uint64(code & 63)
        if n_codes > 256:
            seen_words[code >> 12] |= _ONE << np.uint64(code >> 6 & 63)
    if n_codes <= 256:
        seen_words[0] = 15
    n_present = 0
    for group in range((n_codes >> 12) + 1):
        words, seen_words[group] = seen_words[group], 0
        while words:
            word = group * 64 + np.int64(trailing_zeros(words))
            words &= words - _ONE
            bits, seen[word] = seen[word], 0
            while bits:
                tally.present[n_present] = word * 64 + np.int64(trailing_zeros(bits))
                n_present += 1
                bits &= bits - _ONE
    return n_present
