"""Grows an unpruned textbook tree: prepares the columns, runs the grower, and puts its tests in the user's units."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegen.errors import RulegenError
from rulegen.tables.columns import Column, Dataset
from rulegen.trees.candidates import MOST_CANDIDATES, Candidate, empty_log, read_log
from rulegen.trees.encoding import MOST_BINS, Bins, Encoding, Floats, Levels, encode, midpoints
from rulegen.trees.features import Feature
from rulegen.trees.gaps import check_fillable, filled_from_codes, imputed, with_columns
from rulegen.trees.grower import layout
from rulegen.trees.grower.grow import classic_for, grow
from rulegen.trees.grower.layout import Ints, Records, Settings
from rulegen.trees.options import TreeOptions
from rulegen.trees.tree import Tree

_CRITERIA = {"gini": layout.GINI, "gain": layout.GAIN, "gain_ratio": layout.GAIN_RATIO, None: layout.VARIANCE}
_MISSING = {"side": layout.SIDE, "fill": layout.FILL, "similar": layout.SIMILAR}
_LARGEST_TARGET = 1e70  # standard errors take the fourth power


@dataclass(frozen=True, eq=False)
class Grown:
    tree: Tree
    training: Dataset  # with the values that were filled in
    candidates: tuple[Candidate, ...]


def grow_unpruned(dataset: Dataset, options: TreeOptions, scores: bool = False) -> Grown:
    """The options are settled ones. With `scores`, the candidate tests are kept."""
    _check_range(dataset.target)
    if options.on_missing in ("fill", "similar", "impute"):
        check_fillable(dataset)
    dataset = imputed(dataset) if options.on_missing == "impute" else dataset
    columns = [column if column.is_ordered else _in_order_seen(column) for column in dataset.features]
    max_bins, max_levels = options.max_bins and options.max_bins + 1, MOST_BINS if options.subsets else layout.NO_LIMIT
    encoding = encode(columns, max_bins, max_levels, np.uint16)  # one width for most tables, as each is compiled anew
    by_interval, fills = options.algorithm == "multivariate", options.on_missing in ("fill", "similar")
    log = empty_log(MOST_CANDIDATES if scores else 0)
    nodes = grow(
        encoding,
        dataset.target.data,
        len(dataset.target.levels),
        _settings(options, _least_weight(dataset, options)),
        weights=dataset.weights,
        classic=classic_for(encoding, log, options.breakpoints or 0),
    )
    for tests in (nodes.records, log.tests[: log.length[0]]):
        _set_thresholds(tests, encoding, bool(options.breakpoints))
    features = tuple(_feature(*pair, by_interval) for pair in zip(columns, encoding.scales, strict=True))
    class_order = np.zeros(0, np.int64) if dataset.is_regression else _order_seen(dataset.target)
    tree = Tree(nodes, features, dataset.target.take(np.zeros(0, int)), class_order, options.on_missing != "side")
    if fills:
        dataset = with_columns(dataset, map(filled_from_codes, columns, encoding.codes))
    return Grown(tree, dataset, read_log(log, tree, options) if scores else ())


def _check_range(target: Column) -> None:
    largest = np.abs(target.data).max() if target.is_ordered else 0
    if largest and not 1 / _LARGEST_TARGET <= largest <= _LARGEST_TARGET:
        raise RulegenError(
            f"`{target.name}` reaches {largest:.3g}, which is past the limit for a tree", help="change its unit"
        )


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


def _least_weight(dataset: Dataset, options: TreeOptions) -> float:
    """The lightest row, where rows get divided. Telling smaller shares apart would make the tree grow exponentially."""
    if options.on_missing != "fractional" or not any(column.missing().any() for column in dataset.features):
        return 0.0
    return 1.0 if dataset.weights is None else float(dataset.weights.min())


def _settings(options: TreeOptions, least_weight: float) -> Settings:
    binary = layout.SUBSET if options.subsets else layout.EQUAL
    return Settings(
        criterion=_CRITERIA[options.criterion],
        categories={"cart": binary, "multivariate": layout.PAIR}.get(str(options.algorithm), layout.MULTIWAY),
        missing=_MISSING.get(str(options.on_missing), layout.FRACTIONAL),
        max_depth=layout.NO_LIMIT if options.max_depth is None else min(options.max_depth, layout.NO_LIMIT),
        min_split=max(options.min_split, least_weight),
        min_side=least_weight,
        min_leaf=options.min_leaf,
        min_impurity=options.min_impurity,
        min_gain=options.min_gain,
        gain_filter=bool(options.gain_filter),
    )


def _set_thresholds(tests: Records, encoding: Encoding, has_breakpoints: bool) -> None:
    numeric = np.flatnonzero((tests["column"] >= 0) & (tests["kind"] == layout.THRESHOLD))
    parts_off_gaps = tests["above"][numeric] == layout.MISSING
    tests["threshold"][numeric[parts_off_gaps]] = np.inf
    numeric = numeric[~parts_off_gaps]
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
