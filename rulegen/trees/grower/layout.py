"""The records and arrays that the grower's kernels share."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.trees.encoding import Codes, Floats

Ints = NDArray[np.int64]
Records = NDArray[Any]
Record = Any

# Casts for kernels. An unsigned index needs no check for being negative, and a constant or a narrow integer that is
# passed as int64 does not get the callee compiled once more.
int64 = cast(Callable[[Any], int], np.int64)
uint32 = cast(Callable[[Any], int], np.uint32)

GINI, GAIN, GAIN_RATIO, VARIANCE = range(4)
# Kinds of test. The first three are binary, and rows that pass them go left.
THRESHOLD, EQUAL, SUBSET, MULTIWAY, PAIR = range(5)
# What becomes of a row that lacks the tested value: the better side, a share of each branch, or one filled-in branch.
SIDE, FRACTIONAL, FILL, SIMILAR = range(4)

MISSING = 0  # the code
TIE = 1e-9  # scores this close are equal
NO_LIMIT = 2**31 - 1

NODE = np.dtype(
    [
        ("column", np.int32),  # -1 in a leaf
        ("kind", np.int32),
        ("cut", np.int32),  # THRESHOLD: the highest code that goes left. EQUAL: the code. PAIR: the second column
        ("above", np.int32),  # THRESHOLD: the lowest code among the node's rows that goes right
        ("threshold", np.float64),  # THRESHOLD: in the column's units. The grower sets only equal-width ones
        ("missing_left", np.bool_),
        ("has_gaps", np.bool_),  # whether any of the node's rows lack the tested value
        ("child", np.int32),  # the first; the others follow it
        ("n_children", np.int32),
        ("parent", np.int32),
        ("depth", np.int32),
        ("code", np.int32),  # under a MULTIWAY or a PAIR, whose children are the codes that occur, rising
        ("second_code", np.int32),
        ("weight", np.float64),
        ("impurity", np.float64),
        ("start", np.int64),  # the node's slice of `Rows` while it waits to be split
        ("stop", np.int64),
    ],
    align=True,
)

# A candidate test at a node. `gain` is the fall in impurity, and `score` is what the columns compete by:
# the same, the gain ratio, or for a PAIR the dependency.
SPLIT = np.dtype(
    [(name, NODE[name]) for name in ("column", "kind", "cut", "above", "threshold", "missing_left", "has_gaps")]
    + [("node", np.int32), ("gain", np.float64), ("information", np.float64), ("score", np.float64)],
    align=True,
)

LINK = np.dtype([("following", np.int32), ("slot", np.uint32), ("weight", np.float64)])
PROGRESS = np.dtype([(name, np.int64) for name in ("n_nodes", "n_waiting", "random", "rows_needed")])


class Settings(NamedTuple):
    """How to grow. All counts of rows are sums of weights."""

    criterion: int = GINI
    categories: int = SUBSET  # the kind of test on a category
    missing: int = SIDE
    column_share: float = 1.0  # of the columns, drawn afresh at each node; more are drawn while none can split
    max_depth: int = NO_LIMIT
    min_split: float = 0.0
    min_leaf: float = 0.0
    min_impurity: float = 0.0
    min_gain: float = 0.0
    gain_filter: bool = False
    min_side: float = 0.0  # as `min_leaf`, for binary tests alone


class Nodes(NamedTuple):
    """A grown tree. Node 0 is the root, and children come after their parents."""

    records: Records  # of NODE
    values: Floats  # for each node the weight of each class, or the mean alone
    members: NDArray[np.uint64]  # for each binary test on a category, 256 bits: the codes that go left

    def mapped(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Nodes":
        return Nodes(change(self.records), change(self.values), change(self.members))


class Data(NamedTuple):
    codes: Codes
    by_row: Codes  # the same transposed, or empty. A scattered row is then one trip to memory, not one for each column
    n_codes: Ints
    ordered: NDArray[np.bool_]
    numbers: Floats  # the targets in regression


class Rows(NamedTuple):
    """The rows of the waiting nodes, slice after slice. The node in hand has the last slice, so it may lengthen it."""

    position: NDArray[np.uint32]  # in the table
    label: NDArray[np.uint32]
    weight: Floats


class Tally(NamedTuple):
    """What summing up a node's rows needs.

    The sums of some rows are the weights of the classes that the node has, or in regression the weighted deviation
    from the node's mean.
    """

    cells: Floats  # sums by code: scratch space that is all zeros between uses, and then the windows
    seen: NDArray[np.uint64]  # a bit for each code, and then one for each word of those
    slot: NDArray[np.uint32]  # for each row, its class among those of the node
    deviation: Floats  # for each row in regression, and otherwise empty
    slot_of: NDArray[np.uint32]  # for each class
    total: Floats  # the node's sums


class Windows(NamedTuple):
    """The columns whose cells last from node to node, those of fewest codes first."""

    columns: Ints
    starts: Ints  # in `Tally.cells`, and then the end of the last
    start_of: Ints  # the same for each column of the table; 0 if it has no window
    span: Ints  # the slice of `Rows` that the cells sum


class Chains(NamedTuple):
    """A node's rows linked by their code in one column, and the running sums of one side."""

    first: NDArray[np.int32]  # row of each code
    links: Records  # of LINK, for each row
    sums: Floats
    terms: Floats  # what each of those adds to the purity


class Histogram(NamedTuple):
    """The codes of one column that occur at one node, each with its sums and its weight."""

    codes: Ints
    sums: Floats
    weights: Floats
    chains: Chains  # which may stand in for the sums and weights of the known codes


class Scan(NamedTuple):
    """The binary candidates of one column, by position in its histogram."""

    known: Floats  # the sums of the rows that they divide
    left: Floats  # running sums
    purities: Floats
    left_weights: Floats
    thresholds: Floats  # equal-width ones


class Search(NamedTuple):
    columns: Ints  # in the order of trial
    best: Records  # of SPLIT, for each column
    members: NDArray[np.uint64]  # of each column's best test


class Branches(NamedTuple):
    of_row: NDArray[np.int32]  # -1 for a row that goes down all of them
    of_code: NDArray[np.int32]
    sizes: Ints
    ends: Ints
    shares: Floats
    spare: Rows


class Work(NamedTuple):
    rows: Rows
    tally: Tally
    histogram: Histogram
    scan: Scan
    search: Search
    branches: Branches
    windows: Windows
    waiting: Ints  # a stack of nodes
    progress: Records  # one PROGRESS


class Log(NamedTuple):
    """Every candidate test, as far as there is room."""

    tests: Records  # of SPLIT
    members: NDArray[np.uint64]
    length: Ints  # one number


class Classic(NamedTuple):
    """What only the textbook trees need. Given None, numba leaves their steps out, and compiles sooner."""

    values: Floats  # the value of code c of an ordered column is values[offsets[column] + c]
    offsets: Ints
    breakpoints: int  # 0 for midpoints
    log: Log


class Visit(NamedTuple):
    """The node in hand."""

    start: int
    stop: int
    sums: Floats
    width: int  # the number of sums
    weight: float
    tie: float


class Known(NamedTuple):
    """The positions in a column's histogram that its tests divide, with the weight and the purity of their rows."""

    start: int
    stop: int
    weight: float
    purity: float
