"""Pruning by rows that the tree was not grown on: reduced-error pruning, and pre-pruning by validation."""

from dataclasses import dataclass

import numpy as np

from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE, Ints
from rulegen.trees.pruning.sums import Pruned, cheapest_subtrees, over_children, verdicts
from rulegen.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Losses:
    """For each node, the loss of the rows that reach it if it were a leaf, and of those that end there anyway."""

    as_leaf: Floats
    unbranched: Floats

    def savings(self, tree: Tree) -> Floats:
        """What each test saves if its children are leaves."""
        return self.as_leaf - self.unbranched - over_children(tree, self.as_leaf)


def held_out_losses(tree: Tree, rows: Dataset, by_gini: bool = False) -> tuple[Losses, Losses]:
    """The losses and their squares: errors, squared errors in regression, or the Gini score.

    The rows' classes are numbered as the tree's, with any others after those. Each share of a row that a missing value
    has divided is charged where it arrives.
    """
    row, node, share = tree.arrivals(rows.table)
    weights, targets = share if rows.weights is None else share * rows.weights[row], rows.target.data[row]
    if by_gini:
        shares = np.pad(tree.estimates, ((0, 0), (0, 1)))
        squares = np.square(shares).sum(axis=1)

    def loss(at: Ints) -> Floats:
        if tree.is_regression:
            return np.asarray(np.square(tree.answers[at] - targets))
        if by_gini:
            return np.asarray(squares[at] + 1 - 2 * shares[at, np.minimum(targets, shares.shape[1] - 1)])
        return np.asarray(tree.answers[at] != targets, np.float64)

    sums = np.zeros((2, tree.n_nodes))
    unbranched = None
    while unbranched is None or len(node):
        losses = loss(node)
        np.add.at(sums[0], node, weights * losses)
        np.add.at(sums[1], node, weights * losses * losses)
        unbranched = sums.copy() if unbranched is None else unbranched
        climbs = node > 0
        node, weights, targets = tree.parents[node[climbs]], weights[climbs], targets[climbs]
    return Losses(sums[0], unbranched[0]), Losses(sums[1], unbranched[1])


def reduced_error(tree: Tree, rows: Dataset, strict: bool = False) -> Pruned:
    losses, _ = held_out_losses(tree, rows)
    kept = cheapest_subtrees(tree, losses.as_leaf, losses.unbranched)
    collapsed = losses.as_leaf < kept * (1 - TIE) if strict else losses.as_leaf <= kept * (1 + TIE)
    figures = {"as a leaf": losses.as_leaf, "as a subtree": kept}
    return verdicts("Reduced-error pruning: errors on the pruning set", tree, collapsed, figures)


def validated(tree: Tree, rows: Dataset) -> Pruned:
    """A node's test depends on nothing below it, so cutting the full tree gives what stopping early would."""
    losses, _ = held_out_losses(tree, rows)
    savings = losses.savings(tree)
    figures = {"as a leaf": losses.as_leaf, "split": losses.as_leaf - savings}
    collapsed = savings <= TIE * losses.as_leaf
    return verdicts("Pre-pruning: errors on the pruning set", tree, collapsed, figures, top_down=True)
