"""Cuts delimited text into records and cells.

Arrow parses the blocks that are beyond doubt. A block with a stray quote or a ragged row goes to the standard library,
which is slower but can mend the row or say where it is.
"""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rulegen.layout import counted
from rulegen.tables.arrays import Mask, blank_to_null
from rulegen.tables.limits import LONGEST_ROW, MOST_PADDING
from rulegen.tables.readers.streams import File
from rulegen.tables.sheets import Lines, Sheet, text_sheet

_QUOTE, _LINE_FEED = b'"\n'
_QUOTING = 'close it, or write a quote that is part of the text as "" inside a quoted cell'


class Record(NamedTuple):
    line: int
    cells: list[str]
    n_lines: int = 1


class Part(NamedTuple):
    sheet: Sheet
    short_lines: tuple[int, ...] = ()


def records(text: str, separator: str, first_line: int = 1, skip_spaces: bool = False) -> Iterator[Record]:
    """A record whose quote is still open at the end of the text has one line more than the text."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * LONGEST_ROW))
    skip_spaces = skip_spaces or f'{separator} "' in text
    reader = csv.reader(itertools.chain(io.StringIO(text), ["\n"]), delimiter=separator, skipinitialspace=skip_spaces)
    done, n_lines = 0, text.count("\n")
    for cells in reader:
        if done < n_lines:
            yield Record(first_line + done, cells, reader.line_num - done)
        done = reader.line_num


@dataclass(frozen=True)
class Splitter:
    file: File
    separator: str
    width: int  # the number of columns
    stride: int  # the number of cells in most lines; more than `width` if lines end in a separator
    is_spaced: bool  # whether a space follows each separator

    def jobs(self, blocks: Iterable[bytes], line: int) -> Iterator[Callable[[], Part]]:
        """For each block, the work that is left once it is known where its last record ends."""
        rest = b""
        for block in blocks:
            block = rest + block
            if found := self._record_starts(block, line):
                end, lines, line = found
                rest = block[end:]
                if end:
                    yield partial(self._quickly, block[:end], lines)
            else:
                whole, rest, line = self._complete_records(block, line)
                yield partial(self._mended, whole)
            if len(rest) > LONGEST_ROW:
                break
        if rest:
            within = f" within {LONGEST_ROW // 2**20} MB" if len(rest) > LONGEST_ROW else ""
            raise self.file.error(f"a quote opens in this row and is not closed{within}", _QUOTING, line)

    def _record_starts(self, block: bytes, line: int) -> tuple[int, Lines, int] | None:
        """The length of the complete records, their lines, and the next line. None if a quote is out of place."""
        data = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(data == _QUOTE if b'"' in block else False)
        may_open, may_border = (_byte_set(f"\n{self.separator}{other}") for other in ' "')
        # Before the first byte comes, by wrapping around, the line feed that ends the block.
        if not may_open[data[quotes - 1]].any():  # any quote is then just a letter, as in 5"
            after = line + int(np.count_nonzero(data == _LINE_FEED))
            return len(block), range(line, after), after
        if not (may_border[data[quotes[::2] - 1]].all() and may_border[data[quotes[1::2] + 1]].all()):
            return None
        feeds = np.flatnonzero(data == _LINE_FEED)
        ending = np.flatnonzero(np.searchsorted(quotes, feeds) % 2 == 0)
        starts = line + np.concatenate([[0], ending + 1])
        return int(feeds[ending[-1]]) + 1 if len(ending) else 0, starts[:-1], int(starts[-1])

    def _complete_records(self, block: bytes, line: int) -> tuple[list[Record], bytes, int]:
        self._refuse_padding(block.count(b"\n"), len(block), line)
        text = block.decode()
        lines = text.split("\n")[:-1]
        whole: list[Record] = []
        for record in records(text, self.separator, line, self.is_spaced):
            if record.n_lines > 1:
                own = "\n".join(lines[record.line - line : record.line - line + record.n_lines]) + "\n"
                if record.line + record.n_lines > line + len(lines):
                    return whole, own.encode(), record.line
                self._refuse_runaway(own, record.line)
            whole.append(record)
        return whole, b"", line + len(lines)

    def _refuse_runaway(self, text: str, line: int) -> None:
        """Two stray quotes would otherwise swallow the rows between them."""
        try:
            list(csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise self.file.error("a quote opens in this row and runs into later rows", _QUOTING, line) from None

    def _refuse_padding(self, n_rows: int, size: int, line: int) -> None:
        """A full row has a byte for each cell. Padding a few bytes to a wide header must not fill the memory."""
        if n_rows * self.stride > size + MOST_PADDING:
            raise self.file.error("from here on, most rows are far shorter than the header", line=line)

    def _quickly(self, block: bytes, lines: Lines) -> Part:
        self._refuse_padding(len(lines), len(block), int(lines[0]))
        names = list(map(str, range(self.stride)))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=self.width > 1,  # with one column, `""` is how a gap is written
                ),
            )
        except pa.ArrowInvalid:
            table = None
        is_sound = table is not None and len(table) == len(lines) and self.separator != " "
        if not is_sound or any(extra.null_count < len(lines) for extra in table.columns[self.width :]):
            return self._mended(list(records(block.decode(), self.separator, int(lines[0]), self.is_spaced)))
        columns = table.columns[: self.width]
        if self.is_spaced:
            columns = [blank_to_null(pc.ascii_ltrim(cells, " ")) for cells in columns]
        return Part(Sheet(dict(enumerate(columns)), lines))

    def _mended(self, found: list[Record]) -> Part:
        """Pads short rows and drops empty extra cells."""
        short = []
        for line, cells, _ in found:
            if len(cells) < self.width:
                short.append(line)
            elif "".join(cells[self.width :]).strip():
                message = f"the row has {len(cells):,} cells, but the header names {counted(self.width, 'column')}"
                help = "put quotes around a cell that holds the separator, or pass `--separator` or `--header-row`"
                raise self.file.error(message, help, line)
        return Part(text_sheet([r.cells for r in found], [r.line for r in found], self.width), tuple(short))


def _byte_set(letters: str) -> Mask:
    members = np.zeros(256, bool)
    members[list(letters.encode())] = True
    return members
