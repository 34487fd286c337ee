"""Steps taken only on request: equal-width thresholds, and a log of the candidates."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.grower.layout import MISSING, Classic, Ints, Log, Record, Scan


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
