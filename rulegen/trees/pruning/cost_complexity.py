"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone)."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE, Ints, Records, int64
from rulegen.trees.pruning.heldout import held_out_losses
from rulegen.trees.pruning.sums import Pruned, Working, over_children
from rulegen.trees.tree import Tree

_ROUNDING = 1e-13  # a saving below this share of a node's cost is none

# Tests that go together, as an entry of a skew heap. It has the number of the topmost of them.
_GROUP = np.dtype([("saving", np.float64), ("leaves", np.int64), ("left", np.int64), ("right", np.int64)])
_EMPTY = -1


class Trial(NamedTuple):
    """Held-out losses for each tree of a sequence, their squares, and the weight of the rows."""

    losses: Floats
    squares: Floats
    weight: float


class AlphaSequence:
    """The nested trees that are optimal as the cost of a leaf rises. Tree k is so from `alphas[k]` to the next."""

    def __init__(self, tree: Tree, by_impurity: bool = False) -> None:
        self.tree = tree
        by_gini = by_impurity and not tree.is_regression  # in regression the impurity is the error
        costs = tree.weights * (1 - np.square(tree.estimates).sum(axis=1)) if by_gini else tree.errors
        self._costs = costs / tree.weights[0]
        self._savings = self._costs - over_children(tree, self._costs)
        self._savings[self._savings <= _ROUNDING * self._costs] = 0.0
        self._added_leaves = np.where(tree.is_leaf, 0, tree.nodes.records["n_children"] + tree.n_empty - 1)
        groups, links = np.full(tree.n_nodes, _EMPTY, _GROUP), np.zeros(tree.n_nodes)
        groups["saving"], groups["leaves"] = self._savings, self._added_leaves
        _weakest_links(tree.nodes.records, groups, links)
        rising = np.unique(np.append(links, 0.0))
        self.alphas: Floats = rising[np.append(True, rising[1:] > rising[:-1] * (1 + TIE))]
        self._stage = self.alphas.searchsorted(links, "right") - 1  # the first tree that lacks each node's test

    @cached_property
    def leaves(self) -> Ints:
        return 1 + self._over_tests(self._added_leaves).astype(np.int64)

    def stage_at(self, alpha: Any) -> Any:
        return self.alphas.searchsorted(alpha * (1 + TIE), "right") - 1

    def trial(self, rows: Dataset, by_gini: bool, alphas: Floats | None = None) -> Trial:
        """Scores each tree, or those that are optimal at the given alphas."""
        stages = slice(None) if alphas is None else self.stage_at(alphas)
        losses, squares = (
            (each.as_leaf[0] - self._over_tests(each.savings(self.tree)))[stages]
            for each in held_out_losses(self.tree, rows, by_gini)
        )
        return Trial(losses, squares, rows.n_rows if rows.weights is None else float(rows.weights.sum()))

    def typical_alphas(self) -> Floats:
        """The geometric middle of each tree's range."""
        return np.append(np.sqrt(self.alphas[:-1]) * np.sqrt(self.alphas[1:]), np.inf)

    def at(self, alpha: float) -> Pruned:
        return self._pruned(int(self.stage_at(alpha)), {})

    def chosen(self, trials: Iterable[Trial], within_error: bool) -> Pruned:
        losses, squares, weight = (np.sum(part, axis=0) for part in zip(*trials, strict=True))
        means = np.maximum(losses / weight, 0.0)
        errors = np.sqrt(np.maximum(squares / weight - means**2, 0.0) / weight)
        return self._pruned(choose(means, errors, within_error), {"held-out loss": means, "standard error": errors})

    def _pruned(self, stage: int, scores: dict[str, Floats]) -> Pruned:
        costs = np.maximum(self._costs[0] - self._over_tests(self._savings), 0.0)
        columns = {"alpha": self.alphas, "leaves": self.leaves, "training cost": costs, **scores}
        working = Working("Cost-complexity pruning", self.tree, {**columns, "chosen": np.arange(len(costs)) == stage})
        return Pruned(self.tree.pruned(self._stage <= stage), (working,))

    def _over_tests(self, amounts: NDArray[Any]) -> Floats:
        """For each tree, the sum over the tests that it has."""
        by_stage = np.bincount(self._stage, amounts, len(self.alphas))
        return np.append(by_stage[:0:-1].cumsum()[::-1], 0.0)


def choose(losses: Floats, errors: Floats, within_error: bool) -> int:
    """The last, so smallest, tree that is as good as the best, or within the standard error of that."""
    best = np.flatnonzero(losses <= losses.min() + TIE * losses.max())[-1]
    return int(np.flatnonzero(losses <= losses[best] + within_error * errors[best] + TIE * losses.max())[-1])


@kernel
def _weakest_links(records: Records, groups: Records, links: Floats) -> None:
    """The alpha at which each node loses its test, found in one pass instead of one for each alpha.

    Each subtree keeps a heap of the groups of tests that go together. A node's test takes with it every group under
    it that would outlast it, and the saving per leaf of them all is the node's alpha. Its group then tops the heap.
    """
    for node in range(len(records) - 1, -1, -1):
        if records[node].column < 0:
            continue
        group, top = groups[node], int64(_EMPTY)
        for child in range(records[node].child, records[node].child + records[node].n_children):
            if records[child].column >= 0:
                top = _merged(groups, links, top, child)
        while top != _EMPTY and links[top] >= group.saving / group.leaves:
            group.saving += groups[top].saving
            group.leaves += groups[top].leaves
            top = _merged(groups, links, groups[top].left, groups[top].right)
        links[node], group.left = group.saving / group.leaves, top
    for node in range(1, len(records)):
        links[node] = min(links[node], links[records[node].parent])


@step
def _merged(groups: Records, links: Floats, first: int, second: int) -> int:
    """The top of the union of two heaps."""
    top = last = _EMPTY
    while first != _EMPTY or second != _EMPTY:
        if first == _EMPTY or (second != _EMPTY and links[second] > links[first]):
            first, second = second, first
        if last == _EMPTY:
            top = first
        else:
            groups[last].left = first
        if second == _EMPTY:
            break
        last, first = first, groups[first].right
        groups[last].right = groups[last].left
    return top
