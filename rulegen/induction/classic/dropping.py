"""Drops the rules that an ordered list can do without, the most harmful first."""

from typing import NamedTuple

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import count_ones
from rulegen.induction.classic.judge import Floats, Ints, Judge, Losses


class _List(NamedTuple):
    """Each row watches the first two remaining rules that match it, so that a drop touches only its watchers.

    The default, which matches every row, is the rule after the last, and it follows itself.
    """

    covers: Ints
    answers: Floats
    changes: Floats
    following: Ints  # the next remaining rule
    n_watchers: Ints
    watched: Ints  # two rules for each row


def drop_rules(judge: Judge, covers: Ints, answers: Floats, allowances: Floats) -> tuple[list[int], Floats, Ints]:
    """Gives the rules dropped, in order; what dropping each rule did or would do to the loss; and each row's rule.

    `covers` are bitsets of the rows that each rule matches, and `answers` end with the default's. A rule goes if the
    loss rises by no more than its allowance. Each round takes the one that leaves least; of equal ones, the last.
    """
    size = len(covers)
    following, watched = np.minimum(np.arange(1, size + 2), size), np.full((judge.dataset.n_rows, 2), size)
    rules = _List(covers, answers, np.zeros(size + 1), following, np.zeros(size + 1, np.int64), watched)
    _start_watching(judge.losses, rules, np.zeros((2, covers.shape[1]), np.int64))
    order = np.empty(size, np.int64)
    n_dropped = _drop(judge.losses, rules, allowances, judge.tie, order)
    return order[:n_dropped].tolist(), rules.changes[:-1], watched[:, 0]


@kernel
def _start_watching(losses: Losses, rules: _List, matched: Ints) -> None:
    """`matched` gathers the rows that one rule, and that two rules, have matched so far."""
    for rule in range(len(rules.covers)):
        for word in range(matched.shape[1]):
            bits = rules.covers[rule, word] & ~matched[1, word]
            while bits:
                bit = count_ones(~bits & (bits - 1))
                rules.watched[64 * word + bit, matched[0, word] >> bit & 1] = rule
                bits &= bits - 1
            matched[1, word] |= matched[0, word] & rules.covers[rule, word]
            matched[0, word] |= rules.covers[rule, word]
    for row in range(len(rules.watched)):
        _count(losses, rules, row, 1)


@kernel
def _drop(losses: Losses, rules: _List, allowances: Floats, tie: float, order: Ints) -> int:
    default, head = len(order), 0
    for turn in range(default):
        chosen = before = previous = -1
        rule, least = head, 0.0
        while rule < default:
            if rules.changes[rule] - allowances[rule] <= least + tie:
                chosen, before, least = rule, previous, min(least, rules.changes[rule] - allowances[rule])
            previous, rule = rule, rules.following[rule]
        if chosen < 0:
            return turn
        if before < 0:
            head = rules.following[chosen]
        else:
            rules.following[before] = rules.following[chosen]
        order[turn], change = chosen, rules.changes[chosen]
        _release(losses, rules, chosen)
        rules.changes[chosen] = change
    return default


@step
def _release(losses: Losses, rules: _List, dropped: int) -> None:
    """Moves each watcher of a dropped rule on to the next rule that matches it."""
    for word in range(rules.covers.shape[1]):
        if not rules.n_watchers[dropped]:
            return
        bits = rules.covers[dropped, word]
        while bits:
            bit = count_ones(~bits & (bits - 1))
            row, bits = 64 * word + bit, bits & (bits - 1)
            first, second = rules.watched[row, 0], rules.watched[row, 1]
            if dropped == first or dropped == second:  # noqa: SIM109 (numba would build a tuple)
                later = rules.following[second]
                while later < len(rules.covers) and not rules.covers[later, word] >> bit & 1:
                    later = rules.following[later]
                _count(losses, rules, row, -1)
                rules.watched[row, 0], rules.watched[row, 1] = second if dropped == first else first, later
                _count(losses, rules, row, 1)


@step
def _count(losses: Losses, rules: _List, row: int, sign: int) -> None:
    """Adds a row to the figures of the rules that it watches, or takes it out."""
    first, second, y = rules.watched[row, 0], rules.watched[row, 1], losses.y[row]
    old, new = rules.answers[first], rules.answers[second]
    if len(losses.costs):
        rise = losses.costs[int(y), int(new)] - losses.costs[int(y), int(old)]
    else:
        rise = (old - new) * (2 * y - old - new)
    rules.changes[first] += sign * losses.weights[row] * rise
    rules.n_watchers[first] += sign
    rules.n_watchers[second] += sign
