"""Growing a tree on codes, and finding rows' leaves in it. Both run outside the interpreter lock."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import RulegenError
from rulegen.trees.encoding import Bins, Codes, Encoding, Floats
from rulegen.trees.grower import layout
from rulegen.trees.grower.layout import (
    Branches,
    Chains,
    Classic,
    Data,
    Histogram,
    Nodes,
    Rows,
    Scan,
    Search,
    Settings,
    Tally,
    Windows,
    Work,
)
from rulegen.trees.grower.partition import find_leaves
from rulegen.trees.grower.steering import MODULUS, grow_nodes
from rulegen.trees.grower.windows import LARGE_NODE

# The most numbers in a histogram, in the nodes' class weights, or in the shares of rows with gaps: a gigabyte.
MOST_CELLS = 2**27
_FIRST_NODES = 512
_TYPES: list[Any] = [type(default) for default in Settings()]


def grow(
    encoding: Encoding,
    targets: NDArray[Any],
    n_classes: int,
    settings: Settings,
    *,
    weights: Floats | None = None,
    rows: NDArray[np.integer[Any]] | None = None,
    seed: int = 0,
    classic: Classic | None = None,
) -> Nodes:
    """Grows a tree on `rows`, by default all, of which there is at least one.

    `targets` and the positive `weights` have an entry for each row of the encoding. Targets are class positions, or
    numbers if `n_classes` is 0, and then the criterion is the variance whatever the settings say.
    """
    settings = Settings(*(kind(value) for kind, value in zip(_TYPES, settings, strict=True)))
    settings = settings._replace(column_share=min(max(settings.column_share, layout.TIE), 1.0))
    if not n_classes:
        settings = settings._replace(criterion=layout.VARIANCE)
    data, sample = data_for(encoding, targets, n_classes), rows_for(targets, n_classes, weights, rows)
    if len(sample.position) >= LARGE_NODE and settings.missing < layout.FILL:  # filling in changes the codes
        data = data._replace(by_row=encoding.by_row)
    # Removing rows from a histogram is exact only while all weights are whole.
    inherits = n_classes > 0 and weights is None and settings.missing == layout.SIDE
    work = _workspace(encoding, sample, n_classes, inherits, seed)
    nodes = Nodes(
        np.zeros(_FIRST_NODES, layout.NODE),
        np.zeros((_FIRST_NODES, n_classes or 1)),
        np.zeros((_FIRST_NODES, 4), np.uint64),
    )
    root, progress = nodes.records[0], work.progress[0]
    root["column"], root["parent"], root["stop"] = -1, -1, len(sample.position)
    while not grow_nodes(data, settings, work, nodes, classic):
        if progress["rows_needed"] > len(work.rows.position):
            work = work._replace(rows=Rows(*(_enlarged(array, 2 * progress["rows_needed"]) for array in work.rows)))
        else:
            nodes = nodes.mapped(lambda array: _enlarged(array, 2 * len(array)))
            work = work._replace(waiting=_enlarged(work.waiting, len(nodes.records)))
    return nodes.mapped(lambda array: array[: progress["n_nodes"]])


def route(nodes: Nodes, codes: Codes, rows: NDArray[np.integer[Any]] | None = None) -> NDArray[np.int32]:
    """The leaf of each of `rows`, by default all, in a binary tree that was grown with `missing=SIDE`."""
    chosen = np.arange(codes.shape[1], dtype=np.uint32) if rows is None else np.require(rows, np.uint32, ("C", "W"))
    leaves = np.empty(len(chosen), np.int32)
    find_leaves(nodes, codes, chosen, leaves)
    return leaves


def data_for(encoding: Encoding, targets: NDArray[Any], n_classes: int) -> Data:
    numbers = np.empty(0) if n_classes else np.require(targets, np.float64, ("C", "W"))
    return Data(encoding.codes, encoding.codes[:0], encoding.n_codes, encoding.ordered, numbers)


def rows_for(
    targets: NDArray[Any], n_classes: int, weights: Floats | None = None, rows: NDArray[np.integer[Any]] | None = None
) -> Rows:
    chosen = slice(None) if rows is None else rows
    index = np.arange(len(targets), dtype=np.uint32) if rows is None else rows.astype(np.uint32)
    labels = targets[chosen].astype(np.uint32) if n_classes else np.zeros(len(index), np.uint32)
    return Rows(index, labels, np.ones(len(index)) if weights is None else weights[chosen].astype(np.float64))


def classic_for(encoding: Encoding, log: layout.Log, breakpoints: int = 0) -> Classic:
    values = [np.append(0.0, scale.lows if isinstance(scale, Bins) else []) for scale in encoding.scales]
    offsets = np.cumsum([0, *map(len, values)], dtype=np.int64)
    return Classic(np.concatenate([[], *values]), offsets, breakpoints, log)


def _workspace(encoding: Encoding, rows: Rows, n_classes: int, inherits: bool, seed: int) -> Work:
    n_rows, n_columns, width = len(rows.position), len(encoding.n_codes), n_classes or 2
    most_codes = int(encoding.n_codes.max(initial=2))
    n_sums = most_codes * width
    if n_sums > MOST_CELLS:
        raise RulegenError(
            f"a column with {most_codes:,} distinct values is too much for exact splits with {width:,} classes",
            help="bin the numbers with `--max-bins 254`, or leave the column out with `--ignore`",
        )
    windows = _windows(encoding, n_rows if inherits else 0, width, n_sums)
    tally = Tally(
        cells=np.zeros(windows.starts[-1]),
        seen=np.zeros(most_codes // 64 + most_codes // 4096 + 2, np.uint64),
        slot=np.empty(n_rows, np.uint32),
        deviation=np.empty(0 if n_classes else n_rows),
        slot_of=np.empty(width, np.uint32),
        total=np.empty(width),
    )
    chains = Chains(np.empty(most_codes, np.int32), np.empty(n_rows, layout.LINK), np.empty(width), np.empty(width))
    histogram = Histogram(np.empty(most_codes, np.int64), np.empty((most_codes, width)), np.empty(most_codes), chains)
    scan = Scan(np.empty(width), np.zeros(width), np.empty(most_codes), np.empty(most_codes), np.zeros(most_codes))
    search = Search(
        np.arange(n_columns, dtype=np.int64), np.zeros(n_columns, layout.SPLIT), np.zeros((n_columns, 4), np.uint64)
    )
    most_branches = max(most_codes, n_rows)
    branches = Branches(
        of_row=np.empty(n_rows, np.int32),
        of_code=np.empty(most_codes, np.int32),
        sizes=np.empty(most_branches, np.int64),
        ends=np.empty(most_branches, np.int64),
        shares=np.empty(most_branches),
        spare=Rows(*map(np.empty_like, rows)),
    )
    # Cubing keeps the streams of neighbouring seeds from being multiples of each other.
    random = pow(int(seed) + 1_000_003, 3, MODULUS - 1) + 1
    progress = np.array([(1, 1, random, 0)], layout.PROGRESS)
    return Work(rows, tally, histogram, scan, search, branches, windows, np.zeros(_FIRST_NODES, np.int64), progress)


def _windows(encoding: Encoding, n_rows: int, n_classes: int, start: int) -> Windows:
    start_of, span = np.zeros_like(encoding.n_codes), np.zeros(2, np.int64)
    if n_rows < LARGE_NODE:
        return Windows(start_of[:0], np.array([start], np.int64), start_of, span)
    columns = np.argsort(encoding.n_codes, kind="stable")
    sizes = encoding.n_codes[columns] * n_classes
    sizes = sizes[(sizes <= 2 * n_rows) & (sizes.cumsum() <= MOST_CELLS)]  # which keeps them near the table's size
    starts = np.cumsum(np.append(start, sizes))
    start_of[columns[: len(sizes)]] = starts[:-1]
    return Windows(columns[: len(sizes)], starts, start_of, span)


def _enlarged(array: NDArray[Any], length: int) -> NDArray[Any]:
    if length * array.strides[0] > 8 * MOST_CELLS:
        raise RulegenError("the tree is growing too large", help="limit it with `--max-depth` or `--min-leaf`")
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
