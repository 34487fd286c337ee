"""Settles, once for a whole source, what 1.234 and 01/02/2024 mean, and which unit or currency a column has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import RLock

import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.language.ruleset import Input
from rulegen.tables.arrays import Floats, Mask, encode, has_bytes, is_text
from rulegen.tables.notation import dates, numbers, units
from rulegen.tables.options import ReadOptions, type_option
from rulegen.tables.sheets import Lines, Reader, shown

_GLANCE = 32  # cells; most columns show their decimal mark at once
_LONG_GLANCE = 1_000


@dataclass(frozen=True)
class Question:
    """A choice between two conventions."""

    evidence: Callable[[pa.ChunkedArray], tuple[dict[str, int], Mask]]
    usual: str  # serves where the choice makes no difference
    signs: bytes  # only texts with one of these are concerned
    doubt: str
    help: str

    def ask(self, texts: pa.ChunkedArray) -> tuple[str | None, int | None]:
        """The answer that these texts give; or else the first of them, if any, that needs one."""
        if not has_bytes(texts, self.signs):
            return None, None
        for part in (texts[:_LONG_GLANCE], texts):
            votes, doubtful = self.evidence(pc.utf8_trim_whitespace(part))
            if any(votes.values()):
                return max(votes, key=votes.__getitem__), None
        return None, int(doubtful.argmax()) if doubtful.any() else None


_DECIMAL = Question(
    numbers.evidence,
    "point",
    b".,",
    "could have a decimal mark or a thousands separator",
    "say which mark is decimal, with `--decimal point` or `--decimal comma`",
)
_DATE_ORDER = Question(
    dates.evidence,
    "dmy",
    b"-/.",
    "could have the day or the month first",
    "say which, with `--date-order dmy` or `--date-order mdy`",
)
_NOTES = {
    "comma": "numbers have decimal commas",
    "percent": "percentages are read as fractions, so 50% is 0.5",
    "dmy": "dates have the day before the month",
    "mdy": "dates have the month before the day",
}


class Spellings:
    """An option decides, or else the column's own cells anywhere in the source, or else the other columns."""

    def __init__(self, reader: Reader, options: ReadOptions) -> None:
        self._reader = reader
        self._options = options
        self._settled: dict[tuple[Question, int], str] = {}
        self._surveys: dict[tuple[Question, range], dict[int, str]] = {}
        self._units: dict[int, str] = {}
        self._currencies: dict[int, str] = {}
        self._has_percentages = False
        self._lock = RLock()  # columns are converted on several threads

    @property
    def notes(self) -> list[str]:
        found = {*self._settled.values(), "percent" * self._has_percentages}
        with_units = [(self._reader.names[at], unit) for at, unit in sorted(self._units.items()) if unit]
        return [
            *(note for answer, note in _NOTES.items() if answer in found),
            *(f"`{name}` is read as numbers with the unit {shown(unit)}" for name, unit in with_units),
        ]

    def decimal(self, at: int, texts: pa.ChunkedArray, lines: Lines) -> str:
        if known := self._options.decimal or self._settled.get((_DECIMAL, at)):
            return known
        for cell in texts.slice(0, _GLANCE):
            if "." in (text := cell.as_py() or "") and numbers.marks_of(text) == ["point"]:
                return self._settled.setdefault((_DECIMAL, at), "point")
        return self._settle(_DECIMAL, at, texts, lines)

    def date_order(self, at: int, texts: pa.ChunkedArray, lines: Lines) -> str:
        known = self._options.date_order or self._settled.get((_DATE_ORDER, at))
        return known or self._settle(_DATE_ORDER, at, texts, lines)

    def unit(self, at: int, texts: pa.ChunkedArray, wanted: Input) -> str:
        """The unit that all of a column's numbers must have: that of the first, if it suits the input."""
        stated = units.stated(wanted)
        if at not in self._units:
            gaps = {"", *MISSING_WORDS, *(fold(str(marker)) for marker in wanted.markers)}
            if (first := next((text for text in _first_texts(texts) if fold(text) not in gaps), None)) is None:
                return stated
            self._units[at] = units.unit_of(first) or ("" if units.may_be_omitted(stated, first) else stated)
        unit = self._units[at]
        return unit if unit == stated or (not stated and units.is_common(unit)) else ""

    def check_signs(self, at: int, amounts: pa.ChunkedArray, values: Floats, lines: Lines) -> None:
        """Refuses percent signs on only some of the percentages, and a second currency."""
        name = self._reader.names[at]
        if has_bytes(amounts, b"%"):
            self._has_percentages = True
            if (row := numbers.bare_percentage(amounts, values)) is not None:
                message = f"{shown(amounts[row].as_py())} in column `{name}` has no percent sign, as other cells have"
                raise self._reader.error(message, "write the sign in every cell or in none", int(lines[row]))
        signs = numbers.currencies(amounts)
        for sign in signs.unique().drop_null().to_pylist():
            if not numbers.same_currency(first := self._currencies.setdefault(at, sign), sign):
                row = pc.index(signs, sign).as_py()
                message = f"{shown(amounts[row].as_py())} in column `{name}` is not in {first}, as earlier cells are"
                help = f"convert the column to one currency, or learn with {type_option(name, 'category')}"
                raise self._reader.error(message, help, int(lines[row]))

    def _settle(self, question: Question, at: int, texts: pa.ChunkedArray, lines: Lines) -> str:
        answer, row = question.ask(texts)
        if answer:
            return self._settled.setdefault((question, at), answer)
        if row is None:
            return question.usual
        text = texts[row].as_py()
        answer = self._from_elsewhere(question, at) or (self._by_custom(text, texts) if question is _DECIMAL else None)
        if answer is None:
            message = f"{shown(text)} in column `{self._reader.names[at]}` {question.doubt}"
            raise self._reader.error(message, question.help, int(lines[row]))
        return self._settled.setdefault((question, at), answer)

    def _from_elsewhere(self, question: Question, at: int) -> str | None:
        # In a source with types, the columns of text may each have come from somewhere else.
        is_alone = question is _DECIMAL and self._reader.is_typed
        columns = range(at, at + 1) if is_alone else range(len(self._reader.names))
        with self._lock:
            if (question, columns) not in self._surveys:
                self._surveys[question, columns] = self._survey(question, columns)
        survey = self._surveys[question, columns]
        answers = set(survey.values())
        return survey.get(at) or (answers.pop() if len(answers) == 1 else None)

    def _survey(self, question: Question, columns: range) -> dict[int, str]:
        """Reads the whole source for each column's first evidence."""
        survey: dict[int, str] = {}
        for sheet in self._reader.batches(columns):
            for at in set(columns).difference(survey):
                texts = sheet.columns[at]
                if is_text(texts.type) and _mostly_figures(texts) and (answer := question.ask(texts)[0]):
                    survey[at] = answer
        return survey

    def _by_custom(self, text: str, texts: pa.ChunkedArray) -> str | None:
        """Where commas part the cells, points are decimal. Semicolons suggest decimal commas but prove nothing."""
        separator = self._reader.separator
        if separator == ",":
            return "point"
        is_doubtful = numbers.has_currency(text) or (separator and numbers.has_uneven_zeros(texts))
        return None if separator == ";" or "," in text or is_doubtful else "point"


def _first_texts(texts: pa.ChunkedArray) -> Iterator[str]:
    """The cells from the top. Only a column that starts with many gaps is searched as a whole."""
    yield from (cell.as_py() or "" for cell in texts.slice(0, _GLANCE))
    yield from (cell.as_py() or "" for cell in encode(texts)[0])


def _mostly_figures(texts: pa.ChunkedArray) -> bool:
    """A stray "1,2" among remarks says nothing about the file."""
    first = texts.drop_null()[:_GLANCE].to_pylist()
    return 2 * sum(bool(numbers.marks_of(text)) or dates.could_be_date(text) for text in first) > len(first)
