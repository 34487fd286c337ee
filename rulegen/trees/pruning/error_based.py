"""C4.5's error-based pruning, with grafting."""

import math

import numpy as np

from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Ints
from rulegen.trees.pruning.sums import Pruned, Working
from rulegen.trees.tree import Tree
from rulegen.trees.walking import Arrivals, Walker

# C4.5's table of normal deviates by confidence level, and the errors by which it favours a smaller tree.
_LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
_MARGIN = 0.1

Held = list[tuple[Ints, Floats]]  # rows and their weights


class UpperLimit:
    """C4.5's approximation of the upper confidence limit on an error rate."""

    def __init__(self, confidence: float) -> None:
        self._confidence = confidence
        self._z = float(np.interp(confidence, _LEVELS, _DEVIATES))

    def __call__(self, errors: float, rows: float) -> float:
        if errors < 1:
            none = 1 - math.pow(self._confidence, 1 / rows)
            return none + errors * (self(1, rows) - none) if errors else none
        if errors + 0.5 >= rows:
            return (errors + 0.67 * (rows - errors)) / rows
        count, z = errors + 0.5, self._z
        return (count + z * z / 2 + z * math.sqrt(count * (1 - count / rows) + z * z / 4)) / (rows + z * z)


def error_based(tree: Tree, training: Dataset, confidence: float = 0.25, graft: bool = True) -> Pruned:
    pruner = _Pruner(tree, training, UpperLimit(confidence), graft)
    waiting = np.flatnonzero(~tree.is_leaf).tolist()
    while waiting:
        waiting += pruner.judge(waiting.pop())
    names = ("node", "rows", "as a leaf", "as a subtree", "largest branch", "verdict")
    columns = {name: np.array([entry[at] for entry in pruner.log]) for at, name in enumerate(names)}
    working = Working(f"Error-based pruning at confidence {confidence:g}: predicted errors", tree, columns)
    return Pruned(tree.rebuilt(pruner.nodes, pruner.nodes.records["column"] < 0), (working,))


class _Pruner:
    """Prunes a copy of the nodes.

    The leaves hold their rows. A node's largest branch has its own rows already, so it is priced by sending only the
    other branches' rows through it, which keeps the cost near that of growing the tree.
    """

    def __init__(self, tree: Tree, training: Dataset, limit: UpperLimit, graft: bool) -> None:
        self.nodes = tree.nodes.mapped(np.copy)
        self.log: list[tuple[int, float, float, float, float, str]] = []
        self._limit, self._graft, self._classes = limit, graft, training.target.data
        self._children, self._parents = list(tree.children), tree.parents.tolist()
        self._weights = self.nodes.records["weight"]
        self._charges = list(map(self._charge, tree.errors.tolist(), tree.weights.tolist()))  # of each subtree
        self._held: dict[int, Held] = {}
        if graft:
            self._walker = Walker(self.nodes, tree.read(training.table))
            self._hold(self._walker.walk(weights=training.weights))

    def judge(self, node: int) -> list[int]:
        """Prunes, grafts or keeps a node whose children are done. Returns the nodes to judge again, parents first."""
        children, weight = self._children[node], float(self._weights[node])
        as_leaf = self._charge_of(self.nodes.values[node].tolist())
        as_tree = sum(self._charges[children.start : children.stop])
        largest = children[self._weights[children.start : children.stop].round(9).argmax()]
        as_branch = as_leaf if self._graft else math.inf
        if self._graft and self._children[largest]:
            others = [held for child in children if child != largest for held in self._held_under(child)]
            moved = self._walker.walk(largest, *_joined(others))
            added = self._counts(moved)
            as_branch = self._charges[largest] + sum(map(self._rise, added, added.values()))
        is_leaf = as_leaf <= min(as_tree, as_branch) + _MARGIN
        verdict = "prune" if is_leaf else "graft" if as_branch <= as_tree + _MARGIN else "keep"
        self.log.append((node, weight, as_leaf, as_tree, as_branch, verdict))
        if verdict == "graft":
            self._hold(moved)
            return self._raise(largest, node, added)
        self._charges[node] = as_leaf if is_leaf else as_tree
        if is_leaf:
            self._held[node] = self._held_under(node)
            self._children[node], self.nodes.records["column"][node] = range(0), -1
        return []

    def _charge(self, errors: float, rows: float) -> float:
        return rows * self._limit(errors, rows) if rows > 0 else 0.0

    def _charge_of(self, counts: list[float]) -> float:
        rows = sum(counts)
        return self._charge(rows - max(counts), rows)

    def _rise(self, leaf: int, added: Floats) -> float:
        if self._children[leaf]:
            return math.inf  # a multivariate test has no branch for these rows
        return self._charge_of((self.nodes.values[leaf] + added).tolist()) - self._charges[leaf]

    def _counts(self, arrivals: Arrivals) -> dict[int, Floats]:
        """The class weights that arrive at each leaf."""
        leaves, n_classes = np.unique(arrivals.node), self.nodes.values.shape[1]
        cells = leaves.searchsorted(arrivals.node) * n_classes + self._classes[arrivals.row]
        counts = np.bincount(cells, arrivals.share, len(leaves) * n_classes).reshape(-1, n_classes)
        return dict(zip(leaves.tolist(), counts, strict=True))

    def _hold(self, arrivals: Arrivals) -> None:
        order = np.argsort(arrivals.node, kind="stable")
        rows, weights = arrivals.row[order], arrivals.share[order]
        leaves, starts, counts = np.unique(arrivals.node[order], return_index=True, return_counts=True)
        for leaf, start, stop in zip(leaves.tolist(), starts.tolist(), (starts + counts).tolist(), strict=True):
            self._held.setdefault(leaf, []).append((rows[start:stop], weights[start:stop]))

    def _held_under(self, node: int) -> Held:
        found, stack = [], [node]
        while stack:
            top = stack.pop()
            stack += self._children[top]
            found += self._held.get(top, [])
        return found

    def _raise(self, child: int, node: int, added: dict[int, Floats]) -> list[int]:
        """Puts the child's test in the node's place, and recounts the nodes under it that gain rows."""
        records, values = self.nodes.records, self.nodes.values
        weight = self._weights[node]
        records[node], self.nodes.members[node] = records[child], self.nodes.members[child]
        self._weights[node], self._children[node] = weight, self._children[child]
        for grandchild in self._children[node]:
            self._parents[grandchild] = node
        changed = {node}
        for leaf, counts in added.items():
            self._charges[leaf] += self._rise(leaf, counts)
            step, total = leaf, counts.sum()
            while step != node:
                values[step] += counts
                self._weights[step] += total
                step = self._parents[step]
                changed.add(step)
        return sorted(changed)


def _joined(held: Held) -> tuple[Ints, Floats]:
    """The shares of one row become one again, or they would be divided ever further."""
    if not held:
        return np.zeros(0, np.int64), np.zeros(0)
    rows, weights = (np.concatenate(part) for part in zip(*held, strict=True))
    if weights.min() == weights.max() == 1:
        return rows, weights
    distinct = np.unique(rows)
    return distinct, np.bincount(distinct.searchsorted(rows), weights).astype(np.float64, copy=False)
