"""Settles, once for a whole source, what 1.234 and 01/02/2024 mean."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import RLock

import pyarrow as pa
import pyarrow.compute as pc

from rulegen.tables.arrays import Mask, has_bytes, is_text
from rulegen.tables.notation import dates, numbers
from rulegen.tables.options import ReadOptions
from rulegen.tables.sheets import Lines, Reader, shown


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
        for part in (texts[: _GLANCE**2], texts):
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
_GLANCE = 32  # cells; most columns show their decimal mark at once


class Spellings:
    """An option decides, or else the column's own cells anywhere in the source, or else the other columns."""

    def __init__(self, reader: Reader, options: ReadOptions) -> None:
        self._reader = reader
        self._options = options
        self._settled: dict[tuple[Question, int], str] = {}
        self._surveys: dict[tuple[Question, range], dict[int, str]] = {}
        self.has_percentages = False
        self._lock = RLock()  # columns are converted on several threads

    @property
    def notes(self) -> list[str]:
        found = {*self._settled.values(), "percent" * self.has_percentages}
        return [note for answer, note in _NOTES.items() if answer in found]

    def decimal(self, at: int, texts: pa.ChunkedArray, lines: Lines) -> str:
        if known := self._options.decimal or self._settled.get((_DECIMAL, at)):
            return known
        for text in texts[:_GLANCE].to_pylist():
            if text and "." in text and numbers.marks_of(text) == ["point"]:
                return self._settled.setdefault((_DECIMAL, at), "point")
        return self._settle(_DECIMAL, at, texts, lines)

    def date_order(self, at: int, texts: pa.ChunkedArray, lines: Lines) -> str:
        known = self._options.date_order or self._settled.get((_DATE_ORDER, at))
        return known or self._settle(_DATE_ORDER, at, texts, lines)

    def _settle(self, question: Question, at: int, texts: pa.ChunkedArray, lines: Lines) -> str:
        answer, row = question.ask(texts)
        if answer:
            return self._settled.setdefault((question, at), answer)
        if row is None:
            return question.usual
        text = texts[row].as_py()
        answer = self._from_elsewhere(question, at) or (self._by_custom(text) if question is _DECIMAL else None)
        if answer is None:
            message = f"{shown(text)} in column `{self._reader.names[at]}` {question.doubt}"
            raise self._reader.error(message, question.help, int(lines[row]))
        return self._settled.setdefault((question, at), answer)

    def _from_elsewhere(self, question: Question, at: int) -> str | None:
        # Only in delimited text were all the numbers written out by one program, under one convention.
        is_alone = question is _DECIMAL and not self._reader.separator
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
            for at in columns:
                texts = sheet.columns[at]
                is_witness = at not in survey and is_text(texts.type) and _mostly_figures(texts)
                if is_witness and (answer := question.ask(texts)[0]):
                    survey[at] = answer
        return survey

    def _by_custom(self, text: str) -> str | None:
        """Where commas part the cells, points are decimal. Semicolons suggest decimal commas but prove nothing."""
        separator = self._reader.separator
        return "point" if separator == "," or (separator != ";" and "," not in text) else None


def _mostly_figures(texts: pa.ChunkedArray) -> bool:
    """A stray "1,2" among remarks says nothing about the file."""
    first = texts.drop_null()[:_GLANCE].to_pylist()
    return 2 * sum(bool(numbers.marks_of(text)) or dates.could_be_date(text) for text in first) > len(first)
