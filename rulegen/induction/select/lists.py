"""Rule lists as the search holds them, and the changes that it can make to one."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rulegen.induction.bitsets import unpack
from rulegen.induction.select.inserting import insert_candidates, judge_rows, measure_rules
from rulegen.induction.select.layout import OUTCOME, Ints, Price, Scratch, Space, Verdicts
from rulegen.induction.select.polishing import polish_rules

_MOST_MOVES = 12  # for one rule in one pass


class Pool:
    """Rules, with the rows that each covers, and its numbers of tests and of further listed values."""

    def __init__(self, space: Space, rules: Ints, scratch: Scratch) -> None:
        self.rules = rules
        self.covers = np.empty((len(rules), len(space.everything)), np.int64)
        self.sizes = np.empty((len(rules), 2), np.int64)
        measure_rules(space, rules, scratch, self.covers, self.sizes)

    def costs(self, price: Price) -> Ints:
        return self.sizes[:, 0] * price.condition + self.sizes[:, 1] * price.value


class RuleList(Pool):
    """Rules in order. The last has no conditions, and is the default."""

    def __init__(self, space: Space, rules: Ints, scratch: Scratch, profits: Ints | None = None) -> None:
        super().__init__(space, rules, scratch)
        self.space, self.scratch, self.profits = space, scratch, profits
        (n_outcomes, n_rows), n_words = space.worth.shape, len(space.everything)
        self.reach = np.empty((len(rules) + 1, n_words), np.int64)
        given = np.zeros((n_outcomes, n_words), np.int64)
        self.verdicts = Verdicts(np.empty(n_rows, np.int32), np.empty(n_rows, np.int32), given)
        judge_rows(space, rules, self.covers, self.reach, self.verdicts, scratch)

    @property
    def n_rules(self) -> int:
        return len(self.rules) - 1

    @cached_property
    def loss(self) -> float:
        """How much less the list is worth than giving each row its best outcome."""
        return -float(self.verdicts.worth.sum(dtype=np.int64))

    def with_rules(self, rules: Ints, profits: Ints | None = None) -> RuleList:
        return RuleList(self.space, rules, self.scratch, profits)

    def best_default(self) -> int:
        """The outcome that is worth most on the rows left over. If there are none, the last rule can be the default."""
        left = unpack(self.reach[-2], len(self.verdicts.owner))
        if not left.any():
            return int(self.rules[-2, OUTCOME])
        return int(self.space.worth[:-1].compress(left, axis=1).sum(axis=1, dtype=np.int64).argmax())

    def polished(self, price: Price, default: int | None = None, most_moves: int = _MOST_MOVES) -> RuleList:
        """After one pass of rule post-pruning. Its `profits` say what each remaining rule gained after its price."""
        rules = self.rules.copy()
        rules[-1, OUTCOME] = default = self.best_default() if default is None else default
        profits = np.full(len(rules), np.iinfo(np.int64).max)
        below = self.space.worth[default].copy()
        polish_rules(self.space, price, rules, self.reach, below, self.scratch, most_moves, profits[:-1])
        return self.with_rules(rules[profits > 0], profits[profits > 0])

    def extended(self, pool: Pool, costs: Ints, most_rules: int) -> RuleList:
        """With the rules of the pool that gain more than they cost, the most profitable first."""
        length = len(self.rules)
        listed = np.empty((3, max(length, min(most_rules + 1, length + len(costs)))), np.int64)
        listed[0, :length], listed[1, :length] = -1, self.rules[:, OUTCOME]
        verdicts = Verdicts._make(array.copy() for array in self.verdicts)
        # Each offer is a candidate, its cost and its profit. None is taken before its profit is known.
        offers = np.column_stack([np.arange(len(costs)), costs, np.full(len(costs), np.iinfo(np.int64).max)])
        while len(offers) and length < listed.shape[1]:
            length = insert_candidates(
                self.space, pool.rules, pool.covers, offers, verdicts, self.scratch, listed, length
            )
            offers = offers[offers[:, 2] > 0]
            offers = offers[np.argsort(-offers[:, 2], kind="stable")]
        if length == len(self.rules):
            return self
        order = listed[0, :length]
        rules = pool.rules[order]
        rules[order < 0] = self.rules
        return self.with_rules(rules)
