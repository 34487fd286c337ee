"""Finds subtotals between the rows. A label alone is not enough: a company may be called Total."""

from collections import Counter, deque
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.tables.arrays import Codes, Floats, Mask, content, encode, mask
from rulegen.tables.notation import numbers
from rulegen.tables.readers import totals
from rulegen.tables.sheets import Sheet

# A report shows its first subtotals within so many rows and columns.
_REPORT_ROWS, _REPORT_COLUMNS = 2_000, 5
_MOST_SUMMED = 12  # columns
_MOST_GROUPS = 1_000  # within one outer group


class Subtotals:
    """Learns from the top of a table how its subtotals look, if it has any."""

    def __init__(self, sheet: Sheet) -> None:
        self._blanks: dict[int, list[int]] = {}  # for each column of labels, the columns that its subtotals leave blank
        self._ledger: _Ledger | None = None
        first = (sheet.columns[at][:_REPORT_ROWS] for at in range(min(len(sheet.columns), _REPORT_COLUMNS)))
        labelled = {
            at: np.flatnonzero(_total_labels(cells)) for at, cells in enumerate(first) if _mentions_total(cells)
        }
        rows = np.unique(np.concatenate([np.empty(0, int), *labelled.values()]))
        if not len(rows):
            return
        top = sheet.without(np.arange(len(sheet)) > rows[-1])
        samples = [top.row(row) for row in rows[:_MOST_SUMMED]]
        summed = [at for at in top.columns if any(numbers.marks_of(cells[at]) for cells in samples)][:_MOST_SUMMED]
        n_sums = dict(zip(rows.tolist(), _Ledger(summed).sums_in(top, rows), strict=True))
        for at, own in labelled.items():
            if found := _beyond_chance(top, at, {row: n_sums[row] for row in own.tolist()}):
                self._blanks[at] = [other for other, cells in enumerate(zip(*found, strict=True)) if not any(cells)]
        if self._blanks:
            self._ledger = _Ledger(summed)

    def rows(self, sheet: Sheet) -> Mask:
        """For each sheet in turn: the labelled rows that hold sums, or that have a subtotal's blanks."""
        found, labelled = np.zeros((2, len(sheet)), bool)
        if self._ledger is None:
            return found
        for at, blanks in self._blanks.items():
            labelled |= (own := _total_labels(sheet.columns[at]))
            if blanks:
                found |= np.logical_and.reduce([own, *(mask(sheet.columns[other].is_null()) for other in blanks)])
        found[labelled] |= self._ledger.sums_in(sheet, np.flatnonzero(labelled)) > 0
        return found


class _Ledger:
    """Running sums of some columns, under each decimal mark, from sheet to sheet."""

    def __init__(self, columns: Sequence[int]) -> None:
        self._columns = columns
        self._so_far: Floats = np.zeros((len(columns), len(numbers.PATTERNS)))
        self._starts = deque([self._so_far], _MOST_GROUPS)  # the sums where a group may have begun

    def sums_in(self, sheet: Sheet, rows: Codes) -> Codes:
        """How many figures of each row sum the data since some earlier one of the rows. It is 0 if under half do."""
        values = np.zeros((len(sheet), *self._so_far.shape))
        for position, at in enumerate(self._columns):
            texts = pc.utf8_trim_whitespace(sheet.columns[at])
            values[:, position] = np.transpose([numbers.spelled_numbers(texts, mark)[0] for mark in numbers.PATTERNS])
        values, counts, done = np.nan_to_num(values), np.zeros(len(rows), int), 0
        with np.errstate(all="ignore"):  # huge figures may overflow, and are then no sums
            for position, row in enumerate(rows):
                above, own, done = self._so_far + values[done:row].sum(axis=0), values[row], row + 1
                is_sum = np.abs(above - np.array(self._starts) - own) < totals.ROUNDING * np.abs(own)
                n_sums = is_sum.any(axis=2).sum(axis=1).max()
                counts[position] = n_sums if 2 * n_sums >= own.any(axis=1).sum() else 0
                self._so_far = above if counts[position] else above + own
                self._starts.append(self._so_far)
            self._so_far = self._so_far + values[done:].sum(axis=0)
        return counts


def _beyond_chance(top: Sheet, at: int, n_sums: dict[int, int]) -> list[list[str]]:
    """The rows that show column `at` to hold the labels of subtotals, if they are enough."""
    labels = {row: top.columns[at][row].as_py().strip() for row in n_sums}
    balance: Counter[str] = Counter()
    for row, label in labels.items():
        balance[label] += 1 if n_sums[row] else -1
    # A group of one row proves nothing.
    previous = dict(zip(labels, [-1, *labels], strict=False))
    found = {
        row: top.row(row) for row in labels if n_sums[row] and balance[labels[row]] > 0 and row - previous[row] > 2
    }
    hints = sum(n_sums[row] + (not all(cells)) + labels[row].lower().startswith("sub") for row, cells in found.items())
    return list(found.values()) if hints > 1 else []


def _mentions_total(cells: pa.ChunkedArray) -> bool:
    text = b"".join(map(content, cells.chunks)).decode().lower()
    return any(word in text for word in totals.WORDS)


def _total_labels(cells: pa.ChunkedArray) -> Mask:
    distinct, codes = encode(cells)
    return np.array([totals.is_label((text or "").strip()) for text in distinct.to_pylist()], bool)[codes]
