"""Grows and prunes one tree."""

from rulegen.tables.columns import Dataset
from rulegen.trees.growing import grow_tree
from rulegen.trees.options import TreeOptions
from rulegen.trees.plan import settle
from rulegen.trees.tree import Tree


def fit_tree(dataset: Dataset, options: TreeOptions, pruning: Dataset | None = None) -> Tree:
    return grow_tree(dataset, settle(options, dataset.is_regression, pruning is not None))
