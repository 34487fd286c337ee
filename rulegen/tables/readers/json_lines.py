"""JSON Lines, and a JSON list of records."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from rulegen.tables.limits import MOST_COLUMNS, is_too_sparse
from rulegen.tables.readers.text import Text
from rulegen.tables.sheets import Lines, Reader, Sheet
from rulegen.tables.values import from_values, normalised

_Part = tuple[pa.Table | list[dict[str, Any]], Lines, int]  # rows, their lines, and their size in bytes
_MOST_SPARE = 10  # keys in all, for each that one record has; Arrow would fill in all the others
_TYPES = {
    frozenset(): pa.null(),
    frozenset({str}): pa.string(),
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
}


class JsonLines(Reader):
    needs_tidying = True

    def __init__(self, text: Text) -> None:
        self._text = text
        self.has_lines = not text.head.lstrip().startswith("[")
        names: dict[str, Any] = {}
        for rows, _, _ in self._parts():  # any record may bring a new name
            for row in rows if isinstance(rows, list) else ():
                names |= row
                if len(names) > MOST_COLUMNS:
                    raise text.file.error(f"the records have more keys than the limit of {MOST_COLUMNS:,} columns")
        self._keys = list(names)
        super().__init__(text.file.name, self._keys)

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        for rows, lines, size in self._parts():
            if is_too_sparse(len(rows) * len(wanted), size):
                message = "from here on, the records share too few keys to be held as a full table"
                raise self.error(message, "remove rare keys", int(lines[0]))
            try:
                columns = {at: _column(rows, self._keys[at]) for at in wanted}
            except UnicodeError:
                raise self.error("a text holds half of a surrogate pair, which is no character") from None
            yield Sheet(columns, lines, tuple(self._text.notes))

    def _parts(self) -> Iterator[_Part]:
        """Arrow reads each block that has the keys and types of an earlier one.

        It cannot be left to find the types: it would move timestamps to UTC, and refuse a column of mixed types.
        """
        if not self.has_lines:
            rows = self._parse((content := b"".join(self._text.blocks())).decode(), 1)
            yield [self._record(row, 0) for row in rows], range(1, len(rows) + 1), len(content)
            return
        schema = None
        for lines, block in self._text.numbered_blocks():
            if schema and (table := _by_arrow(block, len(lines), schema)):
                yield table, lines, len(block)
                continue
            texts = zip(lines, block.decode().split("\n"), strict=False)
            found = {line: self._record(self._parse(text, line), line) for line, text in texts if text.strip()}
            yield (rows := list(found.values())), np.array(list(found), np.int64), len(block)
            schema = _schema(rows)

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


def _schema(rows: list[dict[str, Any]]) -> pa.Schema | None:
    """The type of each key, if each has one plain type and some record has a fair share of the keys."""
    kinds = defaultdict(set)
    for key, kind in {(key, type(value)) for row in rows for key, value in row.items()}:
        kinds[key].add(kind)
    types = {key: _TYPES.get(frozenset(found - {type(None)})) for key, found in kinds.items()}
    is_plain = None not in types.values() and all(map(str.isprintable, types))
    return pa.schema(types) if is_plain and len(types) <= _MOST_SPARE * max(map(len, rows), default=0) else None


def _by_arrow(block: bytes, n_lines: int, schema: pa.Schema) -> pa.Table | None:
    if (b"\n" + block).count(b"\n{") != n_lines:
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(block_size=2**18),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    return table if len(table) == n_lines else None


def _column(rows: pa.Table | list[dict[str, Any]], key: str) -> pa.ChunkedArray:
    if isinstance(rows, list):
        return normalised(from_values([row.get(key) for row in rows]))
    return normalised(rows[key] if rows.schema.get_field_index(key) >= 0 else pa.nulls(len(rows)))
