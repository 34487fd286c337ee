"""Finds the rules and conditions that a list can do without.

Each can be deleted alone, or all of them together, without changing a prediction.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.lists import EVERY
from rulegen.logic.space import Space
from rulegen.logic.witnesses import RULE_SHARE, is_possible, point_in

_STEPS_PER_PART = 10


class IdlePart(NamedTuple):
    """A part of a rule's condition that never changes whether the rule fires."""

    position: int
    part: Expr
    is_alternative: bool  # it is one of several ways to meet the condition, not one of several requirements
    needs_earlier: bool  # it would matter if the rule came first


class Doubt(NamedTuple):
    question: str
    reason: str


class Review:
    """Positions are those in `rules.deciders`."""

    def __init__(self, program: Program) -> None:
        self.contradictory: dict[int, list[Expr]] = {}  # the conditions that no row meets together
        self.shadowed: dict[int, list[int]] = {}  # the earlier rules that together take all its rows
        self.redundant: list[int] = []
        self.idle: list[IdlePart] = []
        self.doubts: dict[int, Doubt] = {}
        self._program = program
        self._space = Space(program)
        self._grid, self._view = self._space.grid, self._space.views[0]
        self._list = self._view.clause_list
        self._kept = EVERY  # less the rules that have been found dead or redundant
        rules = range(len(program.conditions))
        for position in range(len(program.rules.deciders)):
            self._ask(self._find_dead, position, "can fire")
        for position in reversed(rules):
            self._ask(self._find_redundant, position, "is needed")
        for position in rules:
            self._ask(self._find_idle, position, "needs all its conditions")

    def _ask(self, find: Callable[[int], None], position: int, question: str) -> None:
        if self._kept >> position & 1:
            self._grid.ration(RULE_SHARE)
            try:
                find(position)
            except Undecided as undecided:
                self.doubts.setdefault(position, Doubt(question, undecided.message))

    def _find_dead(self, position: int) -> None:
        if is_possible(self._space, [self._list.decided_by(position)]):
            return
        own = self._list.regions[position]
        if point_in(self._space, own) is None:
            parts = ex.conjuncts(self._program.rules.rules[position].condition)
            regions = {i: self._view.region(self._program.lower(part)) for i, part in enumerate(parts)}
            self.contradictory[position] = [parts[i] for i in self._conflict(Region(self._grid.all), regions)]
        else:
            earlier = self._list.earlier(own.box, position)
            escapes = {i: Region(self._grid.all, (self._list.regions[i],)) for i in earlier}
            self.shadowed[position] = self._conflict(own, escapes)
        if position < len(self._program.conditions):  # the default stays, and takes over from any deleted rule
            self._kept ^= 1 << position

    def _conflict(self, rows: Region, demands: dict[int, Region]) -> list[int]:
        """A few of the demands that none of the rows meets together, given that none meets them all."""

        def meeting(chosen: list[int]) -> int | None:
            return point_in(self._space, self._grid.meet([rows, *(demands[i] for i in chosen)]))

        self._grid.ration(RULE_SHARE)
        with contextlib.suppress(Undecided):
            if alone := next(([i] for i in demands if meeting([i]) is None), None):
                return alone
            chosen: list[int] = []
            while (point := meeting(chosen)) is not None:
                chosen.append(next(i for i, demand in demands.items() if not self._grid.first_at([demand], point)))
            for i in list(chosen):
                if meeting(rest := [other for other in chosen if other != i]) is None:
                    chosen = rest
            return sorted(chosen)
        return list(demands)

    def _find_redundant(self, position: int) -> None:
        rows, outcome = self._list.decided_by(position), self._list.clauses[position].outcome

        def is_needed(among: int) -> bool:
            return is_possible(self._space, self._list.concluding_otherwise(rows, outcome, among))

        later = EVERY << position + 1
        if not (is_needed(later & self._kept) or is_needed(later)):
            self._kept ^= 1 << position
            self.redundant.append(position)

    def _find_idle(self, position: int) -> None:
        condition = self._program.rules.rules[position].condition
        self.idle += self._idle_parts(position, condition, True, Region(self._grid.all))

    def _idle_parts(self, position: int, fact: Expr, truth: bool, context: Region) -> Iterator[IdlePart]:
        """`fact` is a part of the rule's condition, and on the rows of `context` the rule fires if it is `truth`."""
        if isinstance(fact, ex.Not):
            yield from self._idle_parts(position, fact.operand, not truth, context)
            return
        grid, parts = self._grid, _parts(fact)
        is_alternative = isinstance(fact, ex.Or) == truth
        # Where each part leaves the result to the others: a requirement where it is met, an alternative where not.
        regions = (self._view.region(self._program.lower(part), truth) for part in parts)
        neutral = dict(enumerate(map(grid.outside, regions) if is_alternative else regions))

        def left_to(at: int) -> Region:
            grid.spend(_STEPS_PER_PART * len(neutral))
            return grid.meet([context, *(region for i, region in neutral.items() if i != at)])

        for at in reversed(range(len(parts))):
            decisive = grid.meet([left_to(at), grid.outside(neutral[at])])
            reached = self._list.any_reaching(decisive, position, self._kept)
            if len(neutral) > 1 and not is_possible(self._space, reached):
                del neutral[at]
                yield IdlePart(position, parts[at], is_alternative, point_in(self._space, decisive) is not None)
        for at in neutral:
            is_compound = isinstance(parts[at], ex.Not | ex.And | ex.Or | ex.Between)
            if is_compound and (inner := list(self._idle_parts(position, parts[at], truth, left_to(at)))):
                yield from inner
                return  # what is idle in the other parts may depend on this one staying as it is


def _parts(fact: Expr) -> tuple[Expr, ...]:
    if isinstance(fact, ex.Between):
        return fact.bounds()
    return fact.parts if isinstance(fact, ex.And | ex.Or) else ()
