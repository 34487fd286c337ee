"""The textbook ways from one tree to a rule list."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from rulegen.errors import RulegenError
from rulegen.induction.assemble import assemble
from rulegen.induction.classic.paths import path_rules
from rulegen.induction.classic.postprune import LEVEL, postprune
from rulegen.induction.classic.tracing import trace_of
from rulegen.induction.learned import Learned
from rulegen.induction.merging import merge_paths
from rulegen.tables.columns import Dataset
from rulegen.trees.fit import fit_tree
from rulegen.trees.options import TreeOptions
from rulegen.trees.tree import Tree


def classic_rules(
    dataset: Dataset,
    method: Literal["paths", "postprune"],
    options: TreeOptions,
    *,
    level: float | None = None,
    pruning: Dataset | None = None,
    trace: bool = False,
) -> Learned:
    """Grows and prunes a tree, and turns it into rules. `level` is that of the independence test."""
    if method == "paths" and (trace or level is not None):
        message = f"`--{'trace' if trace else 'level'}` does not apply to `--method paths`, which drops nothing"
        raise RulegenError(message, help="use `--method postprune`")
    tree = fit_tree(dataset, options, pruning)
    with _collector_paused():
        if method == "paths":
            return path_rules(dataset, tree)
        return pruned_rules(dataset, tree, LEVEL if level is None else level, trace)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A large tree's rules are a host of small objects with no cycles, which the collector would search in vain."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def pruned_rules(dataset: Dataset, tree: Tree, level: float, trace: bool) -> Learned:
    pruned = postprune(dataset, tree, level)
    conditions = merge_paths(draft.conditions for draft in pruned.kept)
    outcomes = [draft.outcome for draft in pruned.kept]
    rules = assemble(dataset, zip(conditions, outcomes, strict=True), pruned.default, pruned.positions)
    names = [rule.name for rule in rules.rules]
    return Learned(rules, trace_of(tree.paths(), pruned, names, level) if trace else None)
