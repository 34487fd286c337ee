"""A tree's paths as the conditions of rules."""

import math

import numpy as np

from rulegen.tables.columns import Table
from rulegen.trees.grower.layout import MISSING, MULTIWAY, PAIR
from rulegen.trees.tree import Path, Tree


def fallback_paths(tree: Tree, table: Table) -> list[Path]:
    """Paths to the inner nodes where a row of known values from `table` can find no branch, the deepest first.

    Such a row takes the node's answer. A node is left out if the one that would stand in for it gives the same.
    """
    open_nodes = _open_nodes(tree, table)
    depths, paths = tree.nodes.records["depth"].tolist(), []
    trail = {-1: Path(0, (), tree.outcome(0), 0.0)}  # for each depth, the way there and the answer that stands
    for node, conditions in tree.descend() if open_nodes else ():
        above = trail[depths[node] - 1]
        outcome = tree.outcome(node) if node in open_nodes else above.outcome
        trail[depths[node]] = path = Path(node, above.conditions + conditions, outcome, 0.0)
        if outcome != above.outcome:
            paths.append(path)
    return paths[::-1]


def _open_nodes(tree: Tree, table: Table) -> set[int]:
    """A multivariate test has branches only for the pairs at its node, and no test has one for held-out values."""
    records, n_values, found = tree.nodes.records, dict[int, int](), set()
    for node in np.flatnonzero(~tree.is_leaf & np.isin(records["kind"], (MULTIWAY, PAIR))).tolist():
        test, children = records[node], records[tree.children[node].start : tree.children[node].stop]
        columns, n_branches = [test["column"]], len(children)
        if test["kind"] == PAIR:
            columns += [test["cut"]] * int(test["cut"] >= 0)
            known = (children["code"] != MISSING) & ((children["second_code"] != MISSING) | (test["cut"] < 0))
            n_branches = int(known.sum())
        for column in set(columns) - set(n_values):
            codes = tree.features[column].read(table.columns[tree.features[column].name])
            n_values[column] = len(np.unique(codes[~np.isnan(codes)]))
        if n_branches < math.prod(n_values[column] for column in columns):
            found.add(node)
    return found
