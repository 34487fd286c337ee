"""A fitted tree: flat arrays, with thresholds in the user's units and no training rows."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.language.expressions import Expr
from rulegen.language.ruleset import Input, Outcome
from rulegen.tables.columns import Column, Table
from rulegen.threads import parallel_map
from rulegen.trees.conditions import branch_conditions
from rulegen.trees.encoding import Floats
from rulegen.trees.features import Feature
from rulegen.trees.grower.layout import PAIR, TIE, Ints, Nodes
from rulegen.trees.walking import Arrivals, Reading, Walker

_BATCH = 32_768  # rows walked at a time, which bounds the memory for shares of rows


@dataclass(frozen=True)
class Path:
    """A leaf, and the outcomes of the tests on the way to it from the root."""

    leaf: int
    conditions: tuple[Expr, ...]
    outcome: Outcome
    weight: float


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered from the root, 0, with children after their parents. A row at a threshold goes left."""

    nodes: Nodes
    features: tuple[Feature, ...]
    target: Column  # without rows; its levels are the classes
    class_order: Ints  # class positions, the winner of a tie first
    spreads: bool  # whether a missing value goes down every branch, or to the side that each test names

    @property
    def is_regression(self) -> bool:
        return self.target.kind == "number"

    @property
    def n_nodes(self) -> int:
        return len(self.nodes.records)

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def depth(self) -> int:
        return int(self.nodes.records["depth"].max())

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        return np.asarray(self.nodes.records["column"] < 0)

    @property
    def weights(self) -> Floats:
        """The weight of the training rows at each node."""
        return self.nodes.records["weight"]

    @cached_property
    def parents(self) -> Ints:
        return self.nodes.records["parent"].astype(np.int64)

    @cached_property
    def estimates(self) -> Floats:
        """Each node's class shares, or its mean alone. A node without training rows has its parent's."""
        source = np.arange(self.n_nodes)
        while (empty := self.weights[source] == 0).any():
            source[empty] = self.parents[source[empty]]
        values = self.nodes.values[source]
        return values if self.is_regression else values / self.weights[source, None]

    @cached_property
    def answers(self) -> NDArray[Any]:
        """Each node's class position, or its mean."""
        return self._decide(self.estimates)

    @cached_property
    def errors(self) -> Floats:
        """Each node's training errors as a leaf; in regression the squared error."""
        if self.is_regression:
            return np.asarray(self.weights * self.nodes.records["impurity"])
        return np.asarray(self.weights - self.nodes.values[np.arange(self.n_nodes), self.answers]).clip(0)

    @cached_property
    def answer_range(self) -> tuple[float, float]:
        return float(self.answers.min()), float(self.answers.max())

    def outcome(self, node: int) -> Outcome:
        return float(self.answers[node]) if self.is_regression else self.target.levels[self.answers[node]]

    @cached_property
    def children(self) -> list[range]:
        records = self.nodes.records
        return list(map(range, records["child"].tolist(), (records["child"] + records["n_children"]).tolist()))

    def branches(self, node: int) -> list[tuple[Expr, ...]]:
        """The conditions that lead to each child: one, or two in a multivariate tree."""
        return branch_conditions(self.nodes, node, self.features, self.spreads)

    def descend(self) -> Iterator[tuple[int, tuple[Expr, ...]]]:
        """Each node in reading order, with the conditions on the branch that leads to it."""
        stack: list[tuple[int, tuple[Expr, ...]]] = [(0, ())]
        while stack:
            yield (item := stack.pop())
            if children := self.children[item[0]]:
                stack.extend(zip(reversed(children), reversed(self.branches(item[0])), strict=True))

    def paths(self) -> list[Path]:
        """One for each leaf, from left to right, those without training rows included."""
        paths, trail = [], dict[int, tuple[Expr, ...]]()
        depths = self.nodes.records["depth"].tolist()
        for node, conditions in self.descend():
            trail[depths[node]] = path = trail.get(depths[node] - 1, ()) + conditions
            if not self.children[node]:
                paths.append(Path(node, path, self.outcome(node), float(self.weights[node])))
        return paths

    @cached_property
    def tested(self) -> list[int]:
        """The positions of the features that the tree tests."""
        records = self.nodes.records[~self.is_leaf]
        columns = np.union1d(records["column"], records["cut"][records["kind"] == PAIR])
        return [int(column) for column in columns if column >= 0]

    @property
    def inputs(self) -> list[Input]:
        """The columns that a table must have to be predicted."""
        return [self.features[column].input for column in self.tested]

    def read(self, table: Table) -> Reading:
        values, position = np.empty((len(self.tested), table.n_rows)), np.zeros(len(self.features), np.int64)
        for place, column in enumerate(self.tested):
            feature = self.features[column]
            values[place], position[column] = feature.read(table.columns[feature.name]), place
        return Reading(values, position, self.spreads)

    def arrivals(self, table: Table) -> Arrivals:
        return Walker(self.nodes, self.read(table)).walk()

    def estimate(self, table: Table) -> Floats:
        """For each row the probability of each of `target.levels`, or the mean alone."""
        return np.concatenate(parallel_map(self._estimate, _batches(table)))

    def predict(self, table: Table) -> NDArray[Any]:
        """For each row a position in `target.levels`, or a number."""
        return np.concatenate(parallel_map(lambda batch: self._decide(self._estimate(batch)), _batches(table)))

    def pruned(self, collapsed: NDArray[np.bool_] | Sequence[bool]) -> Tree:
        """The tree in which the marked nodes are leaves."""
        return self.rebuilt(self.nodes, self.is_leaf | np.asarray(collapsed))

    def rebuilt(self, nodes: Nodes, is_leaf: NDArray[np.bool_]) -> Tree:
        """The tree of those `nodes` that can be reached from the root, numbered level by level."""
        levels, parents, numbered = [np.zeros(1, np.int64)], [np.full(1, -1)], 0
        n_children = np.where(is_leaf, 0, nodes.records["n_children"])
        while (counts := n_children[levels[-1]]).any():
            firsts = nodes.records["child"][levels[-1]] - (counts.cumsum() - counts)
            parents.append(np.repeat(np.arange(len(counts)) + numbered, counts))
            levels.append(np.repeat(firsts, counts) + np.arange(counts.sum()))
            numbered += len(counts)
        order = np.concatenate(levels)
        kept, counts = nodes.mapped(lambda array: array.take(order, axis=0)), n_children[order]
        records = kept.records
        records["n_children"], records["child"] = counts, counts.cumsum() - counts + 1
        records["parent"] = np.concatenate(parents)
        records["depth"] = np.repeat(np.arange(len(levels)), list(map(len, levels)))
        records["column"][counts == 0] = -1
        return dataclasses.replace(self, nodes=kept)

    def _estimate(self, table: Table) -> Floats:
        row, node, share = self.arrivals(table)
        if len(row) == table.n_rows:
            return self.estimates[node]
        sums = [np.bincount(row, share * estimate[node], table.n_rows) for estimate in self.estimates.T]
        return np.stack(sums, axis=1).astype(np.float64, copy=False)

    def _decide(self, estimates: Floats) -> NDArray[Any]:
        if self.is_regression:
            return estimates[:, 0]
        is_best = estimates[:, self.class_order] >= estimates.max(axis=1, keepdims=True) - TIE
        return np.asarray(self.class_order[is_best.argmax(axis=1)])


def _batches(table: Table) -> list[Table]:
    return [table.take(slice(start, start + _BATCH)) for start in range(0, max(1, table.n_rows), _BATCH)]
