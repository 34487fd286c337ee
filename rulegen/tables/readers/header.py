"""Finds the column names among the titles and units that people put around them."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.tables.notation import dates, numbers, units
from rulegen.tables.readers.files import File
from rulegen.tables.sheets import UNNAMED, tidy

Row = Sequence[str]

HEAD_ROWS = 100  # the header is looked for among these
_MOST_PREAMBLE = 10  # rows that look like a header and yet may stand above the real one
_GLANCE = 5  # cells
_PERIOD = re.compile(r"(19|20)\d\d([-/]\d\d)?|[^\W\d]{3,9}[- ](20)?\d\d").fullmatch  # 2024, 2024-01, Jan-24


def is_figure(text: str) -> bool:
    return _is_bare_figure(text) or units.is_common(units.unit_of(text))


def _is_bare_figure(text: str) -> bool:
    return bool(numbers.marks_of(text)) or dates.starts_as_date(text)


def _filled(row: Row) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def _extent(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_header(rows: Sequence[Row]) -> int:
    """The first row that fills most of the usual width.

    A later row of words wins if it is fuller and stands over figures, or follows details such as `Exported:,today`.
    """
    if not rows:
        return 0
    widths = sorted(filter(None, map(_extent, rows)))
    usual = widths[len(widths) * 3 // 4] if widths else 0
    sizes = [len(_filled(row)) for row in rows]
    # A saved DataFrame has no name over its index.
    fits = (at for at, size in enumerate(sizes) if 2 * size > usual or (size == 1 and _extent(rows[at]) == usual == 2))
    first = next(fits, next((at for at, size in enumerate(sizes) if size), 0))
    is_detail = any(map(dates.could_be_date, rows[first][1:2])) or any(c.endswith(":") for c in rows[first][:1])
    for at in range(first + 1, min(first + _MOST_PREAMBLE, len(rows) - 1)):
        above = max(sizes[first:at])
        if sizes[at] < above or any(is_figure(cell) or fold(cell) in MISSING_WORDS for cell in rows[at]):
            continue
        is_fuller, follows_gap = sizes[at] > above, not sizes[at - 1]
        follows_details = is_detail and above <= 2 and (is_fuller or follows_gap)
        if follows_details or (is_fuller and any(map(is_figure, rows[at + 1]))):
            return at
    return first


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
    written, n_rows = rows[at], at + 1
    notes = [f"the header is on line {lines[at]}; `--header-row` chooses another"] * (chosen is None and at > 0)
    has_more = width > 2 and at + 2 < len(rows)
    if has_more and _are_member_names(written, rows[at + 1], rows[at + 2 :]):
        written, n_rows = _grouped(written, rows[at + 1]), n_rows + 1
        notes = [f"the column names are on lines {lines[at]} and {lines[at + 1]}"]
    elif has_more and _is_subheading(rows[at + 1], rows[at + 2 :]):
        n_rows += 1
        notes.append(f"left out the units or dashes on line {lines[at + 1]}")
    elif at and len(_filled(rows[at - 1])) > 1 and len(set(_filled(written))) < len(_filled(written)):
        written = _grouped(rows[at - 1], written)
        notes = [f"the column names are on lines {lines[at - 1]} and {lines[at]}"]
    is_joined = written is not rows[at]
    if is_joined and not written[0] and n_rows < len(rows) and _extent(rows[n_rows]) == 1:
        written, n_rows = [rows[n_rows][0], *written[1:]], n_rows + 1  # pandas names its index in a row of its own
    return Header(_names(written[:width]), n_rows, notes)


def _names(written: Row) -> list[str]:
    """Outer spaces are dropped, unless they are all that tells two names apart."""
    tidied = [tidy(cell) for cell in written]
    repeats = Counter(map(str.strip, tidied))
    names = (name.strip() if repeats[name.strip()] == 1 else name for name in tidied)
    return [name if name.strip() else f"{UNNAMED}{at}" for at, name in enumerate(names)]


def _are_member_names(upper: Row, lower: Row, below: Sequence[Row]) -> bool:
    """Whether the upper row names groups, and so leaves some column to be named by the lower row."""
    above = [name.strip() for name, cell in zip(upper, lower, strict=False) if cell.strip("-+ ")]
    filled = _filled(lower)
    if ("" not in above and len(set(above)) == len(above)) or 2 * sum(map(units.is_heading, filled)) > len(filled):
        return False
    if all(map(_PERIOD, filled)):
        return len(filled) > 1 and not any(map(_PERIOD, itertools.chain(*map(_filled, below[:1]))))
    if len(set(_filled(upper))) < len(_filled(upper)) and not any(map(_is_figure_or_gap_word, filled)):
        return any(cells and all(map(is_figure, cells)) for cells in _columns_under(lower, below))
    return _is_subheading(lower, below)


def _grouped(upper: Row, lower: Row) -> list[str]:
    """Names from a header of two rows. A period, or a name that repeats, gets its group's name in front."""
    repeats, group, names = Counter(_filled(lower)), "", []
    for above, name in itertools.zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""):
        group = above or group
        names.append(f"{group} {name}" if repeats[name] > 1 or _PERIOD(name) else name or above)
    return names


def _is_subheading(row: Row, below: Sequence[Row]) -> bool:
    """A ruled line, or units: a few signs or letters over columns of figures, and nothing over the others."""
    filled = _filled(row)
    if filled and all(cell.startswith(("--", "+--")) and not cell.strip("-+ ") for cell in filled):
        return True
    if len(filled) < 2 or any(map(_is_figure_or_gap_word, filled)):
        return False
    columns = [cells for cells in _columns_under(row, below) if cells]
    return len(columns) > 0 and all(any(map(_is_bare_figure, cells)) for cells in columns)


def _is_figure_or_gap_word(cell: str) -> bool:
    """A dash may stand for "no unit"."""
    return is_figure(cell) or (cell != "-" and fold(cell) in MISSING_WORDS)


def _columns_under(row: Row, below: Sequence[Row]) -> list[list[str]]:
    """The first few values under each filled cell of the row."""
    filled = (at for at, cell in enumerate(row) if cell.strip())
    return [_filled([other[at] for other in below if at < len(other)])[:_GLANCE] for at in filled]


def _is_data(cells: Row) -> bool:
    """Names can be numbers too, as in 0, 1, 2 or years or wavelengths, but then they run in order."""
    figures = [float(cell) for cell in cells if numbers.PLAIN.fullmatch(cell)]
    with np.errstate(invalid="ignore", over="ignore"):  # a cell such as 1e999 is infinite
        steps = np.diff(figures)
    is_in_order = (steps > 0).all() or (np.allclose(steps, steps[:1], rtol=0.05) and steps.all())
    return 2 * len(figures) > len(cells) and len(figures) > 2 and not is_in_order
