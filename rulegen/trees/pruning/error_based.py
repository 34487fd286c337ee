"""C4.5's error-based pruning, with grafting."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE, Ints, Record, Records, int64
from rulegen.trees.pruning import grafting
from rulegen.trees.pruning.grafting import END, Holding, OutOfRoom
from rulegen.trees.pruning.sums import Pruned, Working
from rulegen.trees.tree import Tree
from rulegen.trees.walking import Reading

# C4.5's table of normal deviates by confidence level, and the errors by which it favours a smaller tree.
_LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
_MARGIN = 0.1
_FIRST_ROOM = 4  # times what the tree itself takes; memory that is never written to costs nothing

_KEEP, _PRUNE, _GRAFT = range(3)
_VERDICTS = np.array(["keep", "prune", "graft"])
_FIGURES = {"rows": "rows", "as a leaf": "as_leaf", "as a subtree": "as_tree", "largest branch": "as_branch"}
_ENTRY = np.dtype([("node", np.int64), *((name, np.float64) for name in _FIGURES.values()), ("verdict", np.int64)])


class Confidence(NamedTuple):
    level: float
    deviate: float

    @classmethod
    def of(cls, level: float) -> "Confidence":
        return cls(float(level), float(np.interp(level, _LEVELS, _DEVIATES)))


class _Judging(NamedTuple):
    confidence: Confidence
    may_graft: bool
    classes: Ints  # of each row
    charges: Floats  # of each subtree
    is_done: NDArray[np.bool_]
    waiting: Ints  # a stack of nodes
    counts: Floats  # scratch space for one leaf


def error_based(tree: Tree, training: Dataset, confidence: float = 0.25, graft: bool = True) -> Pruned:
    if graft:  # the rows that are moved together then lie together in memory
        training = training.take(np.argsort(tree.stops(training.table), kind="stable"))
    reading, room = tree.read(training.table), _FIRST_ROOM
    while True:
        holding, log = grafting.holding_for(tree, training, room), np.empty(room * tree.n_nodes, _ENTRY)
        judging = _Judging(
            Confidence.of(confidence),
            may_graft=bool(graft),
            classes=training.target.data.astype(np.int64),
            charges=np.zeros(len(holding.links)),
            is_done=np.zeros(len(holding.links), np.bool_),
            waiting=np.zeros(len(holding.links), np.int64),
            counts=np.empty(len(tree.target.levels)),
        )
        try:
            log = log[: _prune(holding, reading, judging, log)].copy()
            break
        except OutOfRoom:
            room *= 4
    figures = {title: log[name] for title, name in _FIGURES.items()}
    columns = {"node": log["node"], **figures, "verdict": _VERDICTS[log["verdict"]]}
    working = Working(f"Error-based pruning at confidence {confidence:g}: predicted errors", tree, columns)
    nodes = grafting.nodes_of(holding)
    return Pruned(tree.rebuilt(nodes, nodes.records["column"] < 0), (working,))


@kernel
def _prune(holding: Holding, reading: Reading, judging: _Judging, log: Records) -> int:
    """Judges each node after its children, and again after a graft has added to its rows. Returns the log's length."""
    records, links, waiting = holding.nodes.records, holding.links, judging.waiting
    if judging.may_graft:
        grafting.send(holding, reading, int64(0), len(holding.moving))
    height, n_logged = 1, 0
    while height:
        node, before = waiting[height - 1], height
        child = links[node].first if records[node].column >= 0 else END
        while child != END:
            if not judging.is_done[child]:
                waiting[height] = child
                height += 1
            child = links[child].sibling
        if height > before:
            continue
        if records[node].column < 0:
            judging.charges[node] = _charge(holding.nodes.values[node], judging.confidence)
        else:
            if n_logged == len(log):
                raise OutOfRoom
            _judge(holding, reading, judging, node, log[n_logged])
            n_logged += 1
            if log[n_logged - 1].verdict == _GRAFT:
                continue
        judging.is_done[node] = True
        height -= 1
    return n_logged


@step
def _judge(holding: Holding, reading: Reading, judging: _Judging, node: int, entry: Record) -> None:
    """Prunes, grafts or keeps a node whose children are done."""
    records, values, links = holding.nodes.records, holding.nodes.values, holding.links
    entry.as_tree, largest = _sum_children(holding, judging.charges, node)
    entry.node, entry.rows, entry.as_leaf = node, records[node].weight, _charge(values[node], judging.confidence)
    entry.as_branch = entry.as_leaf if judging.may_graft else np.inf
    first_new, n_reached = holding.used[0].shares, 0
    if judging.may_graft and records[largest].column >= 0:
        n_reached = grafting.send(holding, reading, largest, grafting.gather(holding, node, largest))
        entry.as_branch = judging.charges[largest]
    for leaf in holding.reached[:n_reached]:
        for label in range(len(judging.counts)):
            judging.counts[label] = values[leaf, label]
        grafting.add_new_shares(holding, leaf, first_new, judging.classes, judging.counts)
        entry.as_branch += _charge(judging.counts, judging.confidence) - judging.charges[leaf]
        if records[leaf].column >= 0:  # a multivariate test has no branch for these rows
            entry.as_branch = np.inf
    is_leaf = entry.as_leaf <= min(entry.as_tree, entry.as_branch) + _MARGIN
    entry.verdict = _PRUNE if is_leaf else _GRAFT if entry.as_branch <= entry.as_tree + _MARGIN else _KEEP
    if entry.verdict == _GRAFT:
        grafting.raise_child(holding, node, largest)
        for leaf in holding.reached[:n_reached]:
            grafting.add_new_shares(holding, leaf, first_new, judging.classes, values[leaf])
            records[leaf].weight, above = values[leaf].sum(), int64(records[leaf].parent)
            judging.is_done[leaf] = False
            while judging.is_done[above]:
                judging.is_done[above], above = False, int64(records[above].parent)
        return
    for leaf in holding.reached[:n_reached]:
        links[leaf].held = grafting.add_new_shares(holding, leaf, first_new, judging.classes, judging.counts)
    holding.used[0].shares = first_new
    judging.charges[node] = entry.as_leaf if is_leaf else entry.as_tree
    if is_leaf:
        records[node].column = -1


@step
def _sum_children(holding: Holding, charges: Floats, node: int) -> tuple[float, int]:
    """Recounts a node from its children. Returns their total charge, and the heaviest; of equal ones the first."""
    records, values = holding.nodes.records, holding.nodes.values
    child = largest = holding.links[node].first
    charge = records[node].weight = 0.0
    for label in range(values.shape[1]):
        values[node, label] = 0.0
    while child != END:
        lead = records[child].weight - records[largest].weight
        if lead > TIE or (lead >= -TIE and records[child].code < records[largest].code):
            largest = child
        charge += charges[child]
        records[node].weight += records[child].weight
        for label in range(values.shape[1]):
            values[node, label] += values[child, label]
        child = holding.links[child].sibling
    return charge, largest


@step
def _charge(counts: Floats, confidence: Confidence) -> float:
    """The errors predicted for a leaf with these class weights."""
    rows = right = 0.0
    for count in counts:
        rows, right = rows + count, max(right, count)
    return rows * upper_limit(rows - right, rows, confidence) if rows > 0 else 0.0


@step
def upper_limit(errors: float, rows: float, confidence: Confidence) -> float:
    """C4.5's approximation of the upper confidence limit on an error rate."""
    least, z = max(errors, 1.0), confidence.deviate
    count = least + 0.5
    if count >= rows:
        limit = (least + 0.67 * (rows - least)) / rows
    else:
        limit = (count + z * z / 2 + z * math.sqrt(count * (1 - count / rows) + z * z / 4)) / (rows + z * z)
    if errors >= 1:
        return limit
    none = 1 - math.pow(confidence.level, 1 / rows)
    return none + errors * (limit - none)
