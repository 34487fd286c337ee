"""Sums up a node's rows: in all, and for each code of a column."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.compiled import step
from rulegen.trees.encoding import Codes, Floats
from rulegen.trees.grower.criterion import purity
from rulegen.trees.grower.layout import GINI, TIE, Data, Histogram, Ints, Record, Rows, Tally, Visit, int64, uint32
from rulegen.trees.grower.windows import LARGE_NODE, has_window

_SCATTERED = 32  # a node with less than one in so many of the rows shares few cache lines among them
_ONE = np.uint64(1)


@step
def summarise_classes(rows: Rows, tally: Tally, node: Record, weights: Floats, criterion: int) -> Visit:
    """Records a node's class weights and impurity. A small node numbers only the classes that it has."""
    for row in range(uint32(node.start), uint32(node.stop)):
        weights[rows.label[row]] += rows.weight[row]
    width = n_classes = int64(0)
    weight = 0.0
    for label in range(len(weights)):
        tally.slot_of[label], tally.total[width] = width, weights[label]
        weight += weights[label]
        n_classes += weights[label] > 0
        width += (weights[label] > 0) | (node.stop - node.start >= LARGE_NODE)  # as the windows number them
    node.weight = weight
    if n_classes > 1:
        node.impurity = (criterion == GINI) - purity(tally.total, width, weight, criterion) / weight
        number_classes(rows, tally, node.start, node.stop)
    return Visit(node.start, node.stop, tally.total, width, weight, TIE)


@step
def number_classes(rows: Rows, tally: Tally, start: int, stop: int) -> None:
    for row in range(uint32(stop - start)):
        tally.slot[row] = tally.slot_of[rows.label[uint32(start) + row]]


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
def tally_column(data: Data, column: int, window: int, rows: Rows, tally: Tally, visit: Visit, out: Histogram) -> int:
    """Fills the histogram with the codes that occur, rising, and returns their number.

    `window` is where the column's lasting cells start, or 0 if it has none.
    """
    codes, n_codes = data.by_row[:, column] if is_scattered(data, visit) else data.codes[column], data.n_codes[column]
    cells, is_regression = tally.cells, len(tally.deviation) > 0
    stride = uint32(visit.width + is_regression)  # the last cell of a code is then its weight
    start, stop = uint32(visit.start), uint32(visit.stop)
    base = np.uint64(window * has_window(visit.stop - visit.start, n_codes))
    if is_regression:
        for row in range(start, stop):
            cell = codes[rows.position[row]] * stride
            cells[cell] += tally.deviation[row - start]
            cells[cell + _ONE] += rows.weight[row]
    elif not base:
        for row in range(start, stop):
            cells[codes[rows.position[row]] * stride + tally.slot[row - start]] += rows.weight[row]
    is_dense = (base > 0) | (visit.stop - visit.start >= 2 * n_codes)  # then nearly every code occurs
    n_listed = n_codes if is_dense else sort_codes(codes, n_codes, rows.position, start, stop, tally.seen, out.codes)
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
def is_scattered(data: Data, visit: Visit) -> bool:
    return (visit.stop - visit.start) * _SCATTERED < len(data.by_row)


@step
def sort_codes(codes: Codes, n_codes: int, index: Codes, start: int, stop: int, seen: Codes, rising: Ints) -> int:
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
