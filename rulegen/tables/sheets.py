"""Untyped cells, as every kind of source delivers them."""

from __future__ import annotations

import itertools
import json
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulegen.errors import Place, RulegenError, did_you_mean
from rulegen.layout import one_line
from rulegen.tables.arrays import Mask, blank_to_null, concatenated
from rulegen.tables.limits import MOST_COLUMNS

Lines = range | NDArray[np.int64]
UNNAMED = "Unnamed: "  # pandas names blank headers in this way, so a file and its DataFrame agree
_PLAINER = str.maketrans("\r\u00a0\u202f", "\n  ")
_INVISIBLE = "\ufeff\u200b\0" + "".join(filter(str.isspace, map(chr, range(ord("\u3000") + 1))))


@dataclass(frozen=True)
class Sheet:
    """Some rows of a source: Arrow arrays by column position, and the line or row number of each row."""

    columns: dict[int, pa.ChunkedArray]
    lines: Lines
    notes: tuple[str, ...] = ()  # about all rows up to here
    short_lines: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # those that were padded

    def __len__(self) -> int:
        return len(self.lines)

    def without(self, dropped: Mask) -> Sheet:
        if not dropped.any():
            return self
        kept = pa.array(~dropped)
        columns = {at: cells.filter(kept) for at, cells in self.columns.items()}
        return Sheet(columns, _numbers(self.lines)[~dropped], self.notes, self.short_lines)

    def is_short(self) -> Mask:
        return np.isin(_numbers(self.lines), self.short_lines) if len(self.short_lines) else np.zeros(len(self), bool)

    def row(self, row: int) -> list[str]:
        """The trimmed cells of one row of text."""
        return [(cells[row].as_py() or "").strip() for cells in self.columns.values()]


def text_columns(rows: Sequence[Sequence[str]], width: int) -> dict[int, pa.ChunkedArray]:
    """Rows of text, cut or padded to the width. An empty cell is null."""
    by_column = itertools.chain(itertools.zip_longest(*rows), itertools.repeat([None] * len(rows)))
    return {at: blank_to_null(pa.chunked_array([next(by_column)], pa.string())) for at in range(width)}


def joined(sheets: Sequence[Sheet]) -> Sheet:
    if len(sheets) == 1:
        return sheets[0]
    columns = {at: concatenated([sheet.columns[at] for sheet in sheets]) for at in sheets[0].columns}
    lines = np.concatenate([_numbers(sheet.lines) for sheet in sheets])
    return Sheet(columns, lines, sheets[-1].notes, np.concatenate([sheet.short_lines for sheet in sheets]))


def _numbers(lines: Lines) -> NDArray[np.int64]:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines


class Reader(ABC):
    """An opened source. Its rows can be read any number of times."""

    is_typed = True  # whether the source tells the text "1" from the number 1
    needs_tidying = False  # whether its text has been through editors and spreadsheets
    has_lines = False  # whether rows are located by their line in a file
    separator = ""
    choices: Sequence[str] = ()  # how the table was found in its file

    def __init__(self, file: str, names: Sequence[str]) -> None:
        self.file = file  # empty for a table in memory
        self.names = [name or f"{UNNAMED}{at}" for at, name in enumerate(names)]
        if len(names) > MOST_COLUMNS:
            raise self.error(f"the table has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}")

    @abstractmethod
    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        """At least one sheet, with at least the wanted columns."""

    def whole(self, wanted: Sequence[int]) -> Sheet:
        return joined([Sheet({at: s.columns[at] for at in wanted}, s.lines, s.notes) for s in self.batches(wanted)])

    def error(self, message: str, help: str | None = None, line: int = 0) -> RulegenError:
        if line and not self.has_lines:
            message, line = f"row {line:,}: {message}", 0
        return RulegenError(message, Place(self.file, line) if self.file else None, help)

    def matches(self, name: str) -> list[int]:
        """The columns of exactly this name, or else those that differ from it only in case and spacing."""
        return self._by_name.get(name) or self._by_loose_name.get(loose(name), [])

    def find(self, name: str) -> int:
        found = self.matches(name)
        if not found:
            help = "\nnote: ".join([did_you_mean(name, self.names) or "it has no columns", *self.choices])
            raise self.error(f"the table has no column `{name}`", help)
        if len(found) > 1:
            listed = " and ".join(f"`{self.names[at]}` (column {at + 1})" for at in found[:2])
            raise self.error(f"more than one column could be `{name}`: {listed}", "rename one of them")
        return found[0]

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        return _positions(self.names)

    @cached_property
    def _by_loose_name(self) -> dict[str, list[int]]:
        return _positions([loose(name) for name in self.names])


def _positions(names: list[str]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for at, name in enumerate(names):
        found[name].append(at)
    return found


def loose(name: str) -> str:
    return " ".join(tidy(name).casefold().replace("_", " ").split())


def tidy(text: str) -> str:
    """Text without what saving a file adds: unusual white space, Windows line ends and decomposed accents."""
    if text.isascii() and text.isprintable():
        return text
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").translate(_PLAINER)
    bare = text.strip(_INVISIBLE)
    return text if bare == text.strip(" ") else bare


def shown(value: Any) -> str:
    """A cell as messages quote it."""
    if not isinstance(value, str):
        return str(value)
    text = json.dumps(value if len(value) <= 60 else value[:57] + "...", ensure_ascii=False)
    return one_line(text)
