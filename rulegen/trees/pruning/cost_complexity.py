"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone)."""

import heapq
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE, Ints
from rulegen.trees.pruning.heldout import held_out_losses
from rulegen.trees.pruning.sums import Pruned, Working, levels_of, over_children
from rulegen.trees.tree import Tree

_ROUNDING = 1e-13  # a saving below this share of a node's cost is none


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
        links = _weakest_links(tree, self._savings, self._added_leaves)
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


def _weakest_links(tree: Tree, savings: Floats, added_leaves: Ints) -> Floats:
    """The alpha at which each node loses its test, found in one pass instead of one for each alpha.

    Each subtree keeps a heap of the groups of tests that go together. A node's test takes with it every group under
    it that would outlast it, and the saving per leaf of them all is the node's alpha.
    """
    links, saved, added = np.zeros(tree.n_nodes), savings.tolist(), added_leaves.tolist()
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        heap: list[tuple[float, float, int]] = []
        for child in tree.children[node]:
            smaller = heaps.pop(child, [])
            if len(smaller) > len(heap):
                heap, smaller = smaller, heap
            for group in smaller:
                heapq.heappush(heap, group)
        saving, leaves = saved[node], added[node]
        while heap and -heap[0][0] >= saving / leaves:
            _, more_saving, more_leaves = heapq.heappop(heap)
            saving, leaves = saving + more_saving, leaves + more_leaves
        heapq.heappush(heap, (-saving / leaves, saving, leaves))
        links[node], heaps[node] = saving / leaves, heap
    for level in levels_of(tree)[1:]:
        links[level] = np.minimum(links[level], links[tree.parents[level]])
    return links
