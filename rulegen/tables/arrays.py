"""Small steps between Python values, Arrow arrays and numpy arrays."""

import datetime
import decimal
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.signedinteger[Any]]


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def is_date(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def mask(facts: pa.ChunkedArray) -> Mask:
    """Where an Arrow boolean is true."""
    return np.asarray(pc.fill_null(facts, False) if facts.null_count else facts)


def floats(cells: pa.ChunkedArray) -> Floats:
    """Numbers as doubles, with NaN for null and the infinities. Doubles are not copied unless they must change."""
    if cells.type != pa.float64():
        cells = cells.cast(pa.float64(), safe=False)
    values: Floats = (cells.chunk(0) if cells.num_chunks == 1 else cells).to_numpy(zero_copy_only=False)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def encode(cells: pa.ChunkedArray) -> tuple[pa.Array, Codes]:
    """The distinct values, null among them, and each cell's position in them."""
    if not len(cells):
        return pa.array([], pa.string()), np.empty(0, np.int8)
    if not pa.types.is_dictionary(cells.type):
        encoded = cells.dictionary_encode("encode").combine_chunks()
        return encoded.dictionary, encoded.indices.to_numpy()
    encoded = cells.combine_chunks()
    distinct, indices = encoded.dictionary, encoded.indices
    if indices.null_count:
        indices = pc.fill_null(indices.cast(pa.int32()), len(distinct))
        distinct = pa.concat_arrays([distinct, pa.nulls(1, distinct.type)])
    codes = indices.to_numpy()
    used = np.zeros(len(distinct), bool)
    used[codes] = True
    return (distinct, codes) if used.all() else (distinct.filter(used), recode(codes, np.cumsum(used) - 1))


def recode(codes: Codes, new: Iterable[int]) -> Codes:
    """`new[code]` for each code, in the narrowest type."""
    table = np.fromiter(new, np.int64)
    narrow = table.astype(np.min_scalar_type(-2 - table.max(initial=0)))
    return pa.array(narrow).take(pa.array(codes)).to_numpy() if len(codes) > 10_000 else narrow.take(codes)  # type: ignore[no-any-return]


def blank_to_null(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(texts, ""), None, texts)


def concatenated(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """The parts of one column. Where they differ in type, they become doubles or else text."""
    kinds = {part.type for part in parts if part.null_count < len(part)} or {parts[0].type}
    kind = next(iter(kinds)) if len(kinds) == 1 else pa.float64() if all(map(is_number, kinds)) else pa.string()
    chunks = (chunk if chunk.type == kind else chunk.cast(kind, safe=False) for part in parts for chunk in part.chunks)
    return pa.chunked_array(chunks, kind)


def offsets(texts: pa.Array) -> Codes:
    """Where each text starts in the array's data, and where the last one ends."""
    width = np.dtype(np.int64 if pa.types.is_large_string(texts.type) else np.int32)
    return np.frombuffer(texts.buffers()[1], width, len(texts) + 1, texts.offset * width.itemsize)


def content(texts: pa.Array) -> bytes:
    """All the texts, end to end."""
    if not len(texts) or not (data := texts.buffers()[2]):
        return b""
    start, end = offsets(texts)[[0, -1]].tolist()
    return bytes(data[start:end].to_pybytes())


def has_bytes(texts: pa.ChunkedArray, wanted: bytes) -> bool:
    """Whether any text holds one of these ASCII characters: far quicker than a search of each cell."""
    return any(byte in raw for raw in map(content, texts.chunks) for byte in wanted)


def text_of(value: Any) -> str | None:
    """Any cell as plain text, or None if it is missing. A whole number has no decimal point."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | decimal.Decimal):
        number = float(value)
        return None if not math.isfinite(number) else str(int(value)) if number.is_integer() else repr(number)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    text = str(value)
    if isinstance(value, datetime.datetime):
        text = text.removesuffix(" 00:00:00")
    return None if text in ("NaT", "<NA>") else text


def from_values(values: Any) -> pa.Array:
    """Python objects as an array of one type. A mixture of types becomes text."""
    try:
        return pa.array(values, pa.string(), from_pandas=True)
    except (pa.ArrowException, TypeError):
        texts = [text_of(value) for value in values]
    known = [None if text is None else value for value, text in zip(values, texts, strict=True)]
    kinds = set(map(type, known)) - {type(None)}

    def all_are(*bases: type) -> bool:
        return all(issubclass(kind, bases) for kind in kinds)

    if all_are(bool, np.bool_):
        return pa.array(known, pa.bool_())
    if all_are(int, np.integer) and bool not in kinds and all(abs(int(value or 0)) < 2**63 for value in known):
        return pa.array(known, pa.int64())
    if all_are(int, np.integer, float, np.floating, decimal.Decimal) and not all_are(int) and bool not in kinds:
        return pa.array(texts, pa.string()).cast(pa.float64())
    return pa.array(texts, pa.string())


def normalised(cells: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """An array of any Arrow type as text, numbers, booleans, dates or a dictionary of those. Lists stay as they are."""
    if isinstance(cells, pa.Array):
        cells = pa.chunked_array([cells])
    kind = cells.type
    if pa.types.is_float16(kind):
        return cells.cast(pa.float64())
    if is_text(kind) or is_number(kind) or is_date(kind) or pa.types.is_boolean(kind) or pa.types.is_nested(kind):
        return cells
    if pa.types.is_dictionary(kind):
        parts = [
            pa.DictionaryArray.from_arrays(part.indices, normalised(part.dictionary).combine_chunks(), safe=False)
            for part in cells.chunks
        ]
        return pa.chunked_array(parts) if parts else pa.chunked_array([], pa.string())
    if pa.types.is_decimal(kind):  # by way of text, since the direct cast can be off in the last bit
        return cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_duration(kind):
        return pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), _PER_SECOND[kind.unit])
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return cells.cast(pa.large_string())
    return pa.chunked_array([pa.array(map(text_of, cells.to_pylist()), pa.string())])


_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
