"""Grows single trees on samples of the rows, and picks the nodes that may make good rules."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.induction.select.goals import Goal
from rulegen.induction.select.layout import Ints
from rulegen.trees.encoding import Encoding, Floats
from rulegen.trees.grower.grow import grow
from rulegen.trees.grower.layout import GAIN, Nodes, Settings

MOST_BAGGED = 12_000  # rows that one tree sees
_BAG = 0.7  # of the rows
_COLUMN_SHARE = 0.25  # that a split may choose from
# Amounts, and very many classes, leave few rows for each outcome, which a split on a useless column would scatter.
_MANY_CLASSES, _WIDER_SHARE = 30, 0.5
_FEWEST_COLUMNS = 3
_PROMISING = 4  # leaves' worth of rows


class Tree(NamedTuple):
    """A tree that proposes rules: the nodes that deserve one, heaviest first, and their outcomes."""

    nodes: Nodes
    promising: Ints
    outcomes: Ints


@dataclass(frozen=True)
class Grower:
    encoding: Encoding
    goal: Goal
    seed: int
    leaf: float = 0.0  # the weight below which a leaf would only memorise

    def on_a_bag(self, number: int) -> tuple[Nodes, Ints]:
        """One of many unlike trees, and the rows that it did not see."""
        n_columns, n_rows = self.encoding.codes.shape
        draws: Floats = np.random.default_rng([self.seed, number]).random(int(n_rows))
        seen = draws <= max(draws.min(), min(_BAG, MOST_BAGGED / n_rows))
        share = _COLUMN_SHARE if 0 < self.goal.n_classes <= _MANY_CLASSES else _WIDER_SHARE
        share = max(share, _FEWEST_COLUMNS / n_columns)
        return self._grow(seen.nonzero()[0], share, number), (~seen).nonzero()[0]

    def on_rows(self, rows: Ints, number: int) -> Nodes:
        """The best tree for these rows."""
        chosen = np.random.default_rng([self.seed, number]).permutation(rows)[:MOST_BAGGED]
        return self._grow(np.sort(chosen), 1.0, number)

    def proposer(self, nodes: Nodes, unwanted: int = -1) -> Tree:
        """A node is promising if it is heavy enough to pay for a rule, and tells more than its parent."""
        records, outcomes = nodes.records, self.goal.outcomes(nodes.values)
        parents, least = records["parent"], min(_PROMISING * self.leaf, len(self.goal.targets) / 100)
        is_news = (outcomes != outcomes[parents]) | (records["impurity"] < records["impurity"][parents])
        promising = np.flatnonzero(is_news & (records["weight"] >= least) & (outcomes != unwanted) & (parents >= 0))
        promising = promising[np.argsort(-records["weight"][promising], kind="stable")]
        return Tree(nodes._replace(values=nodes.values[:0].copy()), promising, outcomes[promising])

    def _grow(self, rows: Ints, share: float, number: int) -> Nodes:
        goal = self.goal
        min_leaf = min(round(self.leaf), len(goal.targets) // 100) * min(1, goal.least_stake)
        settings = Settings(criterion=GAIN, column_share=min(1, share), min_leaf=min_leaf)
        weights = goal.stakes if goal.least_stake < 1 - 1e-9 else None
        return grow(
            self.encoding, goal.targets, goal.n_classes, settings, weights=weights, rows=rows, seed=self.seed + number
        )
