"""The split criteria as plain functions of sequences, for study. Logarithms are to base 2.

`values` are a column's cells, one part for each distinct value. For a binary test pass its outcomes, such as
`density <= 0.3815`, or give `threshold`, which keeps a missing number missing. None, NaN and blank text are missing.
"""

from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rulegen.errors import RulegenError
from rulegen.evaluation.statistics import Floats

Cells = Iterable[Any]


def entropy(
    cells: Cells | None = None,
    /,
    *,
    labels: Cells | None = None,
    counts: ArrayLike | Mapping[Any, float] | None = None,
    weights: ArrayLike | None = None,
) -> float:
    """From the class of each row, `entropy(table["play"])`, or from the classes' sizes, `entropy(counts=[9, 5])`."""
    return float(_entropy(_class_sizes(cells, labels, counts, weights)))


def gini(
    cells: Cells | None = None,
    /,
    *,
    labels: Cells | None = None,
    counts: ArrayLike | Mapping[Any, float] | None = None,
    weights: ArrayLike | None = None,
) -> float:
    """Takes classes or counts, as `entropy` does."""
    return float(_gini(_class_sizes(cells, labels, counts, weights)))


def conditional_entropy(
    values: Cells, labels: Cells, threshold: float | None = None, *, weights: ArrayLike | None = None
) -> float:
    """The mean entropy of the parts, over the rows whose value is known."""
    return _mean(_entropy, _counts(_parts(values, threshold), labels, weights)[1:])


def gini_index(
    values: Cells, labels: Cells, threshold: float | None = None, *, weights: ArrayLike | None = None
) -> float:
    """The mean Gini of the parts, over the rows whose value is known."""
    return _mean(_gini, _counts(_parts(values, threshold), labels, weights)[1:])


def gain(values: Cells, labels: Cells, threshold: float | None = None, *, weights: ArrayLike | None = None) -> float:
    """The fall in entropy among the rows whose value is known, times their share of the weight."""
    return _gain(_counts(_parts(values, threshold), labels, weights))


def split_information(values: Cells, threshold: float | None = None, *, weights: ArrayLike | None = None) -> float:
    """The entropy of the parts' sizes. The rows whose value is missing are one more part."""
    return entropy(labels=_parts(values, threshold), weights=weights)


def gain_ratio(
    values: Cells, labels: Cells, threshold: float | None = None, *, weights: ArrayLike | None = None
) -> float:
    """The gain over the split information, or 0 if there is only one part."""
    counts = _counts(_parts(values, threshold), labels, weights)
    information = float(_entropy(counts.sum(axis=1)))
    return _gain(counts) / information if information else 0.0


def dependency(columns: Any, labels: Cells, *, weights: ArrayLike | None = None) -> float:
    """The share of rows in blocks of a single class. A block is the rows that agree on a column, or on a frame's."""
    counts = _counts(_blocks(columns), labels, weights)
    return float(counts[np.count_nonzero(counts, axis=1) == 1].sum() / counts.sum())


def dispersion(columns: Any, labels: Cells, *, weights: ArrayLike | None = None) -> float:
    """The mean Gini of the blocks."""
    return _mean(_gini, _counts(_blocks(columns), labels, weights))


def gini_coefficient(incomes: ArrayLike) -> float:
    """The economists' measure of inequality, which trees do not use."""
    rising = np.sort(_amounts(incomes, "incomes"))
    return float((2 * np.arange(len(rising)) + 1 - len(rising)) @ rising / (len(rising) * rising.sum()))


def _class_sizes(cells: Any, labels: Any, counts: Any, weights: ArrayLike | None) -> Floats:
    if sum(given is not None for given in (cells, labels, counts)) != 1 or not (counts is None or weights is None):
        raise RulegenError("give either each row's class, with any `weights`, or `counts`")
    if counts is not None:
        return _amounts(list(counts.values()) if isinstance(counts, Mapping) else counts, "counts")
    rows = _cells(labels if cells is None else cells)
    if labels is None and (isinstance(cells, Mapping) or _could_be_counts(rows)):
        advice = "write `counts=` for the size or share of each class, or `labels=` for the class of each row"
        raise RulegenError("these could be the sizes of the classes, or the classes themselves", help=advice)
    return np.asarray(_counts(None, rows, weights).sum(axis=0))


def _could_be_counts(cells: "pd.Series[Any]") -> bool:
    """Numbered classes are whole, and as a rule below the number of rows. [9, 5] and [0.5, 0.5] are not like that."""
    numbers = cells.infer_objects()
    if numbers.dtype.kind not in "iuf" or not (numbers >= 0).all():
        return False
    return bool(numbers.max() >= max(2, len(numbers)) or (numbers % 1).any())


def _cells(values: Cells) -> "pd.Series[Any]":
    if isinstance(values, str) or getattr(values, "ndim", 1) != 1 or not isinstance(values, Iterable):
        advice = 'pass a list, or a column such as `table["colour"]`'
        raise RulegenError("expected the cells of one column", help=advice)
    return pd.Series(list(values), dtype=object)


def _parts(values: Cells, threshold: float | None = None) -> NDArray[np.intp]:
    """Each row's part, counting from 1, and 0 for missing."""
    cells = _cells(values).replace(r"^\s*$", None, regex=True)
    if threshold is None:
        return pd.factorize(cells)[0] + 1
    if not isinstance(threshold, Real):
        raise RulegenError(f"the threshold must be a number, not {threshold!r}")
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if (strays := cells[numbers.isna() & cells.notna()]).size:
        raise RulegenError(f"a threshold needs numbers, and {strays.iloc[0]!r} is not one")
    return np.where(numbers.isna(), 0, 1 + (numbers > threshold))


def _blocks(columns: Any) -> NDArray[np.intp]:
    if isinstance(columns, str) or (frame := pd.DataFrame(columns)).columns.empty:
        raise RulegenError("expected the cells of some columns", help='pass `table[["colour", "size"]]` or the like')
    parts = np.column_stack([_parts(cells) for _, cells in frame.items()])
    return np.unique(parts, axis=0, return_inverse=True)[1].ravel()


def _counts(parts: NDArray[np.intp] | None, labels: Cells, weights: ArrayLike | None) -> Floats:
    """The weight of each class (columns) in each part (rows)."""
    classes = _parts(labels) - 1
    if not len(classes) or classes.min() < 0:
        raise RulegenError(f"row {classes.argmin() + 1} has no class" if len(classes) else "there are no rows")
    parts = np.zeros_like(classes) if parts is None else parts
    amounts = np.ones(len(classes)) if weights is None else _amounts(weights, "weights")
    for name, given in (("values", parts), ("weights", amounts)):
        if len(given) != len(classes):
            raise RulegenError(f"there are {len(given):,} {name} for {len(classes):,} labels")
    counts = np.zeros((parts.max() + 1, classes.max() + 1))
    np.add.at(counts, (parts, classes), amounts)
    return counts


def _amounts(given: ArrayLike, name: str) -> Floats:
    amounts = np.asarray(pd.to_numeric(np.ravel(np.asarray(given, object)), errors="coerce"), np.float64)
    if not (np.isfinite(amounts).all() and (amounts >= 0).all() and amounts.any()):
        raise RulegenError(f"{name} must be numbers, none negative and not all zero")
    return amounts


def _shares(counts: Floats) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, 1))


def _entropy(counts: Floats) -> Floats:
    shares = _shares(counts)
    return np.asarray((shares * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=-1))


def _gini(counts: Floats) -> Floats:
    return np.asarray(1 - np.square(_shares(counts)).sum(axis=-1))


def _mean(impurity: Callable[[Floats], Floats], counts: Floats) -> float:
    return float(_shares(counts.sum(axis=1)) @ impurity(counts))


def _gain(counts: Floats) -> float:
    known = counts[1:]
    return max(0.0, float(known.sum() / counts.sum() * (_entropy(known.sum(axis=0)) - _mean(_entropy, known))))
