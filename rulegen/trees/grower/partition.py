"""Sends a node's rows down the branches of its test."""

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.trees.encoding import Codes
from rulegen.trees.grower.layout import EQUAL, MISSING, MULTIWAY, THRESHOLD, Branches, Nodes, Record, Rows


@step
def branch_of(node: Record, members: NDArray[np.uint64], code: int) -> int:
    if node.kind == THRESHOLD:
        return int((code > node.cut) | ((code == MISSING) & (not node.missing_left)))
    if node.kind == EQUAL:
        return int(code != node.cut)
    if node.kind == MULTIWAY:
        return code - 1
    return 1 - int(np.int64(members[code >> 6]) >> (code & 63) & 1)


@step
def assign_branches(codes: Codes, rows: Rows, branches: Branches, nodes: Nodes, index: int, leave_gaps: bool) -> int:
    """Notes each row's branch. With `leave_gaps` the rows that lack the value get none, and their number is returned."""
    node, members = nodes.records[index], nodes.members[index]
    indices = rows.index[node.start : node.stop]
    n_gaps = 0
    for row in range(len(indices)):
        code = np.int64(codes[indices[row]])
        is_gap = leave_gaps and code == MISSING
        branches.of_row[row] = -1 if is_gap else branch_of(node, members, code)
        n_gaps += is_gap
    return n_gaps


@step
def arrange(rows: Rows, branches: Branches, start: int, stop: int, n_branches: int) -> int:
    """Regroups a slice by branch, keeping the rows' order, and returns the largest branch, which is put last.

    A row without a branch is copied to each branch that has rows, with that branch's share of its weight.
    """
    sizes, ends, shares, spare = branches.sizes, branches.ends, branches.shares, branches.spare
    for branch in range(n_branches):
        sizes[branch], shares[branch] = 0, 0.0
    index, label, weight = rows.index[start:stop], rows.label[start:stop], rows.weight[start:stop]
    n_gaps, known = 0, 0.0
    for row in range(len(index)):
        spare.index[row], spare.label[row], spare.weight[row] = index[row], label[row], weight[row]
        branch = branches.of_row[row]
        if branch < 0:
            n_gaps += 1
        else:
            sizes[branch] += 1
            shares[branch] += weight[row]
            known += weight[row]
    largest = 0
    for branch in range(n_branches):
        sizes[branch] += n_gaps * (sizes[branch] > 0)
        largest = branch if sizes[branch] > sizes[largest] else largest
    for branch in range(n_branches):
        if branch != largest:
            ends[branch] = start
            start += sizes[branch]
    ends[largest] = start
    for row in range(len(index)):
        branch = branches.of_row[row]
        if branch >= 0:
            _append(rows, branches, np.int64(branch), row, 1.0)
        else:
            for each in range(n_branches):
                if sizes[each]:
                    _append(rows, branches, each, row, shares[each] / known)
    return largest


@step
def _append(rows: Rows, branches: Branches, branch: int, row: int, share: float) -> None:
    at, spare = np.uintp(branches.ends[branch]), branches.spare
    rows.index[at], rows.label[at], rows.weight[at] = spare.index[row], spare.label[row], spare.weight[row] * share
    branches.ends[branch] += 1


@kernel
def find_leaves(nodes: Nodes, codes: Codes, rows: NDArray[np.uint32], leaves: NDArray[np.int32]) -> None:
    for row in range(len(rows)):
        index = np.int64(0)
        while nodes.records[index].column >= 0:
            node = nodes.records[index]
            index = node.child + branch_of(node, nodes.members[index], np.int64(codes[node.column, rows[row]]))
        leaves[row] = index
