"""Sends a node's rows down the branches of its test."""

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.trees.encoding import Codes
from rulegen.trees.grower.layout import (
    EQUAL,
    MISSING,
    MULTIWAY,
    THRESHOLD,
    Branches,
    Ints,
    Nodes,
    Record,
    Rows,
    int64,
    uint32,
)


@step
def branch_of(node: Record, members: NDArray[np.uint64], code: int) -> int:
    if node.kind == THRESHOLD:
        return int((code > node.cut) | ((code == MISSING) & (not node.missing_left)))
    if node.kind == EQUAL:
        return int(code != node.cut)
    if node.kind == MULTIWAY:
        return code - 1
    return 1 - int(int64(members[code >> 6]) >> (code & 63) & 1)


@step
def assign_branches(
    codes: Codes, index: Codes, node: Record, members: NDArray[np.uint64], leave_gaps: bool, out: NDArray[np.int32]
) -> int:
    """Notes each row's branch. With `leave_gaps`, rows that lack the value get none; their number is returned."""
    n_gaps, start = 0, uint32(node.start)
    for row in range(start, uint32(node.stop)):
        code = int64(codes[index[row]])
        is_gap = leave_gaps & (code == MISSING)
        out[row - start] = -1 if is_gap else branch_of(node, members, code)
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
    n_gaps, n_rows, first = 0, uint32(stop - start), uint32(start)
    for row in range(n_rows):
        at = first + row
        spare.position[row], spare.label[row], spare.weight[row] = rows.position[at], rows.label[at], rows.weight[at]
        if branches.of_row[row] < 0:
            n_gaps += 1
        else:
            sizes[uint32(branches.of_row[row])] += 1
    known = 0.0
    for row in range(uint32(n_rows if n_gaps else 0)):
        if branches.of_row[row] >= 0:
            shares[branches.of_row[row]] += spare.weight[row]
            known += spare.weight[row]
    largest = 0
    for branch in range(n_branches):
        sizes[branch] += n_gaps * (sizes[branch] > 0)
        largest = branch if sizes[branch] > sizes[largest] else largest
    for branch in range(n_branches):
        if branch != largest:
            ends[branch] = start
            start += sizes[branch]
    ends[largest] = start
    for row in range(n_rows):
        branch = branches.of_row[row]
        if branch >= 0:
            _append(rows, ends, uint32(branch), spare, row, 1.0)
        else:
            for each in range(uint32(n_branches)):
                if sizes[each]:
                    _append(rows, ends, uint32(each), spare, row, shares[each] / known)
    return largest


@step
def _append(rows: Rows, ends: Ints, branch: int, spare: Rows, row: int, share: float) -> None:
    at = uint32(ends[branch])
    rows.position[at], rows.label[at], rows.weight[at] = (
        spare.position[row],
        spare.label[row],
        spare.weight[row] * share,
    )
    ends[branch] += 1


@kernel
def find_leaves(nodes: Nodes, codes: Codes, rows: NDArray[np.uint32], leaves: NDArray[np.int32]) -> None:
    for row in range(len(rows)):
        index = int64(0)
        while nodes.records[index].column >= 0:
            node = nodes.records[index]
            index = node.child + branch_of(node, nodes.members[index], int64(codes[node.column, rows[row]]))
        leaves[row] = index
