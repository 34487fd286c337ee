"""Grows an unpruned textbook tree: prepares the columns, runs the grower, and puts its tests in the user's units."""

import dataclasses

import numpy as np
import pandas as pd

from rulegen.tables.columns import Column, Dataset
from rulegen.trees.encoding import MOST_BINS, Bins, Encoding, Floats, Levels, encode, midpoints
from rulegen.trees.features import Feature
from rulegen.trees.grower import layout
from rulegen.trees.grower.grow import grow
from rulegen.trees.grower.layout import Classic, Ints, Records, Settings
from rulegen.trees.options import TreeOptions
from rulegen.trees.tree import Tree

_CRITERIA = {"gini": layout.GINI, "gain": layout.GAIN, "gain_ratio": layout.GAIN_RATIO, None: layout.VARIANCE}
_MISSING = {"side": layout.SIDE, "fill": layout.FILL, "similar": layout.SIMILAR}
_NO_LIMIT = 2**31


def grow_tree(dataset: Dataset, options: TreeOptions, log: Records | None = None) -> Tree:
    """The options are settled ones. A `log` of SPLIT records is filled with the candidate tests."""
    columns = [column if column.is_ordered else _in_order_seen(column) for column in dataset.features]
    max_bins = options.max_bins + 1 if options.max_bins else None
    encoding = encode(columns, max_bins, MOST_BINS if options.subsets else _NO_LIMIT)
    is_multivariate = options.algorithm == "multivariate"
    nodes = grow(
        encoding,
        dataset.target.data,
        len(dataset.target.levels),
        _settings(options),
        weights=dataset.weights,
        classic=_classic(encoding, options, log),
    )
    for records in (nodes.records, log):
        if records is not None:
            _set_thresholds(records, encoding, bool(options.breakpoints))
    features = tuple(_feature(*pair, is_multivariate) for pair in zip(columns, encoding.scales, strict=True))
    class_order = np.zeros(0, np.int64) if dataset.is_regression else _order_seen(dataset.target)
    return Tree(nodes, features, dataset.target.take(np.zeros(0, int)), class_order, options.missing != "side")


def _order_seen(column: Column) -> Ints:
    """The levels that occur, by their first row. Ties between tests and between classes go by this order."""
    for data in (column.data[:4096], column.data):
        seen = pd.unique(data[data >= 0])
        if len(seen) == len(column.levels):
            break
    return seen.astype(np.int64)


def _in_order_seen(column: Column) -> Column:
    order = _order_seen(column)
    if np.array_equal(order, np.arange(len(column.levels))):
        return column
    position = np.full(len(column.levels) + 1, -1, column.data.dtype)
    position[order] = np.arange(len(order))
    return dataclasses.replace(column, data=position[column.data], levels=tuple(column.levels[old] for old in order))


def _settings(options: TreeOptions) -> Settings:
    binary = layout.SUBSET if options.subsets else layout.EQUAL
    return Settings(
        criterion=_CRITERIA[options.criterion],
        categories={"cart": binary, "multivariate": layout.PAIR}.get(str(options.algorithm), layout.MULTIWAY),
        missing=_MISSING.get(str(options.missing), layout.FRACTIONAL),
        max_depth=layout.NO_LIMIT if options.max_depth is None else min(options.max_depth, layout.NO_LIMIT),
        min_split=options.min_split,
        min_leaf=options.min_leaf,
        min_impurity=options.min_impurity,
        min_gain=options.min_gain,
        gain_filter=bool(options.gain_filter),
    )


def _classic(encoding: Encoding, options: TreeOptions, log: Records | None) -> Classic:
    needs_values = options.breakpoints or options.missing in ("fill", "similar")
    values = [
        np.append(np.nan, scale.lows) if needs_values and isinstance(scale, Bins) else np.zeros(0)
        for scale in encoding.scales
    ]
    offsets = np.cumsum([0, *map(len, values)], dtype=np.int64)
    entries = np.zeros(0, layout.SPLIT) if log is None else log
    return Classic(np.concatenate([np.zeros(0), *values]), offsets, options.breakpoints or 0, entries)


def _set_thresholds(tests: Records, encoding: Encoding, has_breakpoints: bool) -> None:
    numeric = np.flatnonzero((tests["column"] >= 0) & (tests["kind"] == layout.THRESHOLD))
    tests["threshold"][numeric] = np.where(
        tests["above"][numeric] == layout.MISSING, np.inf, tests["threshold"][numeric]
    )
    numeric = numeric[tests["above"][numeric] != layout.MISSING]
    columns = tests["column"][numeric]
    for column in np.unique(columns):
        scale, chosen = encoding.scales[column], numeric[columns == column]
        assert isinstance(scale, Bins)
        below, above = scale.highs[tests["cut"][chosen] - 1], scale.lows[tests["above"][chosen] - 1]
        points = tests["threshold"][chosen] if has_breakpoints else midpoints(below, above)
        tests["threshold"][chosen] = _tidied(points, below, above)


def _tidied(points: Floats, below: Floats, above: Floats) -> Floats:
    """Drops rounding noise, as in 0.38149999999999995, where the threshold still separates its neighbours."""
    short = np.array([float(f"{point:.14g}") for point in points.tolist()])
    return np.where((below <= short) & (short < above), short, points)


def _feature(column: Column, scale: Bins | Levels, by_interval: bool) -> Feature:
    if isinstance(scale, Bins):
        cuts = _tidied(scale.cuts, scale.highs[:-1], scale.lows[1:]) if by_interval else None
        return Feature(column.input, cuts=cuts)
    groups: list[list[str | int | bool]] = [[] for _ in range(scale.n_codes - 1)]
    for level, code in zip(column.levels, scale.code_of.tolist(), strict=True):
        groups[code - 1].append(level)
    return Feature(column.input, tuple(map(tuple, groups)))
