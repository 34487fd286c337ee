"""Excel and OpenDocument workbooks."""

import dataclasses
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import python_calamine

from rulegen.errors import did_you_mean
from rulegen.tables.limits import MOST_SHEET_CELLS
from rulegen.tables.options import ReadOptions
from rulegen.tables.readers.body import Body
from rulegen.tables.readers.files import BLOCK, File
from rulegen.tables.readers.header import HEAD_ROWS, read_header
from rulegen.tables.sheets import Reader, Sheet, text_columns
from rulegen.tables.values import text_of

_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>/]*>')  # one with content
_BYTES_PER_CELL = 50  # of XML


class Workbook(Reader):
    """One sheet: the one named, or else the first visible one that holds a table."""

    is_typed = False  # people type numbers into text cells, and codes into number cells
    has_lines = needs_tidying = True

    def __init__(self, file: File, options: ReadOptions) -> None:
        _refuse_vast_sheets(file)
        try:
            values, notes = _chosen_sheet(file, options.sheet)
        except BaseException as error:  # a panic in the library is no Exception
            if isinstance(error, python_calamine.CalamineError) or type(error).__name__ == "PanicException":
                raise file.error(f"cannot read the workbook: {error}", "save it again, with no password") from None
            raise
        rows = [[text_of(cell) or "" for cell in row] for row in values]
        head = rows[: HEAD_ROWS + (options.header_row or 0)]
        header = read_header(file, head, range(1, len(head) + 1), options.header_row)
        filled_later = (at + 1 for at in range(len(rows[0])) if any(row[at] for row in rows[len(head) :]))
        width = max([len(header.names), *filled_later])
        super().__init__(file.name, [*header.names, *[""] * (width - len(header.names))])
        self.choices = [*notes, *header.notes]
        body = Body(self.names)
        lines = range(header.n_rows + 1, len(rows) + 1)
        blank = np.array([line for line in lines if not any(rows[line - 1])], np.int64)  # like empty lines in text
        below = Sheet(text_columns(rows[header.n_rows :], width), lines, short_lines=blank)
        (sheet,) = body.trimmed([below])
        # A number cell has no decimal mark to be in doubt about, and is no evidence about those in text cells.
        kept = [values[line - 1] for line in sheet.lines]
        for at in range(width):
            if all(type(row[at]) in (int, float) or row[at] == "" for row in kept):
                sheet.columns[at] = sheet.columns[at].cast(pa.float64())
        self._sheet = dataclasses.replace(sheet, notes=(*self.choices, *body.notes))

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        yield self._sheet


def _chosen_sheet(file: File, chosen: str | None) -> tuple[list[list[Any]], list[str]]:
    with file.reading(), file.path.open("rb") as stream:
        book = python_calamine.CalamineWorkbook.from_filelike(stream)
    visible = [s.name for s in book.sheets_metadata if s.visible == python_calamine.SheetVisibleEnum.Visible]
    if chosen is not None and chosen not in book.sheet_names:
        raise file.error(f"the workbook has no sheet `{chosen}`", did_you_mean(str(chosen), book.sheet_names))
    best: tuple[str, list[list[Any]]] = ("", [])
    for name in visible if chosen is None else [chosen]:
        rows = _values(book, name, has_merges=all(member.filename != "content.xml" for member in file.members))
        is_table = sum(len(row) - row.count("") > 1 for row in rows[:HEAD_ROWS]) > 1
        if is_table or not best[1]:
            best = name, rows
        if is_table:
            break
    name, rows = best
    notes = [f"read the sheet `{name}`, one of {len(visible)}; `--sheet` chooses another"]
    return rows, notes * (chosen is None and len(visible) > 1)


def _values(book: python_calamine.CalamineWorkbook, name: str, has_merges: bool) -> list[list[Any]]:
    """A cell that is merged downward holds for each of its rows. The library cannot tell that in OpenDocument."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _refuse_vast_sheets(file: File) -> None:
    """The library sets aside room for the whole rectangle of a sheet, so one cell in a far corner would be fatal."""
    too_large = file.error(
        f"a sheet spans more than the limit of {MOST_SHEET_CELLS:,} cells", "delete stray cells, or save it as CSV"
    )
    if any(member.file_size > _BYTES_PER_CELL * MOST_SHEET_CELLS for member in file.members):
        raise too_large
    for member in file.members:
        if member.filename.startswith("xl/worksheets/") and member.filename.endswith(".xml"):
            n_rows = n_columns = 0
            with file.reading(), zipfile.ZipFile(file.path) as archive, archive.open(member) as xml:
                tail = b""
                while block := xml.read(BLOCK):
                    if cells := _CELL.findall(tail + block):
                        columns, rows = map(set, zip(*cells, strict=True))
                        n_rows = max(n_rows, *map(int, rows))
                        n_columns = max(n_columns, *map(_column_number, columns))
                    tail = block[-200:]
            if n_rows * n_columns > MOST_SHEET_CELLS:
                raise too_large


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))
