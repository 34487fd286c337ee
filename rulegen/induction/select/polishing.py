"""Rule post-pruning in place: each rule is improved against the rules above and below it, or deleted."""

import numpy as np
from numpy.typing import NDArray

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import Bits, list_rows
from rulegen.induction.select.conditions import cost_of_rule, drop_condition, mark_rule, size_of, size_of_rule
from rulegen.induction.select.layout import FIRST, LENGTH, LONGEST, OUTCOME, Ints, Price, Scratch, Space
from rulegen.induction.select.scanning import best_condition

_STRIDE = 16  # rows


@kernel
def polish_rules(
    space: Space,
    price: Price,
    rules: Ints,
    reach: Bits,
    below: NDArray[np.int32],
    scratch: Scratch,
    most_moves: int,
    profits: Ints,
) -> None:
    """Goes from the last rule to the first. `profits` gets what each gains after its price; the others must go.

    `reach` holds the rows that reach each rule, and one empty set. `below` starts as each row's worth under the
    default, and follows its worth under the rules that have been passed.
    """
    nothing = reach[len(reach) - 1]
    for position in range(len(profits) - 1, -1, -1):
        rule = rules[position]
        for move in range(most_moves + 1):
            mark_rule(space, rule, reach[position], scratch)
            rows = scratch.rows[: list_rows(scratch.covered, nothing, scratch.rows)]
            if not move:
                _choose_outcome(space, rule, rows)
            gain = _total(space.worth[rule[OUTCOME]], rows) - _total(below, rows)
            profits[position] = gain - cost_of_rule(space, price, rule)
            if move == most_moves:
                break
            _tally(space, rule, below, nothing, scratch)
            if not _make_best_move(space, price, rule, scratch):
                break
        if profits[position] > 0:
            mark_rule(space, rule, space.everything, scratch)
            worth = space.worth[rule[OUTCOME]]
            for at in range(list_rows(scratch.covered, nothing, scratch.rows)):
                below[scratch.rows[at]] = worth[scratch.rows[at]]


@step
def _choose_outcome(space: Space, rule: Ints, rows: NDArray[np.uint32]) -> None:
    """Gives the rule the outcome that is worth most on its rows. The last one is abstention, which is for defaults."""
    best = _total(space.worth[rule[OUTCOME]], rows)
    for outcome in range(len(space.worth) - 1):
        # No worth is above zero, so most outcomes are out of the race after a few rows.
        total = start = 0
        while total > best and start < len(rows):
            total += _total(space.worth[outcome], rows[start : start + _STRIDE])
            start += _STRIDE
        if total > best:
            best, rule[OUTCOME] = total, outcome


@step
def _total(worth: NDArray[np.int32], rows: NDArray[np.uint32]) -> int:
    total = 0
    for at in range(len(rows)):
        total += worth[rows[at]]
    return total


@step
def _tally(space: Space, rule: Ints, below: NDArray[np.int32], nothing: Bits, scratch: Scratch) -> None:
    """For each condition, sums the gains of the rows that pass all the others, by column and code."""
    worth, first = space.worth[rule[OUTCOME]], scratch.histograms[0]
    for slot in range(rule[LENGTH] + 1):
        histogram, total = scratch.histograms[slot], 0
        if slot:
            n_rows = list_rows(scratch.near, scratch.passes[slot - 1], scratch.rows)
            for cell in range(len(histogram)):
                histogram[cell] = first[cell]
        else:
            n_rows = list_rows(scratch.covered, nothing, scratch.rows)
            for cell in range(len(histogram)):
                histogram[cell] = 0
        for at in range(n_rows):
            row = scratch.rows[at]
            gain = np.int64(worth[row]) - below[row]
            if gain:
                total += gain
                cells = space.cells[row]
                for column in range(len(cells)):
                    histogram[cells[column]] += gain
        scratch.totals[slot] = total + (scratch.totals[0] if slot else 0)


@step
def _make_best_move(space: Space, price: Price, rule: Ints, scratch: Scratch) -> bool:
    """Adds, replaces or drops one condition, if that pays. Moving a threshold is one way to replace it."""
    length, room = rule[LENGTH], price.longest - size_of_rule(space, rule)[0]
    best, best_slot, best_new = scratch.totals[0], -1, -1
    for slot in range(length, -1, -1):
        n_tests, n_values = size_of(space, rule[FIRST + slot - 1]) if slot else (0, 0)
        refund = n_tests * price.condition + n_values * price.value
        if slot and length > 1 and scratch.totals[slot] + refund > best:
            best, best_slot, best_new = scratch.totals[slot] + refund, slot, -1
        if room + n_tests > 0 and (slot or length < LONGEST):
            gain, new = best_condition(space, price, scratch.histograms[slot], room + n_tests, best - refund)
            if new >= 0:
                best, best_slot, best_new = gain + refund, slot, new
    if best_slot > 0:
        drop_condition(rule, best_slot - 1)
    if best_new >= 0:
        rule[FIRST + rule[LENGTH]] = best_new
        rule[LENGTH] += 1
    return best_slot >= 0
