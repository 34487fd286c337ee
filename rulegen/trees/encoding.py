"""Columns as small integer codes, which is all that the grower sees.

Code 0 is missing in every column. The codes of a number or a date rise with its values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulegen.compiled import kernel
from rulegen.tables.columns import Column
from rulegen.threads import parallel_map

Floats = NDArray[np.float64]
Codes = NDArray[np.unsignedinteger[Any]]

MOST_BINS = 255  # the missing code included
_SAMPLE = 128  # rows for each bin that they place
_BLOCK = 4096  # rows transposed at a time, within the cache
_LANES = 256  # rows searched for together
_THREADED_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Bins:
    """Code c of a number or date holds the values seen from `lows[c - 1]` to `highs[c - 1]`."""

    lows: Floats
    highs: Floats

    @property
    def n_codes(self) -> int:
        return len(self.lows) + 1

    @property
    def cuts(self) -> Floats:
        """A known value has a code of at most c exactly when it is at most `cuts[c - 1]`."""
        return midpoints(self.highs[:-1], self.lows[1:])


@dataclass(frozen=True, eq=False)
class Levels:
    """The code of each level of a category. The rarest levels may share the code `other`, which is otherwise -1."""

    code_of: NDArray[np.intp]
    n_codes: int
    other: int = -1


@dataclass(frozen=True, eq=False)
class Encoding:
    codes: Codes  # one row per column
    n_codes: NDArray[np.int64]
    ordered: NDArray[np.bool_]
    scales: tuple[Bins | Levels, ...]

    @cached_property
    def by_row(self) -> Codes:
        """The codes with one row per row of the table."""
        out = np.empty(self.codes.shape[::-1], self.codes.dtype)
        for start in range(0, len(out), _BLOCK):
            out[start : start + _BLOCK] = self.codes[:, start : start + _BLOCK].T
        return out


def encode(
    columns: Sequence[Column],
    max_bins: int | None = MOST_BINS,
    max_levels: int | None = None,
    narrowest: type[np.unsignedinteger[Any]] = np.uint8,
) -> Encoding:
    """Gives each column at most `max_bins` codes, or with None one for each distinct value.

    `max_levels` sets another limit for categories. The codes have the narrowest type that holds them.
    """
    n_rows = len(columns[0].data) if columns else 0
    level_limit = max_levels or max_bins or np.iinfo(np.uint32).max
    highest = max([max_bins - 1 if max_bins else n_rows, *(min(level_limit - 1, len(c.levels)) for c in columns)])
    codes: Codes = np.empty((len(columns), n_rows), np.promote_types(np.min_scalar_type(highest), narrowest))
    size = _SAMPLE * max(max_bins or n_rows, MOST_BINS + 1)
    sample = np.sort(np.random.default_rng(0).integers(n_rows, size=size)) if n_rows > size else slice(None)

    def fill(position: int) -> Bins | Levels:
        column, out = columns[position], codes[position]
        if not column.is_ordered:
            return _encode_levels(column, level_limit, out)
        return _encode_binned(column.data, sample, max_bins - 1, out) if max_bins else _encode_exact(column.data, out)

    scales = tuple((parallel_map if n_rows >= _THREADED_ROWS else map)(fill, range(len(columns))))
    n_codes = np.array([scale.n_codes for scale in scales], np.int64)
    codes = codes.astype(np.promote_types(np.min_scalar_type(n_codes.max(initial=1) - 1), narrowest), copy=False)
    return Encoding(codes, n_codes, np.array([column.is_ordered for column in columns], np.bool_), scales)


def midpoints(below: Floats, above: Floats) -> Floats:
    """Thresholds with below <= threshold < above, also for huge values and for adjacent doubles."""
    middle = below / 2 + above / 2
    return np.where((below <= middle) & (middle < above), middle, below)


def _encode_levels(column: Column, limit: int, out: Codes) -> Levels:
    n_levels = len(column.levels)
    if n_levels < limit:
        np.add(column.data, 1, out=out, dtype=out.dtype, casting="unsafe")
        return Levels(np.arange(1, n_levels + 1), n_levels + 1)
    counts = np.bincount(column.data[column.data >= 0], minlength=n_levels)
    other = limit - 1
    code_of = np.full(n_levels, other)
    code_of[np.sort(np.argsort(-counts, kind="stable")[: other - 1])] = np.arange(1, other)
    out[:] = np.append(code_of, 0).astype(out.dtype)[column.data]
    return Levels(code_of, limit, other)


def _encode_exact(values: Floats, out: Codes) -> Bins:
    # Hashing first leaves only the distinct values to sort. Adding zero makes one value of 0.0 and -0.0.
    hashed = pa.array(values + 0.0).dictionary_encode()
    distinct = hashed.dictionary.to_numpy()
    is_missing = np.isnan(distinct)
    order = np.argsort(np.where(is_missing, np.inf, distinct))[: len(distinct) - is_missing.sum()]  # NaN slows a sort
    code_of = np.zeros(len(distinct), out.dtype)
    code_of[order] = np.arange(1, len(order) + 1)
    np.take(code_of, hashed.indices.to_numpy(), out=out, mode="clip")
    rising = distinct[order]
    return Bins(rising, rising)


def _encode_binned(values: Floats, sample: NDArray[np.int64] | slice, n_bins: int, out: Codes) -> Bins:
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False  # numba would compile once for views of a frame and once for other arrays
    seen = values[sample]
    bins = _place_bins(seen, n_bins)
    _assign(values, bins, out)
    if len(seen) < len(values) and bins.lows is bins.highs:  # the sample may have passed over rare values
        strays = values[(np.append(np.nan, bins.lows).take(out) != values) & (out > 0)]
        if len(strays):
            bins = _place_bins(np.append(seen, strays), n_bins)
            _assign(values, bins, out)
    return bins


def _place_bins(values: Floats, n_bins: int) -> Bins:
    """A bin for each distinct value if they fit, and otherwise bins of about equal frequency."""
    rising = np.sort(values)
    rising = rising[: rising.searchsorted(np.nan)]
    is_last = np.ones(len(rising), np.bool_)
    np.not_equal(rising[:-1], rising[1:], out=is_last[:-1])
    ends = is_last.nonzero()[0]
    distinct = rising[ends]
    if len(distinct) <= n_bins:
        return Bins(distinct, distinct)
    # A very common value fills one bin and no more, which leaves the rest to the other values.
    counts = ends + 1
    counts[1:] -= ends[:-1] + 1
    filled = np.minimum(counts, -(-len(rising) // n_bins)).cumsum()
    starts = np.zeros(len(distinct) + 1, np.bool_)
    starts[filled.searchsorted(np.arange(1, n_bins + 1) * filled[-1] / n_bins) + 1] = starts[0] = True
    return Bins(distinct[starts[:-1]], distinct[starts[1:]])


def _assign(values: Floats, bins: Bins, out: Codes) -> None:
    cuts = np.full(2 ** (bins.n_codes - 1).bit_length(), np.inf)
    cuts[: max(0, bins.n_codes - 2)] = bins.cuts
    _find_codes(values, cuts, out, np.empty(_LANES, np.uint64))


@kernel
def _find_codes(values: Floats, cuts: Floats, out: Codes, below: Codes) -> None:
    """A binary search among a power of two of cuts. Rows take each step together, so none waits for its last load."""
    for start in range(0, len(values), len(below)):
        block, half = values[start : start + len(below)], np.uint64(len(cuts) // 2)
        for row in range(len(block)):
            below[row] = 0
        while half:
            for row in range(len(block)):
                below[row] += half * np.uint64(cuts[below[row] + half - np.uint64(1)] < block[row])
            half >>= np.uint64(1)
        for row in range(len(block)):
            out[start + row] = (below[row] + np.uint64(1)) * np.uint64(block[row] == block[row])
