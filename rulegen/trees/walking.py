"""Sends rows through a fitted tree. A row that lacks a tested value may arrive in several places, a share in each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.trees.encoding import Floats
from rulegen.trees.features import UNSEEN
from rulegen.trees.grower.layout import MISSING, MULTIWAY, PAIR, THRESHOLD, Ints, Nodes
from rulegen.trees.grower.partition import branch_of

EVERY_BRANCH, NO_BRANCH = -1, -2


class Reading(NamedTuple):
    """The tested columns of a table: column c is `values[position[c]]`."""

    values: Floats
    position: Ints
    spreads: bool  # whether a missing value goes down every branch


class Arrivals(NamedTuple):
    """Where shares of rows end: in a leaf, or at a test that has no branch for them."""

    row: NDArray[np.int64]
    node: NDArray[np.int64]
    share: Floats


class Walker:
    """Walks rows of one table through nodes, which may change between walks."""

    def __init__(self, nodes: Nodes, reading: Reading) -> None:
        self._nodes, self._reading = nodes, reading
        self._stack = _room_for(len(nodes.records))

    def walk(self, start: int = 0, rows: Ints | None = None, weights: Floats | None = None) -> Arrivals:
        """The arrivals of the rows, by default all, in their order. A row's shares add up to its weight."""
        rows = np.arange(self._reading.values.shape[1], dtype=np.int64) if rows is None else rows
        weights = np.ones(len(rows)) if weights is None else np.require(weights, np.float64, ("C", "W"))
        found = _room_for(len(rows))
        count = _walk(self._nodes, self._reading, start, rows, weights, self._stack, found)
        if count > len(rows):
            found = _room_for(count)
            _walk(self._nodes, self._reading, start, rows, weights, self._stack, found)
        return found


def _room_for(count: int) -> Arrivals:
    return Arrivals(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count))


@step
def _branch_for(nodes: Nodes, index: int, reading: Reading, row: int) -> int:
    node = nodes.records[index]
    value = reading.values[reading.position[node.column], row]
    is_missing = value != value
    if node.kind == PAIR:
        other = reading.values[reading.position[node.cut], row] if node.cut >= 0 else np.nan
        return _pair_branch(
            nodes, index, MISSING if is_missing else int(value), MISSING if other != other else int(other)
        )
    if is_missing:
        return EVERY_BRANCH if reading.spreads else 1 - int(node.missing_left)
    if node.kind == THRESHOLD:
        return int(value > node.threshold)
    if value == UNSEEN:
        return NO_BRANCH if node.kind == MULTIWAY else 1
    return branch_of(node, nodes.members[index], int(value))


@step
def _pair_branch(nodes: Nodes, index: int, code: int, second_code: int) -> int:
    """A binary search, since the children are in the order of their codes."""
    node = nodes.records[index]
    low, high = 0, int(node.n_children)
    while low < high:
        middle = (low + high) // 2
        child = nodes.records[node.child + middle]
        if child.code == code and child.second_code == second_code:
            return middle
        if child.code < code or (child.code == code and child.second_code < second_code):
            low = middle + 1
        else:
            high = middle
    return NO_BRANCH


@kernel
def _walk(
    nodes: Nodes, reading: Reading, start: int, rows: Ints, weights: Floats, stack: Arrivals, found: Arrivals
) -> int:
    """Counts all the arrivals, and stores as many as `found` holds."""
    records, count = nodes.records, 0
    for position in range(len(rows)):
        row = rows[position]
        stack.node[0], stack.share[0], height = start, weights[position], 1
        while height:
            height -= 1
            index, share, branch = stack.node[height], stack.share[height], 0
            while branch >= 0:
                branch = _branch_for(nodes, index, reading, row) if records[index].column >= 0 else NO_BRANCH
                index = records[index].child + branch if branch >= 0 else index
            if branch == NO_BRANCH:
                if count < len(found.row):
                    found.row[count], found.node[count], found.share[count] = row, index, share
                count += 1
                continue
            node = records[index]
            for child in range(node.child, node.child + node.n_children):
                if records[child].weight > 0:
                    stack.node[height], stack.share[height] = child, share * records[child].weight / node.weight
                    height += 1
    return count
