"""Sends a node's rows down the branches of its test."""

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.trees.encoding import Codes
from rulegen.trees.grower.layout import EQUAL, MISSING, THRESHOLD, Branches, Nodes, Record, Rows, int64, uint32


@step
def branch_of(node: Record, members: NDArray[np.uint64], code: int) -> int:
    """The side of a binary test that a code takes."""
    if node.kind == THRESHOLD:
        return int((code > node.cut) | ((code == MISSING) & (not node.missing_left)))
    if node.kind == EQUAL:
        return int(code != node.cut)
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
    of_row, sizes, ends, shares, spare = branches.of_row, branches.sizes, branches.ends, branches.shares, branches.spare
    n_rows, first = uint32(stop - start), uint32(start)
    n_gaps = _measure(rows, branches, first, n_rows, n_branches)
    largest = 0
    for branch in range(n_branches):
        sizes[branch] += n_gaps * (sizes[branch] > 0)
        largest = branch if sizes[branch] > sizes[largest] else largest
    for branch in range(n_branches):
        ends[branch] = start
        start += sizes[branch] * (branch != largest)
    ends[largest] = start + sizes[largest]
    # From the back, the largest branch closes up where it is, and the other rows are set aside.
    kept, aside = uint32(ends[largest] - 1), uint32(n_rows - 1)
    for back in range(n_rows):
        row = uint32(n_rows - 1 - back)
        branch, position = of_row[row], rows.position[first + row]
        label, weight = rows.label[first + row], rows.weight[first + row]
        rows.position[kept], rows.label[kept] = position, label
        rows.weight[kept] = weight * shares[largest] if branch < 0 else weight
        of_row[aside], spare.position[aside], spare.label[aside], spare.weight[aside] = branch, position, label, weight
        kept, aside = uint32(kept - ((branch == largest) | (branch < 0))), uint32(aside - (branch != largest))
    for row in range(uint32(aside + 1), n_rows):
        is_gap = of_row[row] < 0
        for branch in range(0 if is_gap else of_row[row], n_branches if is_gap else of_row[row] + 1):
            if sizes[branch] and branch != largest:
                at = uint32(ends[branch])
                rows.position[at], rows.label[at] = spare.position[row], spare.label[row]
                rows.weight[at] = spare.weight[row] * shares[branch] if is_gap else spare.weight[row]
                ends[branch] += 1
    return largest


@step
def _measure(rows: Rows, branches: Branches, first: int, n_rows: int, n_branches: int) -> int:
    """Counts each branch's own rows, and returns the number without a branch. If there are any, notes the shares."""
    for branch in range(n_branches):
        branches.sizes[branch], branches.shares[branch] = 0, 0.0
    n_gaps, known = 0, 0.0
    for row in range(n_rows):
        if branches.of_row[row] < 0:
            n_gaps += 1
        else:
            branches.sizes[uint32(branches.of_row[row])] += 1
    if n_gaps:
        for row in range(n_rows):
            if branches.of_row[row] >= 0:
                branches.shares[branches.of_row[row]] += rows.weight[first + row]
                known += rows.weight[first + row]
        for branch in range(n_branches):
            branches.shares[branch] /= known
    return n_gaps


@kernel
def find_leaves(nodes: Nodes, codes: Codes, rows: NDArray[np.uint32], leaves: NDArray[np.int32]) -> None:
    for row in range(len(rows)):
        index = int64(0)
        while nodes.records[index].column >= 0:
            node = nodes.records[index]
            index = node.child + branch_of(node, nodes.members[index], int64(codes[node.column, rows[row]]))
        leaves[row] = index
