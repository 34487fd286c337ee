"""Minimum-error pruning (Niblett and Bratko), with Cestnik and Bratko's m-estimate."""

from collections.abc import Iterable

import numpy as np

from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import TIE
from rulegen.trees.pruning.sums import Pruned, Working, cheapest_subtrees, verdicts
from rulegen.trees.tree import Tree

M_GRID = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0)


def minimum_error(tree: Tree, m: float | None = None, by_shares: bool = False) -> Pruned:
    """The priors are equal, or `by_shares` the training class shares. By default m is the number of classes."""
    shares = tree.nodes.values[0] / tree.weights[0]
    is_present = shares > 0
    m = float(is_present.sum()) if m is None else m
    priors = shares if by_shares else is_present / is_present.sum()
    static = 1 - (tree.nodes.values + m * priors).max(axis=1) / (tree.weights + m)
    as_leaf = static * tree.weights
    dynamic = cheapest_subtrees(tree, as_leaf, as_leaf * tree.is_leaf) / tree.weights
    figures = {"static error": static, "dynamic error": dynamic}
    return verdicts(f"Minimum-error pruning with m = {m:g}", tree, static <= dynamic + TIE, figures)


def errors_by_m(trial: Tree, rows: Dataset, by_shares: bool) -> Floats:
    """The errors on held-out rows for each m of the grid."""
    trees = (minimum_error(trial, m, by_shares).tree for m in M_GRID)
    wrong = (tree.predict(rows.table) != rows.target.data for tree in trees)
    return np.array([mask.sum() if rows.weights is None else rows.weights[mask].sum() for mask in wrong], np.float64)


def with_best_m(tree: Tree, trials: Iterable[Floats], by_shares: bool) -> Pruned:
    """Prunes with the m of fewest pooled errors, the largest of equals."""
    errors = np.sum(list(trials), axis=0)
    chosen = np.flatnonzero(errors <= errors.min() * (1 + TIE))[-1]
    columns = {"m": np.array(M_GRID), "held-out errors": errors, "chosen": np.arange(len(M_GRID)) == chosen}
    pruned = minimum_error(tree, M_GRID[chosen], by_shares)
    return Pruned(pruned.tree, (Working("Choosing m", tree, columns), *pruned.working))
