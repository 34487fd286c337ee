"""Steers the search for the list whose worth, less the price of its conditions, is greatest."""

import math
from dataclasses import dataclass

import numpy as np

from rulegen.induction.select.candidates import propose_exceptions
from rulegen.induction.select.growing import Grower
from rulegen.induction.select.kicks import factored, promoted, thinned, variants
from rulegen.induction.select.layout import OUTCOME, RULE_WIDTH, Price, scratch_for
from rulegen.induction.select.lists import Pool, RuleList
from rulegen.induction.select.problem import Problem
from rulegen.threads import parallel_map

_CHAINS = 2  # independent searches, of which the best wins
_IMPURITY = 0.2  # the share of wrong rows that the first cover puts up with
_TYPICAL = 50  # conditions, which the first cover assumes before there is a list to measure
_KICKS = 4
_KICKS_AT_THE_LIMIT = 12  # a list that may not grow is short, and has the most dead ends
_MANY_ROWS, _REFINEMENTS = 50_000, 4  # only many rows can place the small steps of a slanted boundary
_ON_TRIAL = 0.5  # of its price gets a rough candidate in, to be polished and then judged at the full price
_VALUE = 0.2  # of a condition's price, for each further value in a set
_SHORT = 5  # conditions that read as easily as none


@dataclass(frozen=True)
class Limits:
    rules: int
    tests: int  # in one rule


def search(problem: Problem, pool: Pool, grower: Grower, limits: Limits) -> RuleList:
    chains = [_Chain(problem, pool, grower, limits, number) for number in range(_CHAINS)]
    return _true_to_the_rows(problem, max(parallel_map(_Chain.run, chains), key=chains[0].value))


class _Chain:
    def __init__(self, problem: Problem, pool: Pool, grower: Grower, limits: Limits, number: int) -> None:
        self.problem, self.pool, self.grower, self.limits, self.number = problem, pool, grower, limits, number
        self.rng = np.random.default_rng([grower.seed, number])

    def run(self) -> RuleList:
        best = self._improved(self._first_cover(), self.pool)
        exceptions = propose_exceptions(self.grower, self.problem, self.limits.tests, best, self.number)
        best = self._better(best, self._improved(best, Pool(best.space, exceptions, best.scratch), _ON_TRIAL))
        # Single changes soon stop paying, so kick the list, rebuild it, and keep the result if it is better.
        for kick in range(_KICKS_AT_THE_LIMIT if best.n_rules == self.limits.rules else _KICKS):
            kicked = None if kick else factored(best)
            trial = best.with_rules(thinned(best, self.rng) if kicked is None else kicked)
            best = self._better(best, self._improved(trial.polished(self._price(best)), self.pool))
        for _ in range(_REFINEMENTS if len(best.verdicts.owner) > _MANY_ROWS else 1):
            shifted = Pool(best.space, variants(best, self.rng), best.scratch)
            best = self._better(best, self._improved(best, shifted, _ON_TRIAL))
        return best

    def value(self, rules: RuleList) -> float:
        size, problem = _size(rules), self.problem
        return -rules.loss - problem.chance_gain * size - problem.growth_gain * math.log(_SHORT + size)

    def _better(self, best: RuleList, trial: RuleList) -> RuleList:
        return max(trial, best, key=self.value)

    def _price(self, rules: RuleList) -> Price:
        """The slope of `value`."""
        return self._priced(self.problem.chance_gain + self.problem.growth_gain / (_SHORT + _size(rules)))

    def _priced(self, condition: float) -> Price:
        return Price(max(2, int(condition)), max(1, int(_VALUE * condition)), self.limits.tests)

    def _first_cover(self) -> RuleList:
        """Covers the rows with the purest rules first, against a default that abstains at a small cost."""
        space = self.problem.space._replace(worth=self.problem.space.worth.copy())
        abstention = len(space.worth) - 1
        rules, scratch = np.zeros((1, RULE_WIDTH), np.int64), scratch_for(space)
        rules[0, OUTCOME] = abstention
        space.worth[abstention] = -_IMPURITY * self.problem.stakes
        # A covered row gains only that share of its stake, so the price shrinks too.
        price = self._priced(2 * _IMPURITY * (self.problem.chance_gain + self.problem.growth_gain / _TYPICAL))
        cover = RuleList(space, rules, scratch).extended(self.pool, self.pool.costs(price), 2 * self.limits.rules)
        cover = cover.polished(price, abstention)
        # The default spares the rules of its own outcome, so the chains try those that need the most conditions.
        spent = np.bincount(cover.rules[:-1, OUTCOME], cover.sizes[:-1, 0], abstention)
        return cover.polished(self._price(cover), np.argsort(-spent, kind="stable")[self.number % abstention])

    def _improved(self, rules: RuleList, pool: Pool, share: float = 1) -> RuleList:
        """Reorders, inserts the candidates that pay that share of their price, prunes, and meets the limit."""
        price = self._price(rules)
        if not np.array_equal(reordered := promoted(rules, price.condition), rules.rules):
            rules = rules.with_rules(reordered)
        rules = rules.extended(pool, (share * pool.costs(price)).astype(np.int64), self.limits.rules + 2)
        rules = rules.polished(price)
        while (excess := rules.n_rules - self.limits.rules) > 0:
            assert rules.profits is not None
            weakest = np.argsort(rules.profits, kind="stable")[: (excess + 1) // 2]
            rules = rules.with_rules(np.delete(rules.rules, weakest, axis=0)).polished(price)
        return rules


def _size(rules: RuleList) -> float:
    n_tests, n_values = rules.sizes.sum(axis=0).tolist()
    return float(n_tests + _VALUE * n_values)


def _true_to_the_rows(problem: Problem, rules: RuleList) -> RuleList:
    """Deletes the rules that the votes alone support, since a person can defend only what the real rows show."""
    plain = RuleList(problem.plain_space, rules.rules, rules.scratch)
    while not np.array_equal((checked := plain.polished(Price(0, 0, 0), most_moves=0)).rules, plain.rules):
        plain = checked
    return rules.with_rules(plain.rules)
