"""JSON Lines, and a JSON list of records.

Arrow's reader is no use here: it moves timestamps to UTC, which changes their day, and refuses a column of mixed types.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rulegen.tables.readers.streams import Text
from rulegen.tables.sheets import Reader, Sheet
from rulegen.tables.values import from_values, normalised

_Part = tuple[list[dict[str, Any]], list[int]]


class JsonLines(Reader):
    needs_tidying = True

    def __init__(self, text: Text) -> None:
        self._text = text
        self.has_lines = not text.head.lstrip().startswith("[")
        names: dict[str, Any] = {}
        for rows, _ in self._parts():  # any record may bring a new name
            for row in rows:
                names |= row
        self._keys = list(names)
        super().__init__(text.file.name, self._keys)

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        for rows, lines in self._parts():
            try:
                columns = {at: _column(rows, self._keys[at]) for at in wanted}
            except UnicodeError:
                raise self.error("a text holds half of a surrogate pair, which is no character") from None
            yield Sheet(columns, np.array(lines, np.int64), tuple(self._text.notes))

    def _parts(self) -> Iterator[_Part]:
        if not self.has_lines:
            rows = self._parse(b"".join(self._text.blocks()).decode(), 1)
            yield [self._record(row, 0) for row in rows], list(range(1, len(rows) + 1))
            return
        for first, lines in self._text.lines():
            numbered = {number: line for number, line in enumerate(lines, first) if line.strip()}
            try:  # all at once is twice as quick
                rows = json.loads(f"[{','.join(numbered.values())}]")
            except (ValueError, RecursionError):
                rows = []
            if len(rows) != len(numbered):
                rows = [self._parse(line, number) for number, line in numbered.items()]
            yield list(map(self._record, rows, numbered)), list(numbered)

    def _parse(self, text: str, line: int) -> Any:
        help = "write one record on each line, or one list of records"
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise self._text.file.error(f"this is not JSON: {error.msg}", help, line + error.lineno - 1) from None
        except (RecursionError, ValueError):
            raise self._text.file.error("a value is nested too deeply, or has too many digits", line=line) from None

    def _record(self, value: Any, line: int) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self._text.file.error("each row must be a JSON object", 'write it as {"column": value}', line)
        return value


def _column(rows: list[dict[str, Any]], key: str) -> pa.ChunkedArray:
    return normalised(from_values([row.get(key) for row in rows]))
