"""Steps that only the textbook algorithms take: equal-width thresholds, and a log of the candidates."""

import numpy as np

from rulegen.trees.grower.jit import step
from rulegen.trees.grower.layout import MISSING, Classic, Ints, Record, Work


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
def log_candidate(classic: Classic, work: Work, split: Record) -> Record:
    """Copies a candidate to the log. Once that is full its last entry is overwritten, and the count goes on."""
    progress = work.progress[0]
    position = min(progress.n_logged, len(classic.log) - 1)
    progress.n_logged += 1
    classic.log[position] = split
    return classic.log[position]
