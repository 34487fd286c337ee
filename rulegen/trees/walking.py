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
    as_rules: bool = False  # whether it stops instead, unless a branch's condition names missing values


class Arrivals(NamedTuple):
    """Where shares of rows end: in a leaf, or at a test that has no branch for them."""

    row: NDArray[np.int64]
    node: NDArray[np.int64]
    share: Floats


def walk(nodes: Nodes, reading: Reading) -> Arrivals:
    """The arrivals of the rows, in their order. A row's shares add up to 1."""
    stack, found = room_for(len(nodes.records)), room_for(reading.values.shape[1])
    if (count := _walk(nodes, reading, stack, found)) > len(found.row):
        _walk(nodes, reading, stack, found := room_for(count))
    return found


def room_for(count: int) -> Arrivals:
    return Arrivals(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count))


@step
def branch_for(nodes: Nodes, index: int, reading: Reading, row: int) -> int:
    """The position of the child that a row goes to, or EVERY_BRANCH, or NO_BRANCH."""
    node = nodes.records[index]
    value, other = reading.values[reading.position[node.column], row], np.nan
    if node.kind == PAIR:
        other = reading.values[reading.position[node.cut], row] if node.cut >= 0 else np.nan
    elif value != value:
        if reading.as_rules and (reading.spreads or not node.has_gaps):
            return NO_BRANCH
        return EVERY_BRANCH if reading.spreads else 1 - int(node.missing_left)
    elif node.kind == THRESHOLD:
        return int(value > node.threshold)
    elif node.kind != MULTIWAY:
        return 1 if value == UNSEEN else branch_of(node, nodes.members[index], int(value))
    code, second_code = MISSING if value != value else int(value), MISSING if other != other else int(other)
    return _find_child(nodes, index, code, second_code)


@step
def _find_child(nodes: Nodes, index: int, code: int, second_code: int) -> int:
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
            if branch == NO_BRANCH:
                if count < len(found.row):
                    found.row[count], found.node[count], found.share[count] = row, index, share
                count += 1
                continue
            node = records[index]
            for child in range(node.child, node.child + node.n_children):
                stack.node[height], stack.share[height] = child, share * records[child].weight / node.weight
                height += 1
    return count
