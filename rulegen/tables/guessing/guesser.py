"""Chooses the type of a whole column from its cells."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import LARGEST_WHOLE, MISSING_WORDS, fold
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Input, Kind
from rulegen.tables import arrays
from rulegen.tables.arrays import Floats, Mask
from rulegen.tables.cells import Cells
from rulegen.tables.columns import Column
from rulegen.tables.guessing import folding, identifiers
from rulegen.tables.notation import dates, numbers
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

    def input(self, kind: Kind, values: tuple[Value, ...] = (), exact: bool = False) -> Input:
        return self.opened.marked(Input(self.cells.name, kind, values, exact), self.cells.at)

    def measured(self, strict: bool = True) -> Column | None:
        """The column as numbers or dates, if it is those. With `strict`, a few stray cells among them are an error."""
        kind = self.cells.array.type
        if arrays.is_number(kind) or arrays.is_date(kind):
            return self.cells.read(self.input("number" if arrays.is_number(kind) else "date"))
        if not arrays.is_text(kind):
            return None
        for wanted in map(self.input, self._likely_kinds()):
            values, strays = self.cells.measure(wanted)
            if wanted.kind == "number" and (code := self._code_among(values)):
                self.doubt = (
                    f"{shown(code)} looks like a code; {type_option(self.cells.name, 'number')} reads it as a number"
                )
                return None
            if strays is None:
                return Column(wanted, values)
            if strict and self._are_mistakes(values, strays):
                otherwise = f", or {type_option(self.cells.name, 'category')} to take the column as text"
                raise self.cells.refusal(int(strays.argmax()), wanted, otherwise)
            if 2 * np.count_nonzero(strays) < np.count_nonzero(~np.isnan(values)):
                self.doubt = f"{shown(self.cells.array[int(strays.argmax())].as_py())} is not a {wanted.kind}"
        return None

    def _likely_kinds(self) -> list[Kind]:
        texts = self.cells.array
        if len(texts) and _HAS_DIGIT(texts[0].as_py() or "0"):  # spare a column of numbers the search for repeats
            first = [text for text in texts[:_GLANCE].to_pylist() if text]
            if first and all(map(numbers.marks_of, first)):
                return ["number"]
        sample = [text for text in self.cells.encoded[0][:_SAMPLE].to_pylist() if text and _HAS_DIGIT(text)]
        if not sample:
            return []
        return [kind for kind, test in _TESTS.items() if 2 * sum(bool(test(text)) for text in sample) >= len(sample)]

    def _code_among(self, values: Floats) -> str | None:
        """A cell that shows the column to be codes: by leading zeros, or by more digits than a double holds."""
        texts = self.cells.array
        if (values[:_GLANCE] % 1 > 0).any() or (arrays.has_bytes(texts, b".,eE") and (values % 1 > 0).any()):
            return None
        texts = pc.ascii_trim_whitespace(texts) if arrays.has_bytes(texts, b" ") else texts
        padded = np.concatenate([_starts_with_zero(chunk) for chunk in texts.chunks])
        if not (suspect := padded | (values >= LARGEST_WHOLE)).any():
            return None
        suspect[suspect] = arrays.mask(pc.ascii_is_decimal(texts.filter(suspect)))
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
            return 10 * len(self.cells.array.filter(strays).unique()) <= n_values or 10 * n_strays <= len(known)
        is_rare = n_strays == 1 or _SLIPS * n_strays <= len(known)
        return 4 * n_strays <= len(known) and (is_rare or bool((known % 1).any()))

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
        kind = self.cells.array.type
        return self.opened.reader.is_typed and arrays.is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)


def _starts_with_zero(texts: pa.Array) -> Mask:
    """A bare 0 does not count."""
    offsets = arrays.offsets(texts)
    letters = np.frombuffer(arrays.content(texts) + b" ", np.uint8)
    return np.asarray((letters.take(offsets[:-1] - offsets[0]) == ord("0")) & (np.diff(offsets) > 1))


def with_gaps(column: Input, texts: Sequence[str | None]) -> Input:
    """Words such as `NA` are missing only among numbers and dates, so any other input must list them."""
    gaps = {fold(text): text.strip(" ") for text in sorted(filter(None, texts)) if fold(text) in _GAPS}
    return dataclasses.replace(column, markers=(*column.markers, *gaps.values()))
