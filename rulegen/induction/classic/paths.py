"""One rule for each leaf of a tree."""

import functools
import math

import numpy as np

from rulegen.engine.run import decide
from rulegen.induction.assemble import assemble, bare_rules
from rulegen.induction.learned import Learned
from rulegen.induction.merging import merge_paths
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.tables.columns import Dataset, Table
from rulegen.trees.grower.layout import MISSING, MULTIWAY, PAIR, Ints
from rulegen.trees.tree import Path, Tree
from rulegen.trees.walking import walk


def path_rules(dataset: Dataset, tree: Tree) -> Learned:
    """The default, which is the root's answer, takes the rows that reach no leaf."""
    paths = [path for path in tree.paths() if path.conditions] + _fallback_paths(tree, dataset.table)
    conditions = merge_paths(path.conditions for path in paths)
    rules = zip(conditions, (path.outcome for path in paths), strict=True)
    shortcut = functools.partial(_first_matches, tree, paths, conditions)
    return Learned(assemble(dataset, rules, tree.outcomes[0], shortcut(dataset.table)), shortcut=shortcut)


def _fallback_paths(tree: Tree, table: Table) -> list[Path]:
    """Paths to the inner nodes where a row of known values from `table` can find no branch, the deepest first.

    Such a row takes the node's answer. A node is left out if the one that would stand in for it gives the same.
    """
    open_nodes, paths = _open_nodes(tree, table), []
    trail = {-1: Path(0, (), tree.outcomes[0], 0.0)}  # for each depth, the way there and the answer that stands
    for branch in tree.outline if open_nodes else ():
        above = trail[branch.depth - 1]
        outcome = tree.outcomes[branch.node] if branch.node in open_nodes else above.outcome
        trail[branch.depth] = path = Path(branch.node, above.conditions + branch.conditions, outcome, 0.0)
        if outcome != above.outcome:
            paths.append(path)
    return paths[::-1]


def _open_nodes(tree: Tree, table: Table) -> set[int]:
    """A multivariate test has branches only for the pairs at its node, and no test has one for held-out values."""
    records, n_values, found = tree.nodes.records, dict[int, int](), set()
    for node in np.flatnonzero(~tree.is_leaf & np.isin(records["kind"], (MULTIWAY, PAIR))).tolist():
        test, children = records[node], records[tree.children[node].start : tree.children[node].stop]
        columns, n_branches = [test["column"]], len(children) + tree.n_empty[node]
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


def _first_matches(tree: Tree, paths: list[Path], conditions: list[Expr], table: Table) -> Ints:
    """The position of each row's rule, found by walking the tree, which is far quicker than trying every rule."""
    stops = walk(tree.nodes, tree.read(table)._replace(as_rules=True)).node
    rule_of = np.full(tree.n_nodes, len(paths))
    leaves = [at for at, path in enumerate(paths) if path.weight]
    rule_of[[paths[at].node for at in leaves]] = leaves
    positions = rule_of[stops]
    # A row that stops at a test may match an empty leaf of that test, or the rule of an inner node above it.
    stopped, passed = np.flatnonzero(positions == len(paths)), np.zeros(tree.n_nodes, bool)
    nodes = np.unique(stops[stopped])
    while len(nodes):
        passed[nodes] = True
        nodes = np.unique(tree.parents[nodes[nodes > 0]])
    others = [at for at, path in enumerate(paths) if not path.weight and passed[path.node]]
    draft = bare_rules(tree.inputs, tree.target.input, (conditions[at] for at in others))
    positions[stopped] = np.array([*others, len(paths)])[decide(Program(draft), table.take(stopped))]
    return positions
