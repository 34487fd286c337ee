"""Python objects and the many Arrow types, reduced to text, numbers, booleans and dates."""

import contextlib
import datetime
import decimal
import math
import numbers
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rulegen.tables.arrays import encode, has_bytes, is_date, is_number, is_text, whole

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_GLANCE = 256
_MANY = 8_000  # objects; fewer are converted more quickly one by one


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
    with contextlib.suppress(pa.ArrowException, TypeError):
        return pa.array(values, pa.string(), from_pandas=True)
    if set(map(type, values)) <= {int, float, type(None)}:
        with contextlib.suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    texts = [text_of(value) for value in values]
    kinds = {type(value) for value, text in zip(values, texts, strict=True) if text is not None}
    cells = pa.array(texts, pa.string())
    if kinds <= {bool, np.bool_}:
        return cells.cast(pa.bool_())
    if bool not in kinds and all(issubclass(kind, numbers.Real | decimal.Decimal) for kind in kinds):
        with contextlib.suppress(pa.ArrowInvalid):  # whole numbers too large for 64 bits stay text
            is_whole = all(issubclass(kind, numbers.Integral) for kind in kinds)
            return cells.cast(pa.int64() if is_whole else pa.float64())
    return cells


def from_objects(objects: NDArray[np.object_]) -> pa.Array:
    """A column of words tends to hold a few objects many times over, so each object is converted only once."""
    if len(objects) < _MANY or 4 * len(set(map(id, objects[:_GLANCE]))) > _GLANCE:
        return from_values(objects)
    addresses, codes = encode(pa.chunked_array([np.frombuffer(objects.tobytes(), np.intp)]))
    examples = np.empty(len(addresses), np.intp)
    examples[codes] = np.arange(len(codes))
    values = from_values(objects[examples])
    # A dictionary says that the column is a category, which is certain only of text without digits.
    if is_text(values.type) and not has_bytes(pa.chunked_array([values]), b"0123456789"):
        merged = values.dictionary_encode("encode")
        return pa.DictionaryArray.from_arrays(merged.indices.to_numpy()[codes], merged.dictionary, safe=False)
    return values.take(codes)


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
        if is_text(kind.value_type) or is_number(kind.value_type):
            return cells
        parts = [pa.DictionaryArray.from_arrays(p.indices, whole(normalised(p.dictionary))) for p in cells.chunks]
        return pa.chunked_array(parts) if parts else pa.chunked_array([], pa.string())
    if pa.types.is_decimal(kind):  # by way of text, since the direct cast can be off in the last bit
        return cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_duration(kind):
        return pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), _PER_SECOND[kind.unit])
    if pa.types.is_string_view(kind) or pa.types.is_null(kind):
        return cells.cast(pa.large_string())
    return pa.chunked_array([pa.array(map(text_of, cells.to_pylist()), pa.string())])
