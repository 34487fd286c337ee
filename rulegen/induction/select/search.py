"""Steers the search for the list whose worth, less the price of its conditions, is greatest."""

import math
from dataclasses import dataclass

import numpy as np

from rulegen.induction.select.candidates import propose_exceptions
from rulegen.induction.select.growing import Grower
from rulegen.induction.select.kicks import factored, thinned, variants
from rulegen.induction.select.layout import OUTCOME, RULE_WIDTH, Price, scratch_for
from rulegen.induction.select.lists import Pool, RuleList
from rulegen.induction.select.problem import Problem
from rulegen.threads import parallel_map

_CHAINS = 2  # independent searches, of which the best wins
_IMPURITIES = (0.1, 0.3)  # the shares of wrong rows that the steps of the first cover put up with
_KICKS = 4
_KICKS_LIMITED = 12
_VALUE = 0.2  # of a condition's price, for each further value in a set
_SHORT = 5  # conditions that read as easily as none


@dataclass(frozen=True)
class Limits:
    rules: int
    tests: int  # in one rule


def search(problem: Problem, pool: Pool, grower: Grower, limits: Limits, seed: int) -> RuleList:
    chains = [_Chain(problem, pool, grower, limits, number, seed) for number in range(_CHAINS)]
    return _true_to_the_rows(problem, max(parallel_map(_Chain.run, chains), key=chains[0].value))


class _Chain:
    def __init__(self, problem: Problem, pool: Pool, grower: Grower, limits: Limits, number: int, seed: int) -> None:
        self.grower = grower
        self.problem, self.pool, self.limits, self.number = problem, pool, limits, number
        self.rng = np.random.default_rng([seed, number])

    def run(self) -> RuleList:
        best = self._improved(self._first_cover(), self.pool)
        if _EXC:
            exceptions = propose_exceptions(self.grower, self.problem, self.limits.tests, best, self.number)
            best = max(self._improved(best, Pool(best.space, exceptions, best.scratch), _EXC), best, key=self.value)
        # Single changes soon stop paying, so kick the list, rebuild it, and keep the result if it is better.
        for number in range(_KICKS_LIMITED if best.n_rules == self.limits.rules else _KICKS):
            kicked = factored(best) if number in _FACTOR else None
            trial = best.with_rules(thinned(best, self.rng) if kicked is None else kicked)
            best = max(self._improved(trial.polished(self._price(best)), self.pool), best, key=self.value)
        for _ in range(_LAST):
            pool = Pool(best.space, variants(best, self.rng), best.scratch)
            best = max(self._improved(best, pool, _DISC), best, key=self.value)
        return best

    def value(self, rules: RuleList) -> float:
        size, problem = _size(rules), self.problem
        worth = float(rules.verdicts.worth.sum(dtype=np.int64))
        return worth - problem.chance_gain * size - problem.doubling_gain * math.log(_SHORT + size)

    def _price(self, rules: RuleList) -> Price:
        """The slope of `value`."""
        return self._priced(self.problem.chance_gain + self.problem.doubling_gain / (_SHORT + _size(rules)))

    def _priced(self, condition: float) -> Price:
        return Price(max(2, int(condition)), max(1, int(_VALUE * condition)), self.limits.tests)

    def _first_cover(self) -> RuleList:
        """Covers the rows with the purest rules first, against a default that abstains at a rising cost."""
        space = self.problem.space._replace(worth=self.problem.space.worth.copy())
        abstention = len(space.worth) - 1
        rules, scratch = np.zeros((1, RULE_WIDTH), np.int64), scratch_for(space)
        rules[0, OUTCOME] = abstention
        for impurity in _IMPURITIES:
            space.worth[abstention] = -impurity * self.problem.stakes
            cover = RuleList(space, rules, scratch)
            price = self._priced(self.problem.chance_gain * impurity * _COVER + self.problem.doubling_gain / 100)
            cover = cover.extended(self.pool, self.pool.costs(price), 2 * self.limits.rules).polished(price, abstention)
            rules = cover.rules
        # The default spares the rules of its own outcome, so the chains try those that need the most conditions.
        spent = np.bincount(rules[:-1, OUTCOME], cover.sizes[:-1, 0], abstention)
        default = np.argsort(-spent, kind="stable")[self.number % abstention]
        return cover.polished(self._price(cover), default)

    def _improved(self, rules: RuleList, pool: Pool, share: float = 1) -> RuleList:
        price = self._price(rules)
        rules = rules.extended(pool, (share * pool.costs(price)).astype(np.int64), self.limits.rules + 2)
        # A rule moves up as a free copy, after which the original gains nothing.
        rules = rules.extended(rules, np.where(rules.sizes[:, 0] > 0, 0, 2**62), 2 * len(rules.rules)).polished(price)
        while (excess := rules.n_rules - self.limits.rules) > 0:
            assert rules.profits is not None
            weakest = np.argsort(rules.profits, kind="stable")[: (excess + 1) // 2]
            rules = rules.with_rules(np.delete(rules.rules, weakest, axis=0)).polished(price)
        return rules


_COVER = 1.4
_LAST = 2
_EXC = 0.5
_FACTOR = (0,)
_DISC = 0.5


def _size(rules: RuleList) -> float:
    n_tests, n_values = rules.sizes.sum(axis=0).tolist()
    return float(n_tests + _VALUE * n_values)


def _true_to_the_rows(problem: Problem, rules: RuleList) -> RuleList:
    """Deletes the rules that the votes alone support, since a person can defend only what the real rows show."""
    plain = RuleList(problem.space._replace(worth=problem.plain_worth), rules.rules, rules.scratch)
    while not np.array_equal((checked := plain.polished(Price(0, 0, 0), most_moves=0)).rules, plain.rules):
        plain = checked
    return rules.with_rules(plain.rules)
