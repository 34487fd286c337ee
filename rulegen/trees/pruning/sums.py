"""Sums over the nodes of a tree, which all the pruners are made of."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Ints
from rulegen.trees.tree import Tree

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Working:
    """The figures behind a pruner's decisions, as named columns. A column `node` refers to the nodes of `tree`."""

    title: str
    tree: Tree
    columns: dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Pruned:
    tree: Tree
    working: tuple[Working, ...] = ()


def verdicts(title: str, tree: Tree, collapsed: Mask, figures: dict[str, Floats], top_down: bool = False) -> Pruned:
    """Collapses the marked nodes. The working lists the tests in the order in which a hand calculation meets them."""
    levels = levels_of(tree)
    is_met = ~tree.is_leaf
    if top_down:
        for level in levels[1:]:
            parents = tree.parents[level]
            is_met[level] &= is_met[parents] & ~collapsed[parents]
    order = np.concatenate(levels if top_down else levels[::-1])
    order = order[is_met[order]]
    columns = {"node": order, "rows": tree.weights[order], **{name: figure[order] for name, figure in figures.items()}}
    working = Working(title, tree, {**columns, "verdict": np.where(collapsed[order], "prune", "keep")})
    return Pruned(tree.pruned(collapsed), (working,))


def levels_of(tree: Tree) -> list[Ints]:
    """The nodes of each depth."""
    depths = tree.nodes.records["depth"]
    return np.split(np.argsort(depths, kind="stable"), np.bincount(depths).cumsum()[:-1])


def over_children(tree: Tree, amounts: Floats) -> Floats:
    return np.bincount(tree.parents[1:], amounts[1:], tree.n_nodes).astype(np.float64, copy=False)


def over_subtrees(tree: Tree, amounts: Floats) -> Floats:
    """For each node, the sum over it and the nodes under it."""
    sums = amounts.copy()
    for level in levels_of(tree)[:0:-1]:
        np.add.at(sums, tree.parents[level], sums[level])
    return sums


def cheapest_subtrees(tree: Tree, as_leaf: Floats, unbranched: Floats) -> Floats:
    """Each node's cost if it keeps its test, and each node under it does whichever costs less.

    `unbranched` is the cost of the rows that end at a node, so in a leaf it is all of `as_leaf`.
    """
    costs = unbranched.copy()
    for level in levels_of(tree)[:0:-1]:
        np.add.at(costs, tree.parents[level], np.minimum(costs[level], as_leaf[level]))
    return costs
