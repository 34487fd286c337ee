"""Removes what is no data from below the header: empty rows, repeats of the header, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.layout import counted
from rulegen.tables.arrays import Mask, has_bytes, mask
from rulegen.tables.notation import numbers
from rulegen.tables.readers.header import Row, is_figure
from rulegen.tables.sheets import UNNAMED, Sheet, joined, shown

_MOST_FOOTER = 10
_ROUNDING = 1e-3  # a sum is often shown with fewer digits than its terms
_TOTAL = re.compile(
    r"((grand|sub|overall) ?)?(totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|totaal|totale|suma|somme"
    r"|average|mean|итого|всего|合计|总计|合計|總計|합계)\b"
)
_REMARK = re.compile(r"# |\*|```|\(\d+ rows?\b|©|\w[\w ]*: \S")


class Body:
    """Removes the rows that are no data from sheets of text, and counts them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._empty = self._repeats = 0
        self._footer_notes: list[str] = []

    def trimmed(self, sheets: Iterable[Sheet]) -> Iterator[Sheet]:
        held = None  # only the last sheet can have a footer
        for sheet in map(self._without_filler, sheets):
            if held is not None and len(sheet) > 2 * _MOST_FOOTER:
                yield held
                held = None
            held = sheet if held is None else joined([held, sheet])
        if held is not None:
            yield self._without_footer(held)

    @property
    def notes(self) -> list[str]:
        notes = [f"left out {counted(self._empty, 'empty row')}"] * bool(self._empty)
        notes += [f"left out {counted(self._repeats, 'repeat')} of the header"] * bool(self._repeats)
        return notes + self._footer_notes

    def _without_filler(self, sheet: Sheet) -> Sheet:
        first = sheet.columns[0]
        if len(self._names) == 1:  # here a written blank is a missing value, and a name may well be a value
            empty, repeats = mask(first.is_null()), np.zeros(len(sheet), bool)
        else:
            empty = _rows_of(sheet, [""] * len(self._names))
            repeats = _rows_of(sheet, ["" if name.startswith(UNNAMED) else name.strip() for name in self._names])
        self._empty += int(np.count_nonzero(empty))
        self._repeats += int(np.count_nonzero(repeats & ~empty))
        return sheet.filter(~(empty | repeats)) if empty.any() or repeats.any() else sheet

    def _without_footer(self, sheet: Sheet) -> Sheet:
        end = len(sheet)
        while len(self._names) > 1 and end > max(1, len(sheet) - _MOST_FOOTER) and _is_footer(sheet, end - 1):
            end -= 1
        if end == len(sheet):
            return sheet
        start, size = shown(next(filter(None, _row(sheet, end)))), counted(len(sheet) - end, "row")
        self._footer_notes = [f"left out {size} of totals or remarks, from {start} on line {sheet.lines[end]:,}"]
        return sheet.filter(np.arange(len(sheet)) < end)


def _rows_of(sheet: Sheet, texts: Sequence[str]) -> Mask:
    """Where the trimmed cells are these texts. Each column is looked at only in the rows that are left."""
    found = _equals(sheet.columns[0], texts[0]).copy()
    for at, text in enumerate(texts[1:], 1):
        if not found.any():
            break
        found[found] = _equals(sheet.columns[at].filter(found), text)
    return found


def _equals(cells: pa.ChunkedArray, text: str) -> Mask:
    trimmed = pc.utf8_trim_whitespace(cells) if has_bytes(cells, " \t\u00a0".encode()) else cells
    return mask(pc.equal(trimmed, text).fill_null(not text))


def _row(sheet: Sheet, row: int) -> list[str]:
    return [(column[row].as_py() or "").strip() for column in sheet.columns.values()]


def _is_footer(sheet: Sheet, row: int) -> bool:
    cells = _row(sheet, row)
    words = [at for at, cell in enumerate(cells) if cell and not _is_figure_or_gap(cell)]
    if not words:
        return _is_bare_sum(sheet, row, cells)
    column, label = sheet.columns[words[0]], cells[words[0]]
    if len(words) > 1 or pc.index(column, column[row]).as_py() < row:  # then it is a value like any other
        return False
    if _TOTAL.match(label.lower()):
        return _is_set_apart(sheet, row, cells, words[0])
    follows_gap = sheet.lines[row] > sheet.lines[row - 1] + 1
    return not any(cells[1:]) and bool(follows_gap or _REMARK.match(label))


def _is_figure_or_gap(cell: str) -> bool:
    return (is_figure(cell) and not _REMARK.match(cell)) or fold(cell) in MISSING_WORDS


def _is_set_apart(sheet: Sheet, row: int, cells: Row, label_at: int) -> bool:
    """Something must tell a row of totals from a company called Total."""
    if not any(cells[label_at + 1 :]) or is_figure(sheet.columns[label_at][row - 1].as_py() or ""):
        return True
    # These may be only the last rows of a long file, so their sum is a lower bound.
    shares = (_share_of_sum(column, row) for column in sheet.columns.values())
    return _has_rare_gap(sheet, row, cells) or any(share >= 1 - _ROUNDING for share in shares)


def _is_bare_sum(sheet: Sheet, row: int, cells: Row) -> bool:
    """With no label, each figure must be the sum of its column."""
    if row < _MOST_FOOTER or not any(cells) or not _has_rare_gap(sheet, row, cells):
        return False
    return all(abs(_share_of_sum(sheet.columns[at], row) - 1) < _ROUNDING for at, cell in enumerate(cells) if cell)


def _has_rare_gap(sheet: Sheet, row: int, cells: Row) -> bool:
    return any(10 * sheet.columns[at][:row].null_count <= row for at, cell in enumerate(cells) if not cell)


def _share_of_sum(column: pa.ChunkedArray, row: int) -> float:
    """A cell divided by the sum of those above it, or NaN."""
    for mark in numbers.marks_of(column[row].as_py() or ""):
        values = np.nan_to_num(numbers.spelled_numbers(pc.utf8_trim_whitespace(column[: row + 1]), mark)[0])
        if np.count_nonzero(values[:-1]) > 1 and (total := sum(values[:-1].tolist())):
            return float(values[-1]) / float(total)
    return np.nan
