"""Fills in missing values: from a pure branch of the row's class (rule 1), or from the most similar row (rule 2)."""

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.trees.encoding import Codes, Floats
from rulegen.trees.grower.layout import MISSING, TIE, Branches, Classic, Data, Record, Rows, int64

_NO_CLASS, _MIXED = -1, -2


@step
def fill_gaps(data: Data, waiting: Rows, branches: Branches, node: Record, by_class: bool, classic: Classic) -> None:
    """Writes a code into each gap of the tested column among the node's rows."""
    start, stop, column = node.start, node.stop, int64(node.column)
    rows = Rows(waiting.position[start:stop], waiting.label[start:stop], waiting.weight[start:stop])
    codes, filled, similarity = data.codes[column], branches.spare.position, branches.spare.weight
    classes, weights = branches.sizes, branches.shares  # of each code
    n_codes = data.n_codes[column] if by_class else 0
    for code in range(n_codes):
        classes[code], weights[code] = _NO_CLASS, 0.0
    for row in range(len(rows.position) if by_class else 0):
        code, label = codes[rows.position[row]], int64(rows.label[row])
        classes[code] = label if classes[code] == _NO_CLASS or classes[code] == label else _MIXED
        weights[code] += rows.weight[row]
    for row in range(len(rows.position)):
        filled[row], heaviest = codes[rows.position[row]], 0.0
        if filled[row] != MISSING:
            continue
        for code in range(1, n_codes):
            if classes[code] == rows.label[row] and weights[code] > heaviest + TIE:
                filled[row], heaviest = code, weights[code]
        if filled[row] == MISSING:
            _compare(data, rows, row, classic, similarity)
            filled[row] = codes[rows.position[_donor(codes, rows, row, similarity)]]
    for row in range(len(rows.position)):  # only now, so that no filled value is passed on
        codes[rows.position[row]] = filled[row]


@kernel
def find_donors(
    data: Data, rows: Rows, takers: Codes, classic: Classic, similarity: Floats, donors: NDArray[np.int64]
) -> None:
    """For each of `takers` and each column that it lacks, the row to copy from, or -1 if no row has a value."""
    for taker in range(len(takers)):
        row = int64(takers[taker])
        _compare(data, rows, row, classic, similarity)
        for column in range(len(data.codes)):
            if data.codes[column, row] == MISSING:
                donors[column, taker] = _donor(data.codes[column], rows, row, similarity)


@step
def _compare(data: Data, rows: Rows, row: int, classic: Classic, similarity: Floats) -> None:
    """Each row's similarity to one of them, over the columns that both have."""
    for other in range(len(rows.position)):
        similarity[other] = 0.0
    for column in range(len(data.codes)):
        codes, own = data.codes[column], data.codes[column, rows.position[row]]
        if own == MISSING:
            continue
        if not data.ordered[column]:
            for other in range(len(rows.position)):
                similarity[other] += codes[rows.position[other]] == own
            continue
        values = classic.values[classic.offsets[column] : classic.offsets[column + 1]]
        span = values[-1] / 2 - values[1] / 2  # halves, since a range can exceed the largest double
        scale, value = 1 / span if span > 1e-300 else 0.0, values[own] / 2
        for other in range(len(rows.position)):
            code = codes[rows.position[other]]
            similarity[other] += 1 - abs(values[code] / 2 - value) * scale if code != MISSING else 0.0


@step
def _donor(codes: Codes, rows: Rows, row: int, similarity: Floats) -> int:
    """The most similar row that has a value. Of equals, one of the same class, and then the first."""
    donor, highest, is_alike = -1, -1.0, False
    for other in range(len(rows.position)):
        if similarity[other] >= highest - TIE and codes[rows.position[other]] != MISSING:
            same_class = rows.label[other] == rows.label[row]
            if similarity[other] > highest + TIE or (same_class and not is_alike):
                donor, highest, is_alike = other, similarity[other], same_class
    return donor
