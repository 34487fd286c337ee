"""Cuts delimited text into records and cells.

Arrow parses the blocks that are beyond doubt. A block with a stray quote or an over-long row goes to the standard
library, which is slower but can mend the row or say where it is.
"""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from rulegen.layout import counted
from rulegen.tables.arrays import Codes, Mask, blank_to_null
from rulegen.tables.limits import LONGEST_ROW, is_too_sparse
from rulegen.tables.readers.files import File
from rulegen.tables.sheets import Lines, Sheet, text_columns

Bytes = NDArray[np.uint8]

_QUOTE, _LINE_FEED = b'"\n'
_QUOTING = 'close it, or write a quote that is part of the text as "" inside a quoted cell'


class Record(NamedTuple):
    line: int
    cells: list[str]
    n_lines: int = 1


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

    def jobs(self, blocks: Iterable[bytes], line: int) -> Iterator[Callable[[], Sheet]]:
        """For each block, the work that is left once it is known where its last record ends."""
        rest = b""
        for block in blocks:
            block = rest + block
            if found := self._record_starts(block, line):
                end, lines, line = found
                rest = block[end:]
                if end:
                    yield partial(self._by_arrow, block[:end], lines)
            else:
                whole, rest, line = self._complete_records(block, line)
                yield partial(self.sheet_of, whole)
            if len(rest) > LONGEST_ROW:
                break
        self._refuse_open_quote(rest, line)

    def sheet_of(self, found: list[Record]) -> Sheet:
        """Pads short rows and drops empty extra cells."""
        for line, cells, _ in found:
            if "".join(cells[self.width :]).strip():
                message = f"the row has {len(cells):,} cells, but the header names {counted(self.width, 'column')}"
                help = "put quotes around a cell that holds the separator, or pass `--separator` or `--header-row`"
                if len(cells) == self.stride == self.width + 1:
                    help += "; if the rows start with row names, as R writes them, start the header with a separator"
                raise self.file.error(message, help, line)
        columns = text_columns([record.cells for record in found], self.width)
        short = [record.line for record in found if len(record.cells) < self.width]
        return Sheet(columns, np.array([record.line for record in found], np.int64), short_lines=np.array(short, int))

    def _record_starts(self, block: bytes, line: int) -> tuple[int, Lines, int] | None:
        """The length of the complete records, their lines, and the next line. None if a quote is out of place."""
        data = np.frombuffer(block, np.uint8)
        after = line + int(np.count_nonzero(data == _LINE_FEED))
        if b'"' not in block:
            return len(block), range(line, after), after
        feeds = np.flatnonzero(data == _LINE_FEED)
        is_odd = _count_in_rows(data == _QUOTE, feeds, np.uint8) % 2
        if not is_odd.any():
            return len(block), range(line, after), after
        quotes = np.flatnonzero(data == _QUOTE)
        # Before the first byte comes, by wrapping around, the line feed that ends the block.
        before, behind = data[quotes - 1], data[quotes[1::2] + 1]
        if not _among(before, f"\n{self.separator} ").any():  # any quote is then just a letter, as in 5"
            return len(block), range(line, after), after
        if not _among(np.concatenate([before[::2], behind]), f'\n{self.separator}"').all():
            return None
        ending = np.flatnonzero(np.cumsum(is_odd) % 2 == 0)
        starts = line + np.concatenate([[0], ending + 1])
        return int(feeds[ending[-1]]) + 1 if len(ending) else 0, starts[:-1], int(starts[-1])

    def _by_arrow(self, block: bytes, lines: Lines) -> Sheet:
        self._refuse_padding(len(lines), len(block), int(lines[0]))
        short = np.empty(0, int)
        if (columns := self._columns(block, len(lines), skip_blank_lines=True)) is None:
            padded, n_cells = self._padded(block)
            if len(n_cells) != len(lines) or (columns := self._columns(padded, len(lines))) is None:
                whole, rest, line = self._complete_records(block, int(lines[0]))
                self._refuse_open_quote(rest, line)
                return self.sheet_of(whole)
            short = np.asarray(lines)[n_cells < self.width]
        if self.is_spaced:
            columns = [blank_to_null(pc.ascii_ltrim(cells, " ")) for cells in columns]
        return Sheet(dict(enumerate(columns)), lines, short_lines=short)

    def _columns(self, block: bytes, n_rows: int, skip_blank_lines: bool = False) -> list[pa.ChunkedArray] | None:
        """The cells, if the block is exactly so many full rows."""
        if self.separator == " " or (b'"' in block and b" " in block and self._has_spaced_quote(block)):
            return None  # Arrow cannot skip spaces
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=self._names),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=skip_blank_lines),
                self._conversion,
            )
        except pa.ArrowInvalid:
            return None
        columns: list[pa.ChunkedArray] = table.columns
        if len(table) != n_rows or any(extra.null_count < n_rows for extra in columns[self.width :]):
            return None
        is_left_open = (columns[-1][-1].as_py() or "").endswith("\n")
        return None if is_left_open else columns[: self.width]

    def _has_spaced_quote(self, block: bytes) -> bool:
        data = np.frombuffer(block, np.uint8)
        found = (data[:-2] == ord(self.separator)) & (data[1:-1] == ord(" ")) & (data[2:] == _QUOTE)
        return bool(found.any() and (found & _is_unquoted(data[:-2])).any())

    @cached_property
    def _names(self) -> list[str]:
        return list(map(str, range(self.stride)))

    @cached_property
    def _conversion(self) -> pyarrow.csv.ConvertOptions:
        types = dict.fromkeys(self._names, pa.string())
        return pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=types, null_values=[""], strings_can_be_null=True
        )

    def _padded(self, block: bytes) -> tuple[bytes, Codes]:
        """The block with separators added to its short rows, and the number of cells that each row had."""
        data = np.frombuffer(block, np.uint8)
        is_bare = _is_unquoted(data) if b'"' in block else True
        ends = np.flatnonzero((data == _LINE_FEED) & is_bare)
        if not len(ends):
            return block, ends
        is_blank = np.diff(ends, prepend=-1) == 1
        n_cells = _count_in_rows((data == ord(self.separator)) & is_bare, ends, np.int32) + 1
        padded = np.insert(data, ends.repeat(np.maximum(self.stride - n_cells, 0)), ord(self.separator))
        return padded.tobytes(), n_cells - is_blank

    def _complete_records(self, block: bytes, line: int) -> tuple[list[Record], bytes, int]:
        """The records that end in this block, the start of one that does not, and its line."""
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

    def _refuse_open_quote(self, rest: bytes, line: int) -> None:
        if rest:
            within = f" within {LONGEST_ROW // 2**20} MB" if len(rest) > LONGEST_ROW else ""
            raise self.file.error(f"a quote opens in this row and is not closed{within}", _QUOTING, line)

    def _refuse_runaway(self, text: str, line: int) -> None:
        """Two stray quotes would otherwise swallow the rows between them."""
        try:
            list(csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise self.file.error("a quote opens in this row and runs into later rows", _QUOTING, line) from None

    def _refuse_padding(self, n_rows: int, size: int, line: int) -> None:
        if is_too_sparse(n_rows * self.stride, size):
            raise self.file.error("from here on, most rows are far shorter than the header", line=line)


def _is_unquoted(data: Bytes) -> Mask:
    return ~np.logical_xor.accumulate(data == _QUOTE)


def _count_in_rows(marks: Mask, ends: Codes, kind: type) -> Codes:
    """How many of each row's bytes are marked."""
    return np.add.reduceat(marks.view(np.uint8), np.concatenate([[0], ends[:-1] + 1]), dtype=kind)


def _among(data: Bytes, letters: str) -> Mask:
    return np.isin(data, list(letters.encode()), kind="table")
