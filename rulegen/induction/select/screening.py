"""Narrows a wide table to the columns that a few trees find most useful."""

import numpy as np

from rulegen.induction.select.forest import single_tree_error
from rulegen.induction.select.goals import Goal
from rulegen.induction.select.growing import Grower
from rulegen.induction.select.inputs import Inputs
from rulegen.threads import parallel_map
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Nodes

_MOST_COLUMNS = 128
_SCOUTS = 6  # trees
_LEAF = 8  # rows


def screened(inputs: Inputs, goal: Goal, rng: np.random.Generator) -> tuple[Inputs, float]:
    """The best columns, and the least error that later trees may claim.

    Among very many columns some fit by luck, also on the rows that a later tree holds out. Only these first trees,
    which come before the choice, tell the noise fairly.
    """
    n_columns = len(inputs.columns)
    if n_columns <= _MOST_COLUMNS:
        return inputs, 0.0
    grower = Grower(inputs.encoding, goal, int(rng.integers(2**30)), _LEAF)
    scouts = parallel_map(grower.on_a_bag, range(_SCOUTS))
    use = np.sum([_gains(nodes, n_columns) for nodes, _ in scouts], axis=0)
    best = np.argsort(-use, kind="stable")[:_MOST_COLUMNS]
    return inputs.only(np.sort(best)), single_tree_error(grower, scouts)


def _gains(tree: Nodes, n_columns: int) -> Floats:
    """How much impurity the splits on each column remove."""
    records = tree.records
    impurity, splits = records["weight"] * records["impurity"], np.flatnonzero(records["column"] >= 0)
    left = records["child"][splits]
    gains = impurity[splits] - impurity[left] - impurity[left + 1]
    return np.bincount(records["column"][splits], gains, n_columns).astype(np.float64)
