"""Chooses the type of a whole column from its cells."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.errors import RulegenError
from rulegen.language.contract import LARGEST_WHOLE, MISSING_WORDS, fold
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Input, Kind
from rulegen.tables import arrays
from rulegen.tables.arrays import Floats, Mask
from rulegen.tables.cells import Cells
from rulegen.tables.columns import Column
from rulegen.tables.guessing import folding, identifiers
from rulegen.tables.notation import dates, numbers, units
from rulegen.tables.opened import Opened
from rulegen.tables.options import type_option
from rulegen.tables.sheets import shown

_GLANCE = 8  # cells that are looked at before the whole column
_SAMPLE = 200  # distinct texts that are looked at before all of them
_FEW_VALUES = 20  # so few numbers among words may be grades: 2, 3, 4, "more"
_SLIPS = 200  # what only one cell in so many does is a slip, and says nothing about the column
_HAS_DIGIT = re.compile("[0-9０-９]").search
_COULD_BE_WHOLE = re.compile(r"[-+]?(?!0[0-9])[0-9][-+0-9.,eE]*").fullmatch
_GAPS = frozenset(MISSING_WORDS)
_TESTS: dict[Kind, Callable[[str], object]] = {"date": dates.could_be_date, "number": numbers.marks_of}


@dataclass
class Guesser:
    opened: Opened
    cells: Cells
    doubt: str = ""  # why a column that is largely numbers or dates was taken as text
    unit: str = ""  # that was found beside each number

    def input(self, kind: Kind, values: tuple[Value, ...] = (), exact: bool = False) -> Input:
        return self.opened.marked(Input(self.cells.name, kind, values, exact), self.cells.at)

    def measured(self, strict: bool = True) -> Column | None:
        """The column as numbers or dates, if it is those. With `strict`, a few stray cells among them are an error."""
        array, kind = self.cells.array, self.cells.array.type
        if arrays.is_number(kind) or arrays.is_date(kind):
            return self.cells.read(self.input("number" if arrays.is_number(kind) else "date"))
        if not arrays.is_text(kind):  # a dictionary is meant as a category
            return None
        for wanted in map(self.input, self._likely_kinds()):
            values, strays = self.cells.measure(wanted)
            if wanted.kind == "number" and (code := self._code_among(values)):
                self.doubt = f"{shown(code)} looks like a code; {self._number_option} reads it as a number"
                return None
            if strays is None:
                return Column(wanted, values)
            if strict and self._are_mistakes(values, strays):
                raise self._refusal(strays, wanted)
            if 2 * np.count_nonzero(strays) < np.count_nonzero(~np.isnan(values)):
                self.doubt = f"{shown(array[int(strays.argmax())].as_py())} is not a {wanted.kind}"
        return self._quantities(strict)

    def as_numbers(self) -> Column:
        """For a column that the user says is numbers."""
        unit = self._usual_unit()[0] if arrays.holds_text(self.cells.array) else ""
        return self.cells.read(units.stating(self.input("number"), unit))

    def _quantities(self, strict: bool) -> Column | None:
        """Numbers with one unit throughout, as against labels such as 4G, and mixtures such as 6 months and 1 year."""
        unit, example = self._usual_unit()
        if not unit:
            return None
        wanted = units.stating(self.input("number"), unit)
        values, strays = self.cells.measure(wanted, unit)
        has_fraction = arrays.has_fraction(values)
        # The s in 20s, 30s and 1990s is no unit.
        is_unit = has_fraction or len(example.split()) > 1 or (units.is_common(unit) and unit != "s")
        if strays is None:
            # Two values lose nothing as a category, which emitted code can match as they are written.
            if has_fraction or (is_unit and np.count_nonzero(~np.isnan(np.unique(values))) > 2):
                self.unit = unit
                return Column(wanted, values)
            self.doubt = f"{shown(example)} may be a label; {self._number_option} reads it as a number"
        elif is_unit:
            is_measurement = units.is_common(unit) and len(self.cells.encoded[0]) > _FEW_VALUES
            if strict and (is_measurement or self._are_mistakes(values, strays)):
                raise self._refusal(strays, wanted, unit)
            stray = self.cells.array[int(strays.argmax())].as_py()
            self.doubt = f"{shown(example)} and {shown(stray)} are not in one unit"
        return None

    def _usual_unit(self) -> tuple[str, str]:
        """The commonest unit and a cell that has it, if most cells have a unit."""
        sample = self._sample()
        found = {text: unit for text in sample if (unit := units.unit_of(text))}
        if not found or 2 * len(found) < len(sample):
            return "", ""
        unit = Counter(found.values()).most_common(1)[0][0]
        return unit, next(text for text in found if found[text] == unit)

    def _sample(self) -> list[str]:
        """Some distinct cells that have a digit."""
        return [text for text in self.cells.encoded[0][:_SAMPLE].to_pylist() if text and _HAS_DIGIT(text)]

    def _likely_kinds(self) -> list[Kind]:
        first = [text for text in self.cells.array.slice(0, _GLANCE).to_pylist() if text]
        if first and all(map(numbers.marks_of, first)):  # spare a column of numbers the search for distinct cells
            return ["number"]
        sample = self._sample()
        return [kind for kind, test in _TESTS.items() if 2 * sum(map(bool, map(test, sample))) >= max(len(sample), 1)]

    @property
    def _number_option(self) -> str:
        return type_option(self.cells.name, "number")

    def _refusal(self, strays: Mask, wanted: Input, unit: str = "") -> RulegenError:
        otherwise = f", or pass {type_option(self.cells.name, 'category')} to take the column as text"
        return self.cells.refusal(int(strays.argmax()), wanted, unit, otherwise)

    def _code_among(self, values: Floats) -> str | None:
        """A cell that shows the column to be codes: by leading zeros, or by more digits than a double holds."""
        if arrays.has_fraction(values[:_SAMPLE]):
            return None
        too_long = values >= LARGEST_WHOLE
        if not (too_long.any() or _starts_with_zero(self.cells.array).any()) or arrays.has_fraction(values):
            return None
        texts = pc.ascii_trim_whitespace(self.cells.array)
        padded = _starts_with_zero(texts)
        suspect = (padded | too_long) & arrays.mask(pc.ascii_is_decimal(texts))
        known = ~np.isnan(values)
        n_known, widths = int(known.sum()), pc.min_max(pc.binary_length(texts.filter(known))).as_py()
        if (_SLIPS * suspect.sum() <= n_known and widths["min"] != widths["max"]) or not suspect.any():
            return None
        distinct = np.unique(values[known])
        would_merge = len(distinct) < len(texts.filter(known).unique())
        n_padded = int((padded & suspect).sum())
        if would_merge or (n_padded and not identifiers.are_padded_amounts(distinct, n_known, n_padded)):
            return str(texts[int(suspect.argmax())].as_py())
        return None

    def _are_mistakes(self, values: Floats, strays: Mask) -> bool:
        known = values[~np.isnan(values)]
        n_values, n_strays = len(np.unique(known)), int(strays.sum())
        if n_values > _FEW_VALUES:
            return 10 * len(np.unique(self.cells.codes[strays])) <= n_values or 10 * n_strays <= len(known)
        is_rare = n_strays == 1 or _SLIPS * n_strays <= len(known)
        return 4 * n_strays <= len(known) and (is_rare or arrays.has_fraction(known))

    def texts(self, exact: bool = False) -> list[str | None]:
        """The distinct cells, with None for those that are missing."""
        if not self.opened.reader.needs_tidying and not self.opened.markers(self.cells.at):
            return [text if text and text.strip(" ") else None for text in self.cells.distinct()]
        is_missing, cleaned = self.cells.missing_test(self.input("category", exact=exact)), self.cells.cleaned
        return [None if text is None or is_missing(text) else cleaned(text) for text in self.cells.distinct()]

    def boolean(self, texts: Sequence[str | None]) -> Column | None:
        """True and false, in any case. Other pairs such as yes and no keep their words."""
        if len(texts) > _FEW_VALUES:
            return None
        words = {fold(text) for text in texts if text is not None}
        if not words - _GAPS or not words - _GAPS <= {"true", "false"}:
            return None
        return self.cells.read(with_gaps(self.input("boolean"), texts))

    def category(self, texts: Sequence[str | None], exact: bool = False) -> Column:
        return folding.category(self.input("category", exact=exact), texts, self.cells.codes)

    def whole_category(self, texts: Sequence[str | None]) -> Column | None:
        """A category of whole numbers, if each is written in just one way."""
        known = {text.strip(" ") for text in texts if text is not None and fold(text) not in _GAPS}
        if not known or not all(map(_COULD_BE_WHOLE, known)):
            return None
        values = self.cells.wholes(texts)
        if len({value for value in values if value is not None and abs(value) <= LARGEST_WHOLE}) < len(known):
            return None
        return folding.category(with_gaps(self.input("category", (0,)), texts), values, self.cells.codes)

    def is_code(self) -> bool:
        values, codes = self.cells.encoded
        if len(values) < identifiers.FEWEST_CODES:
            return False
        gaps = values.is_null()
        if arrays.is_text(values.type):
            gaps = pc.or_kleene(gaps, pc.equal(pc.binary_length(values), 0))
        blanks = np.flatnonzero(arrays.mask(gaps))
        n_known = len(codes) - sum(int(np.count_nonzero(codes == code)) for code in blanks)
        return identifiers.is_code(len(values) - len(blanks), n_known)

    @property
    def is_meant_as_text(self) -> bool:
        """Whether the source could have held numbers or booleans here, and does not."""
        return self.opened.reader.is_typed and arrays.holds_text(self.cells.array)


def _starts_with_zero(texts: pa.ChunkedArray) -> Mask:
    """A bare 0 does not count. This looks at the bytes, which is several times as quick as Arrow's test."""
    found = []
    for chunk in (pc.ascii_trim_whitespace(texts) if arrays.has_bytes(texts, b" ") else texts).chunks:
        offsets = arrays.offsets(chunk)
        letters = np.frombuffer(arrays.content(chunk) + b" ", np.uint8)
        found.append((letters.take(offsets[:-1] - offsets[0]) == ord("0")) & (np.diff(offsets) > 1))
    return np.concatenate(found)


def with_gaps(column: Input, texts: Sequence[str | None]) -> Input:
    """Words such as `NA` are missing only among numbers and dates, so any other input must list them."""
    gaps = {fold(text): text.strip(" ") for text in sorted(filter(None, texts)) if fold(text) in _GAPS}
    return dataclasses.replace(column, markers=(*column.markers, *gaps.values()))
