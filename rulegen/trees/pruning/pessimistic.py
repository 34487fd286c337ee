"""Pessimistic error pruning (Quinlan)."""

import numpy as np

from rulegen.trees.grower.layout import TIE
from rulegen.trees.pruning.sums import Pruned, over_subtrees, verdicts
from rulegen.trees.tree import Tree

_CONTINUITY = 0.5  # the errors added for each leaf


def pessimistic(tree: Tree) -> Pruned:
    as_leaf = tree.errors + _CONTINUITY
    subtree = over_subtrees(tree, np.where(tree.is_leaf, as_leaf, _CONTINUITY * tree.n_empty))
    error = np.sqrt(np.maximum(subtree * (1 - subtree / tree.weights), 0.0))
    figures = {"as a leaf": as_leaf, "as a subtree": subtree, "standard error": error}
    collapsed = as_leaf <= subtree + error + TIE
    return verdicts("Pessimistic error pruning: corrected errors", tree, collapsed, figures, top_down=True)
