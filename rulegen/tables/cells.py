"""Reads one column's cells as a known input, by the input contract."""

from __future__ import annotations

import datetime
import itertools
import shlex
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.errors import RulegenError
from rulegen.language.contract import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS, fold, from_days, key, to_days
from rulegen.language.expressions import Constant, Value
from rulegen.language.program import value_type
from rulegen.language.ruleset import Input
from rulegen.tables import arrays
from rulegen.tables.arrays import Codes, Floats, Mask
from rulegen.tables.columns import Column
from rulegen.tables.notation import dates, numbers, units
from rulegen.tables.notation.spellings import Spellings
from rulegen.tables.sheets import Reader, Sheet, shown, tidy
from rulegen.tables.values import text_of

_GLANCE = 10_000  # cells
_BOOLEANS = {**dict.fromkeys(FALSE_WORDS, False), **dict.fromkeys(TRUE_WORDS, True)}
_EXPECTED = {"number": "a number", "date": "a date"}


class Cells:
    """One column of a sheet."""

    def __init__(self, sheet: Sheet, at: int, reader: Reader, spellings: Spellings) -> None:
        self.array = sheet.columns[at]
        self.at = at
        self.name = reader.names[at]
        self.lines = sheet.lines
        self.reader = reader
        self.spellings = spellings
        # Not a cached_property: in Python 3.11 that takes one lock for all columns, and so for all threads.
        self._encoded: tuple[pa.Array, Codes] | None = None

    @property
    def encoded(self) -> tuple[pa.Array, Codes]:
        """The distinct cells, and each cell's position among them."""
        self._encoded = self._encoded or arrays.encode(self.array)
        return self._encoded

    @property
    def codes(self) -> Codes:
        return self.encoded[1]

    def distinct(self) -> list[str | None]:
        """The distinct cells as plain text."""
        values = self.encoded[0]
        cells: list[str | None] = values.to_pylist()
        return cells if arrays.is_text(values.type) else [text_of(cell) for cell in cells]

    def wholes(self, texts: Sequence[str | None]) -> list[int | None]:
        """Which whole number each text is, if any. A file may have written 1 as 1,0 and 1000 as 1.000."""
        if self.reader.separator and arrays.has_bytes(self.array, b".,"):
            mark = self.spellings.decimal(self.at, self.array, self.lines)
            trimmed = pc.utf8_trim_whitespace(pa.chunked_array([texts], pa.string()))
            texts = [text_of(value) for value in numbers.spelled_numbers(trimmed, mark)[0].tolist()]
        return [None if text is None else whole_number(self.cleaned(text)) for text in texts]

    def read(self, wanted: Input) -> Column:
        if pa.types.is_nested(self.array.type):
            raise self.reader.error(f"column `{self.name}` holds lists or records, not single values")
        if value_type(wanted) is bool:
            return self._booleans(wanted)
        if wanted.kind == "category":
            return self._categories(wanted)
        can_have_unit = wanted.kind == "number" and arrays.holds_text(self.array)
        unit = self.spellings.unit(self.at, self.array, wanted) if can_have_unit else ""
        values, unreadable = self.measure(wanted, unit)
        if unreadable is not None:
            raise self.refusal(int(unreadable.argmax()), wanted, unit)
        return Column(wanted, values)

    def measure(self, wanted: Input, unit: str = "") -> tuple[Floats, Mask | None]:
        """Numbers in this unit, or days; and the cells that are neither those nor missing, if there are any."""
        cells, is_date = arrays.decoded(self.array), wanted.kind == "date"
        unreadable = None
        if arrays.is_text(cells.type):
            words = [fold(marker) for marker in wanted.markers if isinstance(marker, str)]
            values, unreadable = self._dates(cells, words) if is_date else self._numbers(cells, words, unit)
        elif arrays.is_date(cells.type) == is_date:
            values = dates.native_days(cells) if is_date else arrays.floats(cells)
        else:
            values = np.full(len(cells), np.nan)
            is_float = pa.types.is_floating(cells.type)
            unreadable = arrays.mask(pc.is_finite(cells) if is_float else cells.is_valid())
        if wanted.markers:
            marked = [marker for marker in wanted.markers if not isinstance(marker, str)]
            marked = [to_days(marker) if isinstance(marker, datetime.date) else marker for marker in marked]
            values = np.where(np.isin(values, np.array(marked, float)), np.nan, values)
        return values, unreadable if unreadable is not None and unreadable.any() else None

    def refusal(self, row: int, wanted: Input, unit: str = "", otherwise: str = "") -> RulegenError:
        cell = self.array[row].as_py()
        text, expected = str(cell).strip(), _EXPECTED.get(wanted.kind, "true or false")
        marker = shlex.quote(text) if len(text) < 40 and text.isprintable() else "VALUE"
        help = f"correct the cell, or pass `--missing {marker}` if it means missing"
        own_unit, due_unit = units.unit_of(text), unit or units.stated(wanted)
        if wanted.kind == "date" and numbers.PLAIN.fullmatch(text):
            help = "if this is a spreadsheet's number for a day, format the column as dates and save it again"
        elif wanted.kind == "number" and due_unit and own_unit != due_unit and (own_unit or unit):
            expected = f"a number with the unit {shown(due_unit)}"
            help = "write the whole column in that unit, since units are not converted"
        message = f"{shown(cell)} in column `{self.name}` is not {expected}"
        return self.reader.error(message, help + otherwise, int(self.lines[row]))

    def _dates(self, texts: pa.ChunkedArray, markers: list[str]) -> tuple[Floats, Mask | None]:
        if not markers and (days := dates.iso_dates(texts)) is not None:
            return days, None
        texts = _without_gaps(texts, markers)
        days, valid = dates.spelled_dates(texts, self.spellings.date_order(self.at, texts, self.lines))
        return days, arrays.mask(texts.is_valid()) & ~valid

    def _numbers(self, texts: pa.ChunkedArray, markers: list[str], unit: str) -> tuple[Floats, Mask | None]:
        # Letters and spaces hint at words such as NA, on which the quick way would fail late.
        if not markers and not unit and not arrays.has_bytes(texts.slice(0, _GLANCE), b"Nn? "):
            mark = self.spellings.decimal(self.at, texts, self.lines)
            if (values := numbers.plain_numbers(texts, mark)) is not None:
                return values, None
        texts = _without_gaps(texts, markers)
        amounts = units.without(texts, unit) if unit else texts
        mark = self.spellings.decimal(self.at, amounts, self.lines)
        if (values := numbers.plain_numbers(amounts, mark)) is not None:
            return values, arrays.mask(texts.is_valid()) & arrays.mask(amounts.is_null())
        values, valid = numbers.spelled_numbers(amounts, mark)
        unreadable = arrays.mask(texts.is_valid()) & ~valid
        if not unreadable.any():  # or else the column may yet be taken as text
            self.spellings.check_signs(self.at, amounts, values, self.lines)
        return values, unreadable

    def _booleans(self, wanted: Input) -> Column:
        texts, codes = self.distinct(), self.codes
        is_missing = self.missing_test(wanted)
        listed = wanted.values if wanted.kind == "category" else ()
        levels = tuple(dict.fromkeys((*listed, False, True)))
        positions = []
        for code, text in enumerate(texts):
            if text is None or is_missing(text):
                positions.append(-1)
            elif (truth := _BOOLEANS.get(fold(self.cleaned(text)))) is not None:
                positions.append(levels.index(truth))
            else:
                raise self.refusal(int((codes == code).argmax()), wanted)
        return Column(wanted, arrays.recode(codes, positions), levels)

    def _categories(self, wanted: Input) -> Column:
        """The listed values come first, and then any others."""
        texts, codes = self.distinct(), self.codes
        is_missing, is_whole = self.missing_test(wanted), value_type(wanted) is int
        levels = list(wanted.values)
        known = {key(value, wanted.exact): position for position, value in enumerate(levels)}
        for position, value in enumerate(levels if self.reader.needs_tidying else ()):
            known.setdefault(key(tidy(value) if isinstance(value, str) else value, wanted.exact), position)
        positions = []
        for text, number in zip(texts, self.wholes(texts) if is_whole else itertools.repeat(None), strict=False):
            if text is None or is_missing(text):
                positions.append(-1)
                continue
            value = number if number is not None else text if key(text, wanted.exact) in known else self.cleaned(text)
            positions.append(known.setdefault(key(value, wanted.exact), len(levels)))
            if positions[-1] == len(levels):
                levels.append(value)
        if not is_whole and not arrays.is_text(self.encoded[0].type):
            self._refuse_lost_spellings(wanted, levels[len(wanted.values) :])
        return Column(wanted, arrays.recode(codes, positions), tuple(levels))

    def _refuse_lost_spellings(self, wanted: Input, unseen: Sequence[Value]) -> None:
        """A table that was loaded with guessed types has 1 where its file had 01, and true where it had yes."""
        meaning = _BOOLEANS.get if pa.types.is_boolean(self.encoded[0].type) else whole_number
        listed = {meaning(fold(str(value))): value for value in wanted.values} if unseen else {}
        for value in unseen:
            if (meant := meaning(str(value))) is not None and meant in listed:
                message = f"column `{self.name}` holds {value} where the rules have the text {shown(listed[meant])}"
                raise self.reader.error(message, "load the column as text, so that it keeps its spelling")

    def cleaned(self, text: str) -> str:
        return tidy(text) if self.reader.needs_tidying else text

    def missing_test(self, wanted: Input) -> Callable[[str], bool]:
        """For a category or a boolean: whether a text is blank or one of the input's markers."""
        exact = wanted.exact
        words = {key(text_of(marker) or "", exact) for marker in wanted.markers}
        wholes = {marker for marker in wanted.markers if value_type(wanted) is int and isinstance(marker, int)}

        def is_missing(text: str) -> bool:
            bare = self.cleaned(text)
            if not bare.strip(" "):
                return True
            return bool(words) and (
                key(text, exact) in words or key(bare, exact) in words or whole_number(bare) in wholes
            )

        return is_missing


def _without_gaps(texts: pa.ChunkedArray, markers: list[str]) -> pa.ChunkedArray:
    """The texts, trimmed, with null for each that means a missing number or date."""
    texts = numbers.with_ascii_digits(pc.utf8_trim_whitespace(texts))
    gaps = pc.is_in(pc.utf8_lower(texts), pa.array(["", *MISSING_WORDS, *markers], texts.type))
    return pc.if_else(gaps, None, texts)


def whole_number(text: str) -> int | None:
    """The value of 1, 01 and 1.0 alike."""
    if not numbers.PLAIN.fullmatch(text := text.strip(" ")) or not abs(float(text)) < 1e30:
        return None
    if float(text) == 0:  # an exponent may be too small for Decimal
        return 0
    number = Decimal(text)
    return int(number) if number == int(number) else None


def marker_for(text: str, wanted: Input) -> Constant:
    """A marker that was given as text, in the type of its input."""
    whole = whole_number(text)
    if wanted.kind == "number" and numbers.PLAIN.fullmatch(text) and np.isfinite(float(text)):
        return float(text) if whole is None else whole
    if wanted.kind == "date" and not np.isnan(day := dates.day_of(text, "ymd")):
        return from_days(day)
    return whole if wanted.kind == "category" and value_type(wanted) is int and whole is not None else text
