"""Puts candidate rules into a list, each where it gains most."""

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import Bits, list_rows
from rulegen.induction.select.conditions import copy_into, mark_rule, size_of_rule
from rulegen.induction.select.layout import OUTCOME, Ints, Scratch, Space, Verdicts

# A candidate whose profit has fallen below this share of what it was ranked by waits for the next sweep.
_STALE = 0.6


@kernel
def measure_rules(space: Space, rules: Ints, scratch: Scratch, covers: Bits, sizes: Ints) -> None:
    """The rows that each rule covers, and its numbers of tests and of further listed values."""
    for position in range(len(rules)):
        mark_rule(space, rules[position], space.everything, scratch)
        copy_into(scratch.covered, covers[position])
        sizes[position, 0], sizes[position, 1] = size_of_rule(space, rules[position])


@kernel
def judge_rows(space: Space, rules: Ints, covers: Bits, reach: Bits, verdicts: Verdicts, scratch: Scratch) -> None:
    """Runs a list that ends in its default. `reach` gets the rows that reach each rule, and then an empty set."""
    copy_into(space.everything, reach[0])
    for position in range(len(rules)):
        outcome, waiting, left = rules[position, OUTCOME], reach[position], reach[position + 1]
        for at in range(len(left)):
            left[at] = waiting[at] & ~covers[position, at]
            verdicts.given[outcome, at] |= waiting[at] & covers[position, at]
        for at in range(list_rows(waiting, left, scratch.rows)):
            row = scratch.rows[at]
            verdicts.owner[row], verdicts.worth[row] = position, space.worth[outcome, row]


@kernel
def insert_candidates(
    space: Space,
    candidates: Ints,
    covers: Bits,
    offers: Ints,
    verdicts: Verdicts,
    scratch: Scratch,
    listed: Ints,
    length: int,
) -> int:
    """Tries each offer (candidate, price, profit) in turn, updates its profit, and returns the new length.

    `listed` has three rows: which rule stands at each position, its outcome, and working room.
    """
    order, outcomes = listed[0], listed[1]
    for offer in range(len(offers)):
        candidate, price, profit = offers[offer, 0], offers[offer, 1], offers[offer, 2]
        outcome, cover = candidates[candidate, OUTCOME], covers[candidate]
        gain, place = _best_place(space, outcome, cover, verdicts, scratch, listed[2, :length])
        offers[offer, 2] = gain - price
        if gain - price < _STALE * profit or length == len(order):
            continue
        offers[offer, 2] = 0
        for position in range(length, place, -1):
            order[position], outcomes[position] = order[position - 1], outcomes[position - 1]
        order[place], outcomes[place] = candidate, outcome
        for row in range(len(verdicts.owner)):
            verdicts.owner[row] += verdicts.owner[row] >= place
        length += 1
        for at in range(len(cover)):
            scratch.near[at] = 0
        for at in range(list_rows(cover, scratch.near, scratch.rows)):
            taken = scratch.rows[at]
            if verdicts.owner[taken] > place:
                word, bit = taken >> 6, 1 << (taken & 63)
                verdicts.given[outcomes[verdicts.owner[taken]], word] &= ~bit
                verdicts.given[outcome, word] |= bit
                verdicts.owner[taken], verdicts.worth[taken] = place, space.worth[outcome, taken]
    return length


@step
def _best_place(
    space: Space, outcome: int, cover: Bits, verdicts: Verdicts, scratch: Scratch, by_owner: Ints
) -> tuple[int, int]:
    """A rule takes its rows from the rules below it. Of equal places the lowest wins, where it needs fewest tests."""
    worth = space.worth[outcome]
    for position in range(len(by_owner)):
        by_owner[position] = 0
    for at in range(list_rows(cover, verdicts.given[outcome], scratch.rows)):
        row = scratch.rows[at]
        by_owner[np.uint32(verdicts.owner[row])] += np.int64(worth[row]) - verdicts.worth[row]
    gain = best = place = 0
    for position in range(len(by_owner) - 1, -1, -1):
        gain += by_owner[position]
        if gain > best:
            best, place = gain, position
    return best, place
