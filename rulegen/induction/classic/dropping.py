"""Drops the rules that an ordered list can do without, the most harmful first."""

from typing import NamedTuple

import numpy as np

from rulegen.compiled import kernel, step
from rulegen.induction.bitsets import Bits, lowest_bit
from rulegen.induction.classic.judge import Judge, Losses
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Ints

_GROUP = 128  # rules whose least excess is remembered, so that a round need not look at every rule


class Dropped(NamedTuple):
    order: list[int]  # the places in the list of the rules that went
    changes: Floats  # what dropping each rule did, or would do, to the loss
    deciding: Ints  # for each row, the place of the rule that decides it in the end


class _List(NamedTuple):
    """Each row watches the first two remaining rules that match it, so that a drop touches only its watchers.

    The default, which matches every row, is the rule after the last, and it follows itself.
    """

    covers: Bits
    listed: Ints
    answers: Floats
    allowances: Floats  # minus infinity once a rule has gone
    changes: Floats
    following: Ints  # the next remaining rule
    preceding: Ints
    least: Floats  # excess of a change over its allowance, in each group of rules; NaN once one has changed
    n_watchers: Ints
    watched: Ints  # two rules for each row


def drop_rules(judge: Judge, covers: Bits, listed: Ints, answers: Floats, allowances: Floats) -> Dropped:
    """The rule at place i of the list matches the rows `covers[listed[i]]`. `answers` end with the default's.

    A rule goes if the loss rises by no more than its allowance. Each round takes the one that leaves least; of equal
    ones, the last.
    """
    size, places = len(listed), np.arange(len(listed) + 1)
    rules = _List(
        covers,
        listed,
        answers,
        allowances.copy(),
        changes=np.zeros(size + 1),
        following=np.minimum(places + 1, size),
        preceding=places - 1,
        least=np.full(size // _GROUP + 1, np.nan),
        n_watchers=np.zeros_like(places),
        watched=np.full((judge.dataset.n_rows, 2), size),
    )
    order = np.empty(size, np.int64)
    _start_watching(judge.losses, rules, np.zeros((2, covers.shape[1]), np.int64))
    n_dropped = _drop(judge.losses, rules, judge.tie, order)
    return Dropped(order[:n_dropped].tolist(), rules.changes[:-1], rules.watched[:, 0])


@kernel
def _start_watching(losses: Losses, rules: _List, matched: Bits) -> None:
    """`matched` gathers the rows that one rule, and that two rules, have matched so far."""
    for rule in range(len(rules.listed)):
        cover = rules.covers[rules.listed[rule]]
        for word in range(len(cover)):
            bits = cover[word] & ~matched[1, word]
            while bits:
                bit, bits = lowest_bit(bits), bits & (bits - 1)
                rules.watched[64 * word + bit, matched[0, word] >> bit & 1] = rule
            matched[1, word] |= matched[0, word] & cover[word]
            matched[0, word] |= cover[word]
    for row in range(len(rules.watched)):
        _count(losses, rules, row, 1)


@kernel
def _drop(losses: Losses, rules: _List, tie: float, order: Ints) -> int:
    for turn in range(len(order)):
        chosen = _most_harmful(rules, tie)
        if chosen < 0:
            return turn
        before, after, change = rules.preceding[chosen], rules.following[chosen], rules.changes[chosen]
        rules.preceding[after] = before
        if before >= 0:
            rules.following[before] = after
        _release(losses, rules, chosen)
        order[turn], rules.changes[chosen] = chosen, change
        rules.allowances[chosen], rules.least[chosen // _GROUP] = -np.inf, np.nan
    return len(order)


@step
def _most_harmful(rules: _List, tie: float) -> int:
    """The rule to drop next, or -1."""
    size, lowest, last = len(rules.listed), 0.0, -1
    for group in range(len(rules.least)):
        if np.isnan(rules.least[group]):
            rules.least[group] = np.inf
            for rule in range(group * _GROUP, min(size, (group + 1) * _GROUP)):
                rules.least[group] = min(rules.least[group], rules.changes[rule] - rules.allowances[rule])
        if rules.least[group] <= lowest + tie:
            lowest, last = min(lowest, rules.least[group]), group
    rule = min(size, (last + 1) * _GROUP) - 1
    while rule >= 0 and rules.changes[rule] - rules.allowances[rule] > lowest + tie:
        rule -= 1
    return rule


@step
def _release(losses: Losses, rules: _List, dropped: int) -> None:
    """Moves each watcher of a dropped rule on to the next rule that matches it."""
    for word in range(rules.covers.shape[1]):
        if not rules.n_watchers[dropped]:
            return
        bits = rules.covers[rules.listed[dropped], word]
        while bits:
            bit, bits = lowest_bit(bits), bits & (bits - 1)
            row = 64 * word + bit
            first, second = rules.watched[row, 0], rules.watched[row, 1]
            if dropped == first or dropped == second:  # noqa: SIM109 (numba would build a tuple)
                later = rules.following[second]
                while later < len(rules.listed) and not rules.covers[rules.listed[later], word] >> bit & 1:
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
    rules.least[first // _GROUP] = np.nan
    rules.n_watchers[first] += sign
    rules.n_watchers[second] += sign
