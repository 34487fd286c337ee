"""Tables that are already in memory: frames, arrays, mappings and lists of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rulegen.errors import RulegenError
from rulegen.tables.arrays import whole
from rulegen.tables.sheets import Reader, Sheet
from rulegen.tables.values import from_objects, from_values, normalised

_WHAT_A_TABLE_IS = "give a path, a DataFrame, a 2-D array, a mapping from column name to values, or a list of rows"


class Frame(Reader):
    """Converts a column only when it is asked for."""

    def __init__(self, names: Sequence[Any], n_rows: int, column: Callable[[int], Any], file: str = "") -> None:
        super().__init__(file, list(map(str, names)))
        self._n_rows = n_rows
        self._column = column

    def batches(self, wanted: Sequence[int]) -> Iterator[Sheet]:
        yield Sheet({at: self._cells(at) for at in wanted}, range(1, self._n_rows + 1))

    def _cells(self, at: int) -> pa.ChunkedArray:
        try:
            return normalised(_to_arrow(self._column(at)))
        except (pa.ArrowException, UnicodeError) as error:
            raise self.error(f"cannot read column `{self.names[at]}`: {error}") from None


def open_frame(source: Any, file: str = "") -> Frame:
    if isinstance(source, pa.Table | pa.RecordBatch):
        return Frame(source.column_names, source.num_rows, source.column, file)
    if hasattr(source, "iloc"):
        return _from_pandas(source) if source.ndim == 2 else open_frame([source.to_dict()])
    if hasattr(source, "get_column"):  # Polars
        return Frame(source.columns, len(source), lambda at: source.to_series(at).to_arrow())
    if hasattr(source, "__arrow_c_stream__"):
        return open_frame(pa.table(source))
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if isinstance(source, list | tuple):
        return _from_rows(source, file)
    if hasattr(source, "__array__"):
        return _from_array(np.asanyarray(source))
    raise RulegenError(f"a `{type(source).__name__}` is not a table", help=_WHAT_A_TABLE_IS)


def _from_pandas(frame: Any) -> Frame:
    names = frame.columns.tolist()
    unique = frame.columns.is_unique  # a name is several times as quick as a position
    return Frame(names, len(frame), lambda at: frame[names[at]] if unique else frame.iloc[:, at])


def _from_mapping(columns: Mapping[Any, Any]) -> Frame:
    values = list(columns.values())
    lengths = {len(cells) if _is_sequence(cells) else None for cells in values}
    if lengths == {None}:
        return _from_rows([columns])
    if len(lengths) > 1:
        raise RulegenError("the columns differ in length", help="give each column one value for every row")
    return Frame(list(columns), sum(filter(None, lengths)), values.__getitem__)


def _from_rows(rows: Sequence[Any], file: str = "") -> Frame:
    if all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return Frame(names, len(rows), lambda at: [row.get(names[at]) for row in rows], file)
    if not all(_is_sequence(row) and len(row) == len(rows[0]) for row in rows):
        raise RulegenError("the rows must all be mappings, or all lists of one length", help=_WHAT_A_TABLE_IS)
    return Frame([f"x{at}" for at in range(len(rows[0]))], len(rows), lambda at: [row[at] for row in rows])


def _from_array(array: Any) -> Frame:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise RulegenError(f"an array must have 2 dimensions, not {array.ndim}", help=_WHAT_A_TABLE_IS)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    return Frame([f"x{at}" for at in range(array.shape[1])], len(array), lambda at: array[:, at])


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) == 1


def _to_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    """One column of any origin, without a copy where its memory allows."""
    if hasattr(values, "array"):  # a pandas Series or Index
        values = values.values if isinstance(values.dtype, np.dtype) else values.array
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "categories"):
        gaps = values.codes < 0
        levels = _to_arrow(values.categories)
        codes = pa.array(values.codes, mask=gaps if gaps.any() else None)
        return pa.DictionaryArray.from_arrays(codes, whole(normalised(levels)), safe=False)
    if getattr(values, "tz", None):
        return pa.array(np.asarray(values.tz_localize(None)))
    if hasattr(values, "__arrow_array__") and values.dtype.name.partition("[")[0] not in ("period", "interval"):
        return values.__arrow_array__()
    return values.to_arrow() if hasattr(values, "to_arrow") else from_values(list(values))


def _from_numpy(values: Any) -> pa.Array:
    kind = values.dtype.kind
    if kind in "fiub":
        return pa.array(values if values.dtype.isnative and values.dtype.itemsize <= 8 else values.astype(float))
    if kind in "Mm":
        unit = np.datetime_data(values.dtype)[0]
        return pa.array(values if unit in ("ms", "us", "ns") else values.astype(f"{kind}8[s]"))
    if np.ma.isMaskedArray(values):
        return from_values(values.tolist())
    return from_objects(values.astype(object, copy=False))
