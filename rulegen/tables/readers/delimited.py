"""CSV, TSV and their kin."""

import dataclasses
import itertools
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rulegen.tables.limits import MOST_COLUMNS
from rulegen.tables.options import ReadOptions
from rulegen.tables.readers import separators
from rulegen.tables.readers.body import Body
from rulegen.tables.readers.header import read_header
from rulegen.tables.readers.records import Splitter
from rulegen.tables.readers.text import Text
from rulegen.tables.sheets import Reader, Sheet, joined
from rulegen.threads import parallel_map

_EXCEL_HINT = re.compile(r'"?sep=([\t -!#-~])"?\n')
_BLOCKS_PER_BATCH = 16
_HEAD_LETTERS = 2**18
_COLUMNS_PER_BLOCK = 128  # a wider table gets larger blocks, since each column of a block has its overhead
_MOST_JOINED = 8


class Delimited(Reader):
    is_typed = False
    has_lines = needs_tidying = True

    def __init__(self, text: Text, options: ReadOptions) -> None:
        self._text = text
        head = text.head[: text.head.find("\n", _HEAD_LETTERS + 10 * text.head.find("\n")) + 1 or None]
        if 10 * head.count("\0") > len(head) or "\0" in head.partition("\n")[0]:
            raise text.file.error("this is not a table", "if it is UTF-16 text, pass `--encoding utf-16-le`")
        hint = _EXCEL_HINT.match(head)
        head = "\n" + head[hint.end() :] if hint else head
        self.separator = options.separator or (hint[1] if hint else separators.find_separator(head, options.header_row))
        first = separators.first_records(head, self.separator, options.header_row)
        header = read_header(text.file, [r.cells for r in first], [r.line for r in first], options.header_row)
        super().__init__(text.file.name, header.names)

        above, below = first[: header.n_rows], first[header.n_rows :]
        self._n_skipped = sum(record.n_lines for record in above) or bool(hint)
        if self._n_skipped > head.count("\n"):
            raise self.error("a quote opens in the header and is not closed", line=above[-1].line)
        self.choices = notes = list(header.notes)
        if not options.separator and self.separator != ",":
            notes.append(f"cells are separated by {separators.NAMES.get(self.separator, self.separator)}")
        if not options.separator and len(self.names) == 1 and self.names[0].count(" ") > 1:
            notes.append("the file is read as one column; if spaces separate its cells, pass `--separator space`")
        usual = Counter(len(record.cells) for record in below or first).most_common(1)[0][0]
        stride = max(min(usual, MOST_COLUMNS), len(self.names))
        line = head.split("\n", self._n_skipped + 1)[max(0, self._n_skipped - 1)]
        is_spaced = self.separator == " " or 0 < line.count(self.separator) == line.count(f"{self.separator} ")
        self._splitter = Splitter(text.file, self.separator, len(self.names), stride, is_spaced)

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        body = Body(self.names)
        for sheet in body.trimmed(self._sheets()):
            yield dataclasses.replace(sheet, notes=(*self._text.notes, *self.choices, *body.notes))

    def _sheets(self) -> Iterator[Sheet]:
        n_joined = min(1 + len(self.names) // _COLUMNS_PER_BLOCK, _MOST_JOINED)
        blocks = self._text.blocks(n_joined)
        below_header = next(blocks).split(b"\n", self._n_skipped)[-1]
        jobs = self._splitter.jobs(filter(None, itertools.chain([below_header], blocks)), self._n_skipped + 1)

        def cut_batch() -> list[Callable[[], Sheet]]:
            return list(itertools.islice(jobs, max(_BLOCKS_PER_BATCH // n_joined, 2)))

        if not (batch := cut_batch()):
            yield self._splitter.sheet_of([])
        while batch:
            # Cutting cannot be shared among threads, so the next batch is cut while this one is parsed.
            work: list[Callable[[], Any]] = [cut_batch, *batch]
            batch, *sheets = parallel_map(operator.call, work) if len(batch) > 1 else [job() for job in work]
            yield joined(sheets)
