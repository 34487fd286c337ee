"""A fitted tree: flat arrays, with thresholds in the user's units and no training rows."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.language.expressions import Expr
from rulegen.language.ruleset import Input, Outcome
from rulegen.tables.columns import Column, Table
from rulegen.threads import parallel_map
from rulegen.trees.conditions import branch_conditions, other_values
from rulegen.trees.encoding import Floats
from rulegen.trees.features import Feature
from rulegen.trees.grower.layout import MULTIWAY, PAIR, TIE, Ints, Nodes
from rulegen.trees.walking import Arrivals, Reading, walk

_BATCH = 32_768  # rows walked at a time, which bounds the memory for shares of rows


class Branch(NamedTuple):
    """A line of a tree's outline: a node, or all the empty leaves of one test, which then have that test's `node`."""

    node: int
    parent: int  # a position in the outline, or -1
    depth: int
    conditions: tuple[Expr, ...]  # that lead here from the parent
    weight: float
    n_leaves: int  # that it stands for: none if it has a test


class Path(NamedTuple):
    """A branch without a test, and the conditions on the way to it from the root."""

    node: int
    conditions: tuple[Expr, ...]
    outcome: Outcome
    weight: float


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are numbered from the root, 0, with children after their parents. A row at a threshold goes left.

    A branch that no training row takes ends in an empty leaf. That counts as a leaf, but has no node: a row stops at
    the test above it and gets the answer there.
    """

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
        return int(self.is_leaf.sum() + self.n_empty.sum())

    @property
    def depth(self) -> int:
        return int(self.nodes.records["depth"].max())

    @cached_property
    def is_leaf(self) -> NDArray[np.bool_]:
        return np.asarray(self.nodes.records["column"] < 0)

    @cached_property
    def n_empty(self) -> Ints:
        """The empty leaves right under each node."""
        records, n_values = self.nodes.records, np.array([len(feature.groups) for feature in self.features] + [0])
        is_multiway = ~self.is_leaf & (records["kind"] == MULTIWAY)
        return np.where(is_multiway, n_values[records["column"]] - records["n_children"], 0)

    @property
    def weights(self) -> Floats:
        """The weight of the training rows at each node."""
        return self.nodes.records["weight"]

    @cached_property
    def parents(self) -> Ints:
        return self.nodes.records["parent"].astype(np.int64)

    @cached_property
    def estimates(self) -> Floats:
        """Each node's class shares, or its mean alone."""
        return self.nodes.values if self.is_regression else self.nodes.values / self.weights[:, None]

    @cached_property
    def answers(self) -> NDArray[Any]:
        """Each node's class position, or its mean."""
        return self._decide(self.nodes.values, self.weights[:, None])

    @cached_property
    def errors(self) -> Floats:
        """Each node's training errors as a leaf; in regression the squared error."""
        if self.is_regression:
            return np.asarray(self.weights * self.nodes.records["impurity"])
        return np.asarray(self.weights - self.nodes.values[np.arange(self.n_nodes), self.answers]).clip(0)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Each node's class, or its mean."""
        answers: list[Any] = self.answers.tolist()
        return answers if self.is_regression else [self.target.levels[answer] for answer in answers]

    @cached_property
    def children(self) -> list[range]:
        records = self.nodes.records
        return list(map(range, records["child"].tolist(), (records["child"] + records["n_children"]).tolist()))

    @cached_property
    def outline(self) -> list[Branch]:
        """The branches in reading order."""
        weights, n_empty, codes = self.weights.tolist(), self.n_empty.tolist(), self.nodes.records["code"].tolist()
        outline, stack = [], [Branch(0, -1, 0, (), weights[0], int(self.n_nodes == 1))]
        while stack:
            outline.append(branch := stack.pop())
            if branch.n_leaves:
                continue
            node, position, depth = branch.node, len(outline) - 1, branch.depth + 1
            children, ways = self.children[node], branch_conditions(self.nodes, node, self.features, self.spreads)
            below = [
                Branch(child, position, depth, conditions, weights[child], int(not self.children[child]))
                for child, conditions in zip(children, ways, strict=True)
            ]
            if n_empty[node]:
                taken = codes[children.start : children.stop]
                rest = other_values(self.features[self.nodes.records["column"][node]], taken)
                # A single empty leaf keeps its place among the values.
                place = sum(code == at for at, code in enumerate(taken, 1)) if n_empty[node] == 1 else len(taken)
                below.insert(place, Branch(node, position, depth, (rest,), 0.0, n_empty[node]))
            stack += reversed(below)
        return outline

    def paths(self) -> list[Path]:
        """From left to right."""
        paths, trail = [], dict[int, tuple[Expr, ...]]()
        for node, _, depth, conditions, weight, n_leaves in self.outline:
            trail[depth] = trail.get(depth - 1, ()) + conditions
            if n_leaves:
                paths.append(Path(node, trail[depth], self.outcomes[node], weight))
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
        return walk(self.nodes, self.read(table))

    def stops(self, table: Table) -> Ints:
        """The node where each row ends if a missing value takes one branch."""
        return walk(self.nodes, self.read(table)._replace(spreads=False)).node

    def in_reading_order(self, table: Table) -> Ints:
        """The rows by the leaf that they reach, which puts like rows together."""
        nodes, place = [branch.node for branch in self.outline if branch.weight], np.empty(self.n_nodes, np.int64)
        place[nodes] = np.arange(self.n_nodes)
        return np.argsort(place[self.stops(table)], kind="stable")

    def estimate(self, table: Table) -> Floats:
        """For each row the probability of each of `target.levels`, or the mean alone."""
        return np.concatenate(parallel_map(self._estimate, _batches(table)))

    def predict(self, table: Table) -> NDArray[Any]:
        """For each row a position in `target.levels`, or a number."""
        return np.concatenate(parallel_map(lambda batch: self._decide(self._estimate(batch)), _batches(table)))

    def pruned(self, collapsed: NDArray[np.bool_]) -> Tree:
        """The tree in which the marked nodes are leaves."""
        return self.rebuilt(self.nodes, self.is_leaf | collapsed)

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
        return np.stack(sums, axis=1)

    def _decide(self, values: Floats, totals: Floats | float = 1.0) -> NDArray[Any]:
        """The mean, or the heaviest class, from class weights that add up to `totals`."""
        if self.is_regression:
            return values[:, 0]
        is_best = values >= values.max(axis=1, keepdims=True) - TIE * totals
        return np.asarray(self.class_order[is_best.take(self.class_order, axis=1).argmax(axis=1)])


def _batches(table: Table) -> list[Table]:
    return [table.take(slice(start, start + _BATCH)) for start in range(0, max(1, table.n_rows), _BATCH)]
