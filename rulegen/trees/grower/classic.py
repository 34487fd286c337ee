"""Steps of the textbook trees alone: a branch for each value, equal-width thresholds, and a log of the candidates."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.grower.layout import MISSING, Classic, Data, Ints, Log, Record, Records, Scan, Work, int64, uint32
from rulegen.trees.grower.tally import sort_codes


@step
def assign_values(data: Data, work: Work, node: Record, children: Records) -> int:
    """Gives each value among the node's rows a child, and notes each row's branch. Returns the number of gaps.

    Values that do not occur get no node, so that a tree's size follows its rows and not a column's number of values.
    """
    codes, rows, present, branches = data.codes[node.column], work.rows.position, work.histogram.codes, work.branches
    start, stop = uint32(node.start), uint32(node.stop)
    n_present = sort_codes(codes, data.n_codes[node.column], rows, start, stop, work.tally.seen, present)
    first = int64(present[0] == MISSING)
    node.n_children, branches.of_code[MISSING] = n_present - first, -1
    for branch in range(node.n_children):
        children[branch].code = present[first + branch]
        branches.of_code[present[first + branch]] = branch
    n_gaps = 0
    for row in range(start, stop):
        branches.of_row[row - start] = branches.of_code[codes[rows[row]]]
        n_gaps += codes[rows[row]] == MISSING
    return n_gaps


@step
def rule_out_between_breakpoints(classic: Classic, column: int, codes: Ints, start: int, stop: int, scan: Scan) -> None:
    """Keeps the candidates for which an equal-width breakpoint separates a code from the next, and notes the first."""
    values = classic.values[classic.offsets[column] :]
    first = int(codes[0] == MISSING)
    low, high, n_steps = values[codes[first]], values[codes[-1]], classic.breakpoints + 1
    scale = 1.0 if high - low < 1e300 else 2.0**32  # a range, or a multiple of it, can exceed the largest double
    low, span = low / scale, high / scale - low / scale
    for position in range(max(start, first), min(stop, len(codes) - 1)):
        below, above = values[codes[position]], values[codes[position + 1]]
        number, point = max(1, int((below / scale - low) / span * n_steps)), -np.inf
        while point < below and number < n_steps:
            point = (low + number * span / n_steps) * scale
            number += 1
        scan.thresholds[position] = point
        if not below <= point < above:
            scan.purities[position] = -np.inf


@step
def log_candidate(log: Log, split: Record) -> int:
    """Copies a candidate to the log and returns its position. Once the log is full, its last entry is overwritten."""
    position = min(int(log.length[0]), len(log.tests) - 1)
    log.length[0] += 1
    log.tests[position] = split
    return position
