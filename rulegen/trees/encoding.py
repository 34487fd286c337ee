"""Columns as small integer codes, which is all that the grower sees.

Code 0 is missing in every column. The codes of a number or a date rise with its values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulegen.compiled import kernel
from rulegen.tables.columns import Column
from rulegen.threads import parallel_map

Floats = NDArray[np.float64]
Codes = NDArray[np.unsignedinteger[Any]]

MOST_BINS = 255  # the missing code included
_SAMPLE = 32_768  # rows that place the bins: over a hundred for each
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


def encode(columns: Sequence[Column], max_bins: int | None = MOST_BINS, max_levels: int | None = None) -> Encoding:
    """Gives each column at most `max_bins` codes, or with None one for each distinct value.

    `max_levels` sets another limit for categories. The codes are bytes if they fit and there is a limit.
    """
    n_rows = len(columns[0].data) if columns else 0
    level_limit = max_levels or max_bins or np.iinfo(np.uint32).max
    most_levels = min(level_limit, 1 + max((len(column.levels) for column in columns), default=0))
    codes: Codes = np.empty((len(columns), n_rows), np.uint8 if max_bins and most_levels <= MOST_BINS else np.uint32)
    sample = np.sort(np.random.default_rng(0).integers(n_rows, size=_SAMPLE)) if n_rows > _SAMPLE else slice(None)

    def fill(position: int) -> Bins | Levels:
        column, out = columns[position], codes[position]
        if not column.is_ordered:
            return _encode_levels(column, level_limit, out)
        return _encode_binned(column.data, sample, max_bins - 1, out) if max_bins else _encode_exact(column.data, out)

    scales = tuple((parallel_map if n_rows >= _THREADED_ROWS else map)(fill, range(len(columns))))
    n_codes = np.array([scale.n_codes for scale in scales], np.int64)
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
    # Hashing first leaves only the distinct values to sort.
    positions, distinct = pd.factorize(values)
    order = np.argsort(distinct)
    code_of = np.zeros(len(distinct) + 1, out.dtype)  # position -1 is missing
    code_of[order] = np.arange(1, len(distinct) + 1)
    np.take(code_of, positions, out=out, mode="wrap")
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
    cuts = np.full(MOST_BINS, np.inf)
    cuts[: max(0, bins.n_codes - 2)] = bins.cuts
    _find_codes(values, cuts, out)


@kernel
def _find_codes(values: Floats, cuts: Floats, out: Codes) -> None:
    """A binary search among 255 cuts. Its length is fixed, so it unrolls and has no branch to mispredict."""
    for row in range(len(values)):
        value = values[row]
        below = 0
        for level in range(8):
            half = 128 >> level
            below += half * (cuts[below + half - 1] < value)
        out[row] = (below + 1) * (value == value)
