"""Removes what is no data from below the header: empty rows, repeats of the header, totals and footnotes."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.layout import counted
from rulegen.tables.arrays import Mask, has_bytes, mask
from rulegen.tables.readers import totals
from rulegen.tables.readers.subtotals import Subtotals
from rulegen.tables.sheets import UNNAMED, Sheet, joined, shown

_LEEWAY = 20  # times the expected number, since gaps tend to come together


class Body:
    """Removes the rows that are no data from sheets of text, and counts them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._header = ["" if name.startswith(UNNAMED) else name.strip() for name in names]
        self._subtotals: Subtotals | None = None
        self._counts: Counter[str] = Counter()
        self._first_lines: dict[str, int] = {}
        self._footer_start = ""

    def trimmed(self, sheets: Iterable[Sheet]) -> Iterator[Sheet]:
        held = None  # only the last sheet can have a footer
        for sheet in map(self._without_filler, sheets):
            if held is not None and len(sheet) > 2 * totals.MOST_FOOTER:
                yield self._finished(held)
                held = None
            held = sheet if held is None else joined([held, sheet])
        if held is not None:
            yield self._finished(self._without_footer(held))

    @property
    def notes(self) -> list[str]:
        wording = {
            "empty row": "left out {rows}",
            "repeat": "left out {rows} of the header",
            "subtotal": "left out {rows}, the first on line {line:,}",
            "row": "left out {rows} of totals or remarks, from {start} on line {line:,}",
            "short row": "filled {rows} with missing values, the first on line {line:,}",
        }
        return [
            note.format(rows=counted(self._counts[noun], noun), line=self._first_lines[noun], start=self._footer_start)
            for noun, note in wording.items()
            if noun in self._counts
        ]

    def _count(self, noun: str, sheet: Sheet, rows: Mask) -> Mask:
        if rows.any():
            self._counts[noun] += int(np.count_nonzero(rows))
            self._first_lines.setdefault(noun, int(sheet.lines[int(rows.argmax())]))
        return rows

    def _without_filler(self, sheet: Sheet) -> Sheet:
        if len(self._header) == 1:  # here a blank is a missing value, and the name may well be a value
            return sheet
        empty = _rows_of(sheet, [""] * len(self._header))
        repeats = _rows_of(sheet, self._header) & ~empty
        if empty.any() and _are_by_chance(sheet, empty):
            empty &= sheet.is_short()
        return sheet.without(self._count("empty row", sheet, empty) | self._count("repeat", sheet, repeats))

    def _without_footer(self, sheet: Sheet) -> Sheet:
        if len(self._header) == 1:
            blank_to_the_end = np.logical_and.accumulate(sheet.is_short()[::-1])[::-1]
            return sheet.without(self._count("empty row", sheet, blank_to_the_end))
        start = totals.footer_start(sheet)
        footer = [sheet.row(row) for row in range(start, len(sheet))]
        texts = [cell for cells in footer for cell in cells if cell]
        if not texts and len(footer) <= 1:  # a single row of gaps that was taken for data stays
            return sheet
        self._footer_start = shown(texts[0]) if texts else ""
        remarks, empty = np.zeros((2, len(sheet)), bool)
        remarks[start:] = [any(cells) for cells in footer]
        empty[start:] = ~remarks[start:]
        return sheet.without(self._count("row", sheet, remarks) | self._count("empty row", sheet, empty))

    def _finished(self, sheet: Sheet) -> Sheet:
        self._subtotals = self._subtotals or Subtotals(sheet)
        sheet = sheet.without(self._count("subtotal", sheet, self._subtotals.rows(sheet)))
        if len(self._header) > 1:
            self._count("short row", sheet, sheet.is_short())
        return sheet


def _are_by_chance(sheet: Sheet, empty: Mask) -> bool:
    """Whether the gaps in the other rows make so many rows of bare separators likely, so that they are data."""
    n_empty, n_bare = int(np.count_nonzero(empty)), int(np.count_nonzero(empty & ~sheet.is_short()))
    n_others = max(1, len(sheet) - n_empty)
    shares = (max(0, cells.null_count - n_empty) / n_others for cells in sheet.columns.values())
    return n_bare <= _LEEWAY * n_others * math.prod(shares)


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
