"""Predictions as CSV that a spreadsheet can open safely."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import FORMULA_PATTERN, SIGNS_PATTERN
from rulegen.language.expressions import Value
from rulegen.language.program import Program
from rulegen.layout import counted
from rulegen.tables import arrays
from rulegen.tables.arrays import Codes
from rulegen.tables.columns import Table
from rulegen.tables.notation import numbers
from rulegen.tables.opened import Opened
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import table_of
from rulegen.tables.sheets import shown
from rulegen.tables.values import text_of

_FEWEST_TELLING = 10  # rows; fewer may all lack a value by chance
_HARMLESS = "|".join([SIGNS_PATTERN, *numbers.PATTERNS.values()])


@dataclass
class Predictions:
    """Gives the CSV a part at a time. `answers` has the output columns, with a value for each of the deciders."""

    source: Source
    program: Program
    decide: Callable[[Table], Codes]
    answers: Mapping[str, Sequence[Any]]
    carried: Sequence[str]
    options: ReadOptions
    notes: tuple[str, ...] = ()  # about the rows so far

    def __iter__(self) -> Iterator[bytes]:
        opened, inputs = Opened(self.source, self.options), self.program.used_inputs
        carried = list(dict.fromkeys(map(opened.reader.find, self.carried)))
        header = _bytes(_lines([_texts([name]) for name in self._names([opened.reader.names[at] for at in carried])]))
        endings = _lines([_texts(values) for values in self.answers.values()])
        surprises = _Surprises(self.program)
        for sheet in opened.reader.batches([*dict.fromkeys([*opened.positions(inputs), *carried])]):
            table = table_of(opened, sheet, inputs)
            lines = endings.take(self.decide(table))
            if carried:
                fields = [_fields(_as_text(sheet.columns[at])) for at in carried]
                lines = pc.binary_join_element_wise(*fields, lines, ",")
            surprises.count(table)
            self.notes = (*table.notes, *surprises.notes())
            yield header + _bytes(lines)
            header = b""

    def _names(self, names: list[str]) -> list[str]:
        for name in self.answers:
            while name in names:
                name += "_"
            names.append(name)
        return names


class _Surprises:
    """Unlisted values and empty columns. Both are allowed, but may mean that the table has changed."""

    def __init__(self, program: Program) -> None:
        self._listing = {item.name for item in program.rules.inputs if item.values}
        self._empty = [item.name for item in program.used_inputs]
        self._n_rows = 0
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, Value] = {}

    def count(self, table: Table) -> None:
        self._n_rows += table.n_rows
        self._empty = [name for name in self._empty if table.columns[name].missing().all()]
        for name, column in table.columns.items():
            if name in self._listing and len(column.levels) > (n_listed := len(column.input.values)):
                self._counts[name] += int(np.count_nonzero(column.data >= n_listed))
                self._examples.setdefault(name, column.levels[n_listed])

    def notes(self) -> Iterator[str]:
        for name, example in self._examples.items():
            rows = counted(self._counts[name], "row")
            yield f"in {rows}, `{name}` has a value that the rule file does not list, such as {shown(example)}"
        if self._n_rows >= _FEWEST_TELLING:
            yield from (f"`{name}` is missing in every row" for name in self._empty)


def _texts(values: Sequence[Any]) -> pa.ChunkedArray:
    return pa.chunked_array([[text_of(value) for value in values]], pa.string())


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    is_plain = arrays.holds_text(cells) or pa.types.is_integer(cells.type)
    return cells.cast(pa.string()) if is_plain else _texts(cells.to_pylist())


def _lines(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(pc.binary_join_element_wise(*map(_fields, columns), ","), "\n", "")


def _fields(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Puts an apostrophe before text that would be taken for a formula, and quotes around text that needs them."""
    texts = texts.fill_null("")
    if not texts.num_chunks:
        return texts
    risky = pc.match_substring_regex(texts, FORMULA_PATTERN)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(pc.ascii_trim(texts, " "), _HARMLESS))
        texts = pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
    if arrays.has_bytes(texts, b',;"\t\r\n'):  # some spreadsheets split at semicolons and tabs
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, '[,;"\t\r\n]'), quoted, texts)
    return texts


def _bytes(lines: pa.ChunkedArray) -> bytes:
    return b"".join(map(arrays.content, lines.chunks))
