"""A tree whose leaves hold their training rows, so that one branch can be tried on the rows of its siblings.

The branch has its own rows already. Sending only the others through it keeps the cost near that of growing the tree.
"""

from typing import NamedTuple

import numpy as np

from rulegen.compiled import step
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import MULTIWAY, Ints, Nodes, Records, int64
from rulegen.trees.tree import Tree
from rulegen.trees.walking import EVERY_BRANCH, NO_BRANCH, Arrivals, Reading, branch_for, room_for

END = 0  # of a linked list: the root is no one's child, and the first share is never used

# Children are linked, since an empty leaf gets a node of its own once a row reaches it.
_LINKS = np.dtype([("first", np.int64), ("sibling", np.int64), ("held", np.int64)])
_SHARE = np.dtype([("row", np.uint32), ("following", np.uint32), ("weight", np.float64)])
_USED = np.dtype([("nodes", np.int64), ("shares", np.int64)])


class OutOfRoom(Exception):
    pass


class Holding(NamedTuple):
    nodes: Nodes
    links: Records
    shares: Records  # of rows; each leaf's `held` starts a list of them, the newest first
    used: Records
    moving: Ints  # the rows that are to be sent
    weights: Floats  # of each row, while it is among those
    reached: Ints  # the leaves that the rows last sent arrived in
    stack: Arrivals


def holding_for(tree: Tree, training: Dataset, room: int) -> Holding:
    """A copy of the tree, with all rows ready to be sent. `room` is how many times over its arrays may grow."""
    records, n_rows = tree.nodes.records, training.n_rows
    weights = np.ones(n_rows) if training.weights is None else training.weights.astype(np.float64)
    size = tree.n_nodes + min(int(tree.n_empty.sum()), room * n_rows)
    nodes = tree.nodes.mapped(lambda array: np.zeros((size, *array.shape[1:]), array.dtype))
    for copy, original in zip(nodes, tree.nodes, strict=True):
        copy[: tree.n_nodes] = original
    links, with_sibling = np.zeros(size, _LINKS), np.flatnonzero(tree.parents[1:] == tree.parents[:-1])
    links["first"][: tree.n_nodes] = np.where(tree.is_leaf, END, records["child"])
    links["sibling"][with_sibling] = with_sibling + 1
    shares = np.empty(room * int((records["stop"] - records["start"])[tree.is_leaf].sum()), _SHARE)
    used = np.array([(tree.n_nodes, 1)], _USED)
    return Holding(nodes, links, shares, used, np.arange(n_rows), weights, np.empty(size, np.int64), room_for(size))


def nodes_of(holding: Holding) -> Nodes:
    """The nodes that have rows, with each node's children side by side again."""
    records = holding.nodes.records
    below = np.flatnonzero(records["weight"][1:]) + 1
    records["n_children"] = np.bincount(records["parent"][below], minlength=len(records))
    records["child"] = records["n_children"].cumsum() - records["n_children"] + 1
    order = np.append(0, below[np.lexsort((records["code"][below], records["parent"][below]))])
    return holding.nodes.mapped(lambda array: array.take(order, axis=0))


@step
def gather(holding: Holding, node: int, skipped: int) -> int:
    """Lists the rows under a node, but for those under one child, and returns their number.

    The shares of one row become one again, or they would be divided ever further.
    """
    links, shares, stack = holding.links, holding.shares, holding.stack.node
    stack[0], height, count = node, 1, 0
    while height:
        height -= 1
        child, held = links[stack[height]].first, links[stack[height]].held
        while held != END:
            row = shares[held].row
            if not holding.weights[row]:
                holding.moving[count] = row
                count += 1
            holding.weights[row] += shares[held].weight
            held = int64(shares[held].following)
        while child != END:
            if child != skipped:
                stack[height] = child
                height += 1
            child = links[child].sibling
    return count


@step
def send(holding: Holding, reading: Reading, start: int, n_rows: int) -> int:
    """Lets the leaves under `start` hold the moving rows too, and returns the number of leaves reached."""
    records, links, stack, used = holding.nodes.records, holding.links, holding.stack, holding.used[0]
    first_new, n_reached = used.shares, 0
    for row in holding.moving[:n_rows]:
        stack.node[0], stack.share[0], height = start, holding.weights[row], 1
        holding.weights[row] = 0.0
        while height:
            height -= 1
            node, weight, branch = stack.node[height], stack.share[height], 0
            while branch >= 0 and records[node].column >= 0:
                branch = branch_for(holding.nodes, node, reading, row)
                node = records[node].child + branch if branch >= 0 else node
            if branch == EVERY_BRANCH:
                child = links[node].first
                while child != END:
                    stack.node[height] = child
                    stack.share[height] = weight * records[child].weight / records[node].weight
                    height += stack.share[height] > 0
                    child = links[child].sibling
                continue
            if branch == NO_BRANCH and records[node].kind == MULTIWAY:
                node = _leaf_for(holding, node, int(reading.values[reading.position[records[node].column], row]))
            if used.shares == len(holding.shares):
                raise OutOfRoom
            if links[node].held < first_new:
                holding.reached[n_reached] = node
                n_reached += 1
            share = holding.shares[used.shares]
            share.row, share.weight, share.following = row, weight, links[node].held
            links[node].held = used.shares
            used.shares += 1
    return n_reached


@step
def _leaf_for(holding: Holding, node: int, code: int) -> int:
    """The leaf of a value that the test was grown without. Such leaves are linked in before the grown ones."""
    records, links, used = holding.nodes.records, holding.links, holding.used[0]
    leaf = links[node].first
    while leaf != records[node].child:
        if records[leaf].code == code:
            return int64(leaf)
        leaf = links[leaf].sibling
    if used.nodes == len(records):
        raise OutOfRoom
    leaf = used.nodes
    records[leaf].column, records[leaf].parent, records[leaf].code = -1, node, code
    links[leaf].sibling, links[node].first = links[node].first, leaf
    used.nodes += 1
    return int64(leaf)


@step
def add_new_shares(holding: Holding, leaf: int, first_new: int, classes: Ints, counts: Floats) -> int:
    """Adds to `counts` what a leaf has been sent since the share `first_new`. Returns what it held before."""
    held = holding.links[leaf].held
    while held >= first_new:
        counts[classes[holding.shares[held].row]] += holding.shares[held].weight
        held = int64(holding.shares[held].following)
    return int64(held)


@step
def raise_child(holding: Holding, node: int, raised: int) -> None:
    """Gives a node the test and the children of one of its children. The old children are left without rows."""
    records, links = holding.nodes.records, holding.links
    child = links[node].first
    while child != END:
        records[child].weight, child = 0.0, links[child].sibling
    old = records[node]
    parent, code, second_code = old.parent, old.code, old.second_code
    records[node] = records[raised]
    old.parent, old.code, old.second_code = parent, code, second_code
    for word in range(holding.nodes.members.shape[1]):
        holding.nodes.members[node, word] = holding.nodes.members[raised, word]
    child = links[node].first = links[raised].first
    while child != END:
        records[child].parent, child = node, links[child].sibling
