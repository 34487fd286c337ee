"""Sums up a node's rows: in all, and for each code of a column."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.compiled import step
from rulegen.trees.encoding import Codes, Floats
from rulegen.trees.grower.criterion import purity
from rulegen.trees.grower.layout import GINI, TIE, Histogram, Ints, Record, Rows, Tally, Visit, int64, uint32

# From this many rows on, a node numbers its classes as the whole table does, and may inherit histograms.
LARGE_NODE = 2048
_ONE = np.uint64(1)


@step
def summarise_classes(rows: Rows, tally: Tally, node: Record, weights: Floats, criterion: int) -> Visit:
    """Records a node's class weights and impurity. A small node numbers only the classes that it has."""
    for row in range(node.start, node.stop):
        weights[rows.label[row]] += rows.weight[row]
    width = n_classes = int64(0)
    weight = 0.0
    for label in range(len(weights)):
        tally.slot_of[label], tally.total[width] = width, weights[label]
        weight += weights[label]
        n_classes += weights[label] > 0
        width += (weights[label] > 0) | (node.stop - node.start >= LARGE_NODE)
    node.weight = weight
    if n_classes > 1:
        node.impurity = (criterion == GINI) - purity(tally.total, width, weight, criterion) / weight
        for row in range(node.start, node.stop):
            tally.slot[row - node.start] = tally.slot_of[rows.label[row]]
    return Visit(node.start, node.stop, tally.total, width, weight, TIE)


@step
def summarise_numbers(rows: Rows, tally: Tally, node: Record, mean: Floats, targets: Floats) -> Visit:
    """Records a node's mean and variance. Working with deviations keeps the digits of targets far from zero."""
    first = targets[rows.position[node.start]]
    weight = shift = squares = rest = 0.0
    for row in range(node.start, node.stop):
        weight += rows.weight[row]
        shift += rows.weight[row] * (targets[rows.position[row]] - first)
    shift /= weight
    for row in range(node.start, node.stop):
        deviation = targets[rows.position[row]] - first - shift
        tally.deviation[row - node.start] = rows.weight[row] * deviation
        rest += rows.weight[row] * deviation
        squares += rows.weight[row] * deviation * deviation
    tally.total[0] = rest
    node.weight, node.impurity, mean[0] = weight, squares / weight, first + shift
    return Visit(node.start, node.stop, tally.total, 1, weight, TIE * node.impurity)


@step
def tally_column(
    codes: Codes, n_codes: int, window: Ints, rows: Rows, tally: Tally, visit: Visit, out: Histogram
) -> int:
    """Fills the histogram with the codes that occur, rising, and returns their number.

    A large node keeps its cells in the column's window. Its largest child, which has the end of its slice and is
    visited next, takes them over by removing its siblings' rows.
    """
    is_regression = len(tally.deviation) > 0
    stride = uint32(visit.width + is_regression)  # the last cell of a code is then its weight
    start, stop = uint32(visit.start), uint32(visit.stop)
    is_dense = stop - start >= 2 * n_codes  # then looking at every code is cheaper than sorting those that occur
    base = np.uint64(window[0] if is_dense and stop - start >= LARGE_NODE else 0)
    cells, sign = tally.cells, 1.0
    if base:
        if window[2] == visit.stop and 0 <= visit.start - window[1] < visit.stop - visit.start:
            start, stop, sign = uint32(window[1]), start, -1.0
        else:
            for cell in range(uint32(n_codes * stride)):
                cells[base + cell] = 0.0
        window[1], window[2] = visit.start, visit.stop
        for row in range(start, stop):
            cells[base + codes[rows.position[row]] * stride + rows.label[row]] += sign * rows.weight[row]
    elif is_regression:
        for row in range(start, stop):
            cell = codes[rows.position[row]] * stride
            cells[cell] += tally.deviation[row - start]
            cells[cell + _ONE] += rows.weight[row]
    else:
        for row in range(start, stop):
            cells[codes[rows.position[row]] * stride + tally.slot[row - start]] += rows.weight[row]
    n_listed = n_codes if is_dense else _sort_codes(codes, n_codes, rows.position, start, stop, tally.seen, out.codes)
    n_present, kept = np.uint64(0), 1.0 if base else 0.0
    for position in range(uint32(n_listed)):
        code = position if is_dense else uint32(out.codes[position])
        weight = 0.0
        for slot in range(stride):
            amount = out.sums[n_present, slot] = cells[base + code * stride + slot]
            cells[base + code * stride + slot] = kept * amount
            weight = amount if is_regression else weight + amount
        out.codes[n_present], out.weights[n_present] = code, weight
        n_present += np.uint64(weight > 0)
    return int64(n_present)


@step
def _sort_codes(codes: Codes, n_codes: int, index: Codes, start: int, stop: int, seen: Codes, rising: Ints) -> int:
    """Lists the rows' distinct codes through a bit for each code and a bit for each word of those."""
    groups = np.uint64((n_codes >> 6) + 1)  # where the second level starts
    is_wide, touched = n_codes > 4096, np.uint64(0)
    for row in range(start, stop):
        code = codes[index[row]]
        seen[np.uint64(code >> 6)] |= _ONE << np.uint64(code & 63)
        touched |= _ONE << np.uint64(code >> 6 & 63)
        if is_wide:
            seen[groups + np.uint64(code >> 12)] |= _ONE << np.uint64(code >> 6 & 63)
    count = np.uint64(0)
    for group in range(uint32((n_codes - 1 >> 12) + 1)):
        words, seen[groups + group] = seen[groups + group] if is_wide else touched, 0
        while words:
            word = np.uint64(group * 64) + trailing_zeros(words)
            words &= words - _ONE
            bits, seen[word] = seen[word], 0
            while bits:
                rising[count] = int64(word) * 64 + int64(trailing_zeros(bits))
                count += _ONE
                bits &= bits - _ONE
    return int64(count)
