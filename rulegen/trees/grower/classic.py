"""Steps that only the textbook algorithms take: equal-width thresholds, and a log of the candidates."""

import numpy as np

from rulegen.compiled import step
from rulegen.trees.grower.layout import MISSING, Classic, Ints, Log, Record, Work


@step
def breakpoint_between(classic: Classic, column: int, present: Ints, position: int) -> float:
    """The first equal-width breakpoint that separates the code at `position` from the next, or else NaN."""
    if present[position] == MISSING or position + 1 == len(present):
        return np.inf  # the test is whether the value is missing
    values = classic.values[classic.offsets[column] :]
    low, high = values[present[int(present[0] == MISSING)]], values[present[-1]]
    below, above = values[present[position]], values[present[position + 1]]
    scale = 1.0 if high - low < 1e300 else 2.0**32  # a range, or a multiple of it, can exceed the largest double
    low, span = low / scale, high / scale - low / scale
    guess = int((below / scale - low) / span * (classic.breakpoints + 1))
    for number in range(max(1, guess), min(guess + 2, classic.breakpoints) + 1):
        point = (low + number * span / (classic.breakpoints + 1)) * scale
        if below <= point < above:
            return float(point)
    return np.nan


@step
def log_candidate(log: Log, work: Work, split: Record) -> int:
    """Copies a candidate to the log and returns its position. Once the log is full, its last entry is overwritten."""
    progress = work.progress[0]
    position = min(int(progress.n_logged), len(log.tests) - 1)
    progress.n_logged += 1
    log.tests[position] = split
    return position
