"""Sends rows through a fitted tree. A row that lacks a tested value may arrive in several places, a share in each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.trees.encoding import Floats
from rulegen.trees.features import UNSEEN
from rulegen.trees.grower.jit import kernel, step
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


def walk(nodes: Nodes, reading: Reading) -> Arrivals:
    """The arrivals, in the order of the rows."""
    room = reading.values.shape[1]
    stack = Arrivals(np.empty(0, np.int64), np.empty(len(nodes.records), np.int64), np.empty(len(nodes.records)))
    while True:
        found = Arrivals(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
        count = _walk(nodes, reading, stack, found)
        if count <= room:
            return found
        room = count


@step
def branch_for(nodes: Nodes, index: int, reading: Reading, row: int) -> int:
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
def _walk(nodes: Nodes, reading: Reading, stack: Arrivals, found: Arrivals) -> int:
    """Counts all the arrivals, and stores as many as `found` holds."""
    records, count = nodes.records, 0
    for row in range(reading.values.shape[1]):
        stack.node[0], stack.share[0], height = 0, 1.0, 1
        while height:
            height -= 1
            index, share, branch = stack.node[height], stack.share[height], 0
            while branch >= 0:
                branch = branch_for(nodes, index, reading, row) if records[index].column >= 0 else NO_BRANCH
                index = records[index].child + branch if branch >= 0 else index
            node = records[index]
            if branch == NO_BRANCH or node.weight == 0:
                if count < len(found.row):
                    found.row[count], found.node[count], found.share[count] = row, index, share
                count += 1
                continue
            weight = 0.0  # less than the node's own if, after grafting, some of its rows have no branch
            for child in range(node.child, node.child + node.n_children):
                weight += records[child].weight
            for child in range(node.child, node.child + node.n_children):
                if records[child].weight > 0:
                    stack.node[height], stack.share[height] = child, share * records[child].weight / weight
                    height += 1
    return count
