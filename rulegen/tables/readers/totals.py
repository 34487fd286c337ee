"""Tells totals and footnotes at the end from data. A label alone is not enough: a company may be called Total."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.tables.notation import numbers
from rulegen.tables.readers.header import is_figure
from rulegen.tables.sheets import Sheet

MOST_FOOTER = 10  # rows

ROUNDING = 1e-3  # a sum is often shown with fewer digits than its terms
WORDS = (
    *("total", "totals", "sum", "average", "mean", "summe", "gesamt", "ergebnis", "totaal", "totale", "suma", "somme"),
    *("итого", "всего", "合计", "总计", "小计", "汇总", "合計", "總計", "小計", "합계"),
)
_TOTAL = rf"((grand|sub|overall|sous|zwischen|gesamt|ins)[- ]?)?({'|'.join(WORDS)})"
_STARTS_AS_TOTAL = re.compile(rf"{_TOTAL}\b", re.IGNORECASE).match
_ENDS_AS_TOTAL = re.compile(rf"\b{_TOTAL}:?$", re.IGNORECASE).search
_REMARK = re.compile(
    r"# |\*|```|\(\d+ rows?\b|©|\+--|\w[\w ]*: \S|(?i:(exported|printed|generated|created) (on|at|by) )"
)


def footer_start(sheet: Sheet) -> int:
    """The first of the totals, remarks and empty rows at the end; the number of rows if there are none."""
    start = len(sheet)
    while start > max(1, len(sheet) - MOST_FOOTER) and _is_footer(sheet, start - 1):
        start -= 1
    return start


def is_label(text: str) -> bool:
    """Such as `Subtotal`, `Total North` and `North Total`."""
    return bool(_STARTS_AS_TOTAL(text) or _ENDS_AS_TOTAL(text))


def _is_footer(sheet: Sheet, row: int) -> bool:
    cells = sheet.row(row)
    words = [at for at, cell in enumerate(cells) if cell and not _is_figure_or_gap(cell)]
    if not words:
        return not any(cells) or _is_bare_sum(sheet, row, cells)
    if len(words) > 1:
        return False
    column, label = sheet.columns[words[0]], cells[words[0]]
    if pc.index(column, column[row]).as_py() < row:  # then it is a value like any other
        return False
    if _STARTS_AS_TOTAL(label):
        return _is_set_apart(sheet, row, cells, words[0])
    follows_gap = sheet.lines[row] > sheet.lines[row - 1] + 1 or not any(sheet.row(row - 1))
    return not any(cells[1:]) and bool(follows_gap or _REMARK.match(label))


def _is_figure_or_gap(cell: str) -> bool:
    return (is_figure(cell) and not _REMARK.match(cell)) or fold(cell) in MISSING_WORDS


def _is_set_apart(sheet: Sheet, row: int, cells: list[str], label_at: int) -> bool:
    if not any(cells[label_at + 1 :]) or is_figure(sheet.columns[label_at][row - 1].as_py() or ""):
        return True
    # These may be only the last rows of a long file, so their sum is a lower bound.
    shares = (_share_of_sum(column, row) for column in sheet.columns.values())
    return _has_rare_gap(sheet, row, cells) or any(share >= 1 - ROUNDING for share in shares)


def _is_bare_sum(sheet: Sheet, row: int, cells: list[str]) -> bool:
    """With no label, each figure must be the sum of its column."""
    if row < MOST_FOOTER or not _has_rare_gap(sheet, row, cells):
        return False
    return all(abs(_share_of_sum(sheet.columns[at], row) - 1) < ROUNDING for at, cell in enumerate(cells) if cell)


def _has_rare_gap(sheet: Sheet, row: int, cells: list[str]) -> bool:
    return any(10 * sheet.columns[at][:row].null_count <= row for at, cell in enumerate(cells) if not cell)


def _share_of_sum(column: pa.ChunkedArray, row: int) -> float:
    """A cell divided by the sum of those above it, or NaN."""
    for mark in numbers.marks_of(column[row].as_py() or ""):
        texts = pc.utf8_trim_whitespace(column[: row + 1])
        values = np.nan_to_num(numbers.spelled_numbers(texts, mark)[0])
        if np.count_nonzero(values[:-1]) > 1 and (total := sum(values[:-1].tolist())):
            return float(values[-1]) / float(total)
    return np.nan
