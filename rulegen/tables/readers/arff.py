"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from rulegen.layout import counted
from rulegen.tables.limits import is_too_sparse
from rulegen.tables.readers.text import Text
from rulegen.tables.sheets import Reader, Sheet

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_NEEDS_TOKENS = re.compile(r"""['"%{\s]""").search
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Arff(Reader):
    is_typed = False
    has_lines = needs_tidying = True

    def __init__(self, text: Text) -> None:
        self._text = text
        names: list[str] = []
        self._nominal: set[int] = set()
        self._zeros: list[str | None] = []  # what a sparse row means by saying nothing
        lines = (line.strip() for block in text.blocks() for line in block.decode().split("\n")[:-1])
        for self._data_line, line in enumerate(lines, 1):
            if line.lower().startswith("@data"):
                break
            if attribute := _ATTRIBUTE.match(line):
                kind = _tokens(attribute[2])
                if kind[:1] == ["{"] and len(kind) > 1:
                    self._nominal.add(len(names))
                elif not kind or kind[0].lower() not in ("numeric", "real", "integer", "string", "date"):
                    raise text.file.error("the attribute's type is not one that a table has", line=self._data_line)
                self._zeros.append(_value(kind[1]) if kind[0] == "{" else "0")
                names.append(_unquoted(attribute[1]))
            elif line and not line.lower().startswith(("%", "@relation")):
                raise text.file.error("expected `@attribute` or `@data`", line=self._data_line)
        super().__init__(text.file.name, names)

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        for numbers, block in self._text.numbered_blocks():
            n_rows = min(len(numbers), numbers.stop - self._data_line - 1)
            if is_too_sparse(n_rows * len(self.names), len(block)):
                message = "from here on, the rows are too sparse to be held as a full table"
                raise self.error(message, "remove rare attributes", numbers.stop - n_rows)
            numbered = zip(numbers, block.decode().split("\n"), strict=False)
            rows = {n: row for n, line in numbered if n > self._data_line and (row := self._row(line.strip(), n))}
            columns = {at: pa.chunked_array([[row[at] for row in rows.values()]], pa.string()) for at in wanted}
            columns |= {at: columns[at].dictionary_encode() for at in self._nominal.intersection(wanted)}
            yield Sheet(columns, np.array(list(rows), np.int64), tuple(self._text.notes))

    def _row(self, line: str, number: int) -> list[str | None]:
        tokens = _tokens(line) if not line or _NEEDS_TOKENS(line) else line.split(",")
        if "{" in tokens[1:]:
            raise self.error("the row has a weight in braces", "give weights a column, and pass `--weights`", number)
        if tokens[:1] == ["{"]:
            return self._sparse_row(tokens[1:-1], number)
        if tokens and len(tokens) != len(self.names):
            message = f"the row has {counted(len(tokens), 'value')} for {counted(len(self.names), 'attribute')}"
            raise self.error(message, line=number)
        return [_value(token) for token in tokens]

    def _sparse_row(self, tokens: list[str], number: int) -> list[str | None]:
        row = self._zeros.copy()
        try:
            for position, token in zip(tokens[::2], tokens[1::2], strict=True):
                row[int(position) if position.isdecimal() else len(row)] = _value(token)
        except (ValueError, IndexError):
            raise self.error("a sparse row must be pairs of an attribute's number and a value", line=number) from None
        return row


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith("%")]


def _value(token: str) -> str | None:
    return None if token in ("?", "") else _unquoted(token)


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return _ESCAPE.sub(lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
