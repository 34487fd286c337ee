"""Small steps between Python values, Arrow arrays and numpy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.signedinteger[Any]]

_GLANCE = 100
_SLICE = 2**16
_NULL_IS_A_VALUE = pc.DictionaryEncodeOptions("encode")


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def holds_text(cells: pa.ChunkedArray) -> bool:
    """Text, or a dictionary of texts."""
    return is_text(cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type)


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def is_date(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def mask(facts: pa.ChunkedArray) -> Mask:
    """Where an Arrow boolean is true."""
    return np.asarray(pc.fill_null(facts, False) if facts.null_count else facts)


def floats(cells: pa.ChunkedArray) -> Floats:
    """Numbers as doubles, with NaN for null and the infinities. Doubles are not copied unless they must change."""
    if pa.types.is_integer(cells.type):
        return np.asarray(whole(cells).to_numpy(zero_copy_only=False), np.float64)
    values: Floats = whole(cells if cells.type == pa.float64() else cells.cast(pa.float64())).to_numpy(False)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def has_fraction(values: Floats) -> bool:
    return any((np.floor(part) < part).any() for part in (values[:_GLANCE], values))


def whole(cells: pa.ChunkedArray) -> pa.Array:
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def decoded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def encode(cells: pa.ChunkedArray) -> tuple[pa.Array, Codes]:
    """The distinct values, null among them, and each cell's position in them."""
    if not len(cells):
        return pa.array([], pa.string()), np.empty(0, np.int8)
    if not pa.types.is_dictionary(cells.type):
        encoded = whole(pc.call_function("dictionary_encode", [cells], _NULL_IS_A_VALUE))
        return encoded.dictionary, encoded.indices.to_numpy()
    encoded = whole(cells)
    distinct, indices = encoded.dictionary, encoded.indices
    if indices.null_count:
        indices = pc.fill_null(indices.cast(pa.int32()), len(distinct))
        distinct = pa.concat_arrays([distinct, pa.nulls(1, distinct.type)])
    codes = indices.to_numpy()
    used = np.zeros(len(distinct), bool)
    for part in (codes[:_SLICE], codes[_SLICE:]):
        used[part] = True
        if used.all():
            return distinct, codes
    return distinct.filter(used), recode(codes, (np.cumsum(used) - 1).tolist())


def recode(codes: Codes, new: list[int]) -> Codes:
    """`new[code]` for each code, in the narrowest type."""
    table = np.array(new, np.min_scalar_type(-2 - max(new, default=0)))
    if len(codes) <= _SLICE:
        return table.take(codes)
    result = np.empty(len(codes), table.dtype)
    for start in range(0, len(codes), _SLICE):  # numpy widens the codes first, which is cheap only within the cache
        table.take(codes[start : start + _SLICE], out=result[start : start + _SLICE], mode="wrap")
    return result


def blank_to_null(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(texts, ""), None, texts)


def concatenated(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """The parts of one column. Where they differ in type, they become doubles or else text."""
    kind = parts[0].type
    if any(part.type != kind for part in parts):
        kinds = {part.type for part in parts if part.null_count < len(part)} or {kind}
        kind = kinds.pop() if len(kinds) == 1 else pa.float64() if all(map(is_number, kinds)) else pa.string()
        parts = [part.cast(kind, safe=False) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], kind)


def offsets(texts: pa.Array) -> Codes:
    """Where each text starts in the array's data, and where the last one ends."""
    width = np.dtype(np.int64 if pa.types.is_large_string(texts.type) else np.int32)
    return np.frombuffer(texts.buffers()[1], width, len(texts) + 1, texts.offset * width.itemsize)


def content(texts: pa.Array) -> bytes:
    """All the texts, end to end."""
    if not len(texts) or not (data := texts.buffers()[2]):
        return b""
    bounds = offsets(texts)
    return bytes(memoryview(data)[bounds[0] : bounds[-1]])


def has_bytes(texts: pa.ChunkedArray, wanted: bytes) -> bool:
    """Whether any text holds one of these bytes: far quicker than a search of each cell."""
    return any(byte in raw for raw in map(content, texts.chunks) for byte in wanted)
