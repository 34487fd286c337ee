"""A source together with the options and conventions under which it is read."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TypeVar

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.language.ruleset import Input
from rulegen.tables.cells import Cells, marker_for
from rulegen.tables.columns import Column
from rulegen.tables.notation.spellings import Spellings
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.readers.sources import open_source
from rulegen.tables.sheets import Sheet
from rulegen.threads import parallel_map

T = TypeVar("T")
R = TypeVar("R")

_WORTH_THREADS = 20_000  # rows


def for_columns(job: Callable[[T], R], columns: Sequence[T], n_rows: int) -> list[R]:
    return parallel_map(job, columns) if n_rows >= _WORTH_THREADS else [job(column) for column in columns]


class Opened:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.reader = open_source(source, options)
        self._spellings = Spellings(self.reader, options)
        self._markers: list[tuple[int | None, str]] = []  # for one column, or for all
        for entry in options.missing:
            name, _, value = entry.partition("=")
            is_for_one = value and self.reader.matches(name)
            self._markers.append((self.reader.find(name), value) if is_for_one else (None, entry))

    def positions(self, inputs: Sequence[Input]) -> list[int]:
        """The column of each input."""
        claimed: dict[int, str] = {}
        for wanted in inputs:
            at = self.reader.find(wanted.name)
            if (other := claimed.setdefault(at, wanted.name)) != wanted.name:
                message = f"the table has one column for both `{other}` and `{wanted.name}`"
                raise self.reader.error(message, "give each a column of exactly its name")
        return list(claimed)

    def cells(self, sheet: Sheet, at: int) -> Cells:
        return Cells(sheet, at, self.reader, self._spellings)

    def read(self, sheet: Sheet, wanted: Input) -> Column:
        at = self.reader.find(wanted.name)
        return self.cells(sheet, at).read(self.marked(wanted, at))

    def markers(self, at: int) -> list[str]:
        """What the `missing` option names for this column."""
        return [text for only, text in self._markers if only in (None, at) and text.strip()]

    def marked(self, wanted: Input, at: int) -> Input:
        """The input, with the markers that the `missing` option adds."""
        if not self._markers:
            return wanted
        implied = MISSING_WORDS if wanted.kind in ("number", "date") else ()
        added = [marker_for(text, wanted) for text in self.markers(at) if fold(text) not in implied]
        return dataclasses.replace(wanted, markers=tuple(dict.fromkeys([*wanted.markers, *added])))

    def notes(self, sheet: Sheet) -> tuple[str, ...]:
        return (*sheet.notes, *self._spellings.notes)
