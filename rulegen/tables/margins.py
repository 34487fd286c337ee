"""Finds the table among what people put around it: titles, empty rows, repeated headers, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.layout import counted
from rulegen.tables import dates, numbers
from rulegen.tables.arrays import Mask, has_bytes, mask
from rulegen.tables.sheets import UNNAMED, Sheet, joined, shown, tidy
from rulegen.tables.streams import File

Row = Sequence[str]

HEAD_ROWS = 100  # the header is looked for among these
_MOST_PREAMBLE = 10  # rows that look like a header and yet may stand above the real one
_MOST_FOOTER = 10
_TOTAL = re.compile(
    r"((grand|sub|overall) ?)?(totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|totaal|totale|suma|somme"
    r"|average|mean|total general|total général|итого|всего|合计|总计|合計|總計|합계):?"
)
_REMARK = re.compile(r"# |\*|```|\(\d+ rows?\b|©|\w[\w ]*: \S")


def is_figure(text: str) -> bool:
    return bool(numbers.marks_of(text)) or dates.could_be_date(text)


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _extent(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_header(rows: Sequence[Row]) -> int:
    """The first row that fills most of the usual width, unless a fuller row of words over figures follows."""
    widths = sorted(filter(None, map(_extent, rows)))
    usual = widths[len(widths) * 3 // 4] if widths else 0
    sizes = [len(_filled(row)) for row in rows]
    # A saved DataFrame has no name over its index.
    fits = (at for at, size in enumerate(sizes) if 2 * size > usual or (size == 1 and _extent(rows[at]) == usual == 2))
    first = next(fits, next((at for at, size in enumerate(sizes) if size), 0))
    for at in range(first + 1, min(first + _MOST_PREAMBLE, len(rows) - 1)):
        if sizes[at] > max(sizes[first:at]) and _is_words_over_figures(rows[at], rows[at + 1]):
            return at
    return first


def _is_words_over_figures(row: Row, below: Row) -> bool:
    return not any(is_figure(cell) or fold(cell) in MISSING_WORDS for cell in row) and any(map(is_figure, below))


@dataclass(frozen=True)
class Header:
    names: list[str]
    n_rows: int  # those above the first row of data
    notes: list[str]


def read_header(file: File, rows: Sequence[Row], lines: Sequence[int], chosen: int | None) -> Header:
    """The column names, from the first rows and the `header_row` option."""
    if not any(map(_extent, rows)):
        raise file.error("the file is empty")
    if chosen == 0:
        return Header([f"x{at}" for at in range(max(map(_extent, rows)))], 0, [])
    at = find_header(rows) if chosen is None else lines.index(chosen) if chosen in lines else None
    if at is None or not _extent(rows[at]):
        raise file.error(f"there are no column names on line {chosen}", "correct `--header-row`")
    if chosen is None and _is_data(_filled(rows[at])):
        help = f"pass `--header-row 0` if there is no header, or `--header-row {lines[at]}` if these are the names"
        raise file.error("this row holds figures where the column names should be", help, lines[at])
    width = max(_extent(row) for row in rows[at:] if len(row) <= len(rows[at]))
    written = [tidy(cell) for cell in rows[at][:width]]
    repeats = Counter(name.strip() for name in written)
    names = [name.strip() if repeats[name.strip()] == 1 else name for name in written]
    names = [name if name.strip() else f"{UNNAMED}{position}" for position, name in enumerate(names)]
    notes = [f"the header is on line {lines[at]}; `--header-row` chooses another"] * (chosen is None and at > 0)
    if width > 2 and at + 2 < len(rows) and _is_subheading(rows[at + 1], rows[at + 2 :]):
        return Header(names, at + 2, [*notes, f"left out the units or dashes on line {lines[at + 1]}"])
    return Header(names, at + 1, notes)


def _is_subheading(row: Row, below: Sequence[Row]) -> bool:
    """A ruled line, or units: a few signs or letters over columns of figures, and nothing over the others."""
    filled = _filled(row)
    if filled and all(cell.startswith("--") and not cell.strip("-+ ") for cell in filled):
        return True
    if len(filled) < 2 or any(is_figure(cell) or (cell != "-" and fold(cell) in MISSING_WORDS) for cell in filled):
        return False
    columns = ([other[at] for other in below[:5] if at < len(other)] for at, cell in enumerate(row) if cell.strip())
    return all(any(map(is_figure, column)) for column in columns)


def _is_data(cells: Row) -> bool:
    """Names can be numbers too, as in 0, 1, 2 or years or wavelengths, but then they run in order."""
    figures = [float(cell) for cell in cells if numbers.PLAIN.fullmatch(cell)]
    steps = np.diff(figures)
    is_in_order = (steps > 0).all() or (np.allclose(steps, steps[:1], rtol=0.05) and steps.all())
    return 2 * len(figures) > len(cells) and len(figures) > 2 and not is_in_order


class Body:
    """Removes the rows that are no data from sheets of text, and counts them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._empty = self._repeats = 0
        self.footer_lines: list[int] = []
        self._footer_start = ""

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
        if self.footer_lines:
            size, line = counted(len(self.footer_lines), "row"), self.footer_lines[0]
            notes.append(f"left out {size} of totals or remarks, from {shown(self._footer_start)} on line {line:,}")
        return notes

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
        end = n_rows = len(sheet)
        for row in range(n_rows - 1, max(0, n_rows - 1 - _MOST_FOOTER) if len(self._names) > 1 else n_rows, -1):
            cells = [column[row].as_py() or "" for column in sheet.columns.values()]
            filled = _filled(cells)
            if not filled or (len(filled) > 1 and not _TOTAL.fullmatch(filled[0].lower())):
                break
            at = next(at for at, cell in enumerate(cells) if cell.strip())
            if (is_figure(filled[0]) and not _REMARK.match(filled[0])) or _occurs(sheet, at, row):
                break
            is_apart = sheet.lines[row] > sheet.lines[row - 1] + 1
            if _is_total(sheet, row, cells) or (
                len(filled) == 1 and at == 0 and (is_apart or _REMARK.match(filled[0]))
            ):
                end, self._footer_start = row, filled[0]
        self.footer_lines = [int(line) for line in sheet.lines[end:]]
        return sheet.filter(np.arange(n_rows) < end) if end < n_rows else sheet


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


def _occurs(sheet: Sheet, at: int, row: int) -> bool:
    """Whether a cell's text is also further up in its column, and so is a value like any other."""
    cells = sheet.columns[at]
    return bool(pc.index(cells, cells[row]).as_py() < row)


def _is_total(sheet: Sheet, row: int, cells: Row) -> bool:
    """A label such as "Total" and then figures. Something else must set it apart from a company of that name."""
    label, *rest = _filled(cells)
    if not _TOTAL.fullmatch(label.lower()) or not all(is_figure(c) or fold(c) in MISSING_WORDS for c in rest):
        return False
    for column, cell in zip(sheet.columns.values(), cells, strict=True):
        above = column[:row]
        if not cell.strip():
            if 10 * above.null_count <= row:  # a gap where the data has hardly any
                return True
        elif cell.strip() == label:
            if is_figure(above[-1].as_py() or ""):
                return True
        elif marks := numbers.marks_of(cell):
            values = numbers.spelled_numbers(pc.utf8_trim_whitespace(column[: row + 1]), marks[0])[0]
            # These may be only the last rows of a long file, so the sum is a lower bound.
            if np.count_nonzero(values[:-1] > 0) > 1 and values[-1] >= 0.999 * np.nansum(values[:-1]) > 0:
                return True
    return False
