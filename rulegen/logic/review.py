"""Finds the rules and conditions that a list can do without.

Each can be deleted alone, or all of them together, without changing a prediction.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rulegen.language import expressions as ex
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.lists import concluding_otherwise, decided_by
from rulegen.logic.space import Clause, Space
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
        self._lower = functools.cache(program.lower)
        self._clauses = self._view.clauses
        self._kept = dict(enumerate(self._clauses))
        rules = range(len(program.conditions))
        for position in range(len(self._clauses)):
            self._ask(self._find_dead, position, "can fire")
        for position in reversed(rules):
            self._ask(self._find_redundant, position, "is needed")
        for position in rules:
            self._ask(self._find_idle, position, "needs all its conditions")

    def _ask(self, find: Callable[[int], None], position: int, question: str) -> None:
        if position in self._kept:
            self._grid.ration(RULE_SHARE)
            try:
                self._grid.spend(len(self._clauses))
                find(position)
            except Undecided as undecided:
                self.doubts.setdefault(position, Doubt(question, undecided.message))

    def _find_dead(self, position: int) -> None:
        rows = decided_by(self._clauses, position)
        if is_possible(self._space, [rows]):
            return
        own = self._clauses[position].region
        if point_in(self._space, own) is None:
            parts = ex.conjuncts(self._program.rules.rules[position].condition)
            regions = {i: self._view.region(self._lower(part)) for i, part in enumerate(parts)}
            self.contradictory[position] = [parts[i] for i in self._conflict(Region(self._grid.all), regions)]
        else:
            earlier = [clause.region for clause in self._clauses[:position]]
            escapes = {i: Region(self._grid.all, (earlier[i],)) for i in self._grid.overlapping(own.box, earlier)}
            self.shadowed[position] = self._conflict(own, escapes)
        if position < len(self._program.conditions):  # the default stays, and takes over from any deleted rule
            del self._kept[position]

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
        def is_needed(later: list[Clause]) -> bool:
            rows, outcome = decided_by(self._clauses, position), self._clauses[position].outcome
            return is_possible(self._space, concluding_otherwise(self._grid, rows, outcome, later))

        kept = [clause for i, clause in self._kept.items() if i > position]
        if not (is_needed(kept) or is_needed(self._clauses[position + 1 :])):
            del self._kept[position]
            self.redundant.append(position)

    def _find_idle(self, position: int) -> None:
        earlier = tuple(clause.region for i, clause in self._kept.items() if i < position)
        condition = self._program.rules.rules[position].condition
        for part, is_alternative, decisive in self._idle_parts(condition, True, Region(self._grid.all), earlier):
            self.idle.append(IdlePart(position, part, is_alternative, point_in(self._space, decisive) is not None))

    def _idle_parts(
        self, fact: Expr, truth: bool, context: Region, earlier: tuple[Region, ...]
    ) -> Iterator[tuple[Expr, bool, Region]]:
        """Each idle part, with the rows on which it alone would tip the balance if no earlier rule took them."""
        if isinstance(fact, ex.Not):
            yield from self._idle_parts(fact.operand, not truth, context, earlier)
            return
        grid, parts = self._grid, _parts(fact)
        is_alternative = isinstance(fact, ex.Or) == truth
        # Where each part leaves the result to the others: a requirement where it is met, an alternative where not.
        regions = (self._view.region(self._lower(part), truth) for part in parts)
        neutral = dict(enumerate(map(grid.outside, regions) if is_alternative else regions))

        def left_to(at: int) -> Region:
            grid.spend(_STEPS_PER_PART * len(neutral))
            return grid.meet([context, *(region for i, region in neutral.items() if i != at)])

        for at in reversed(range(len(parts))):
            decisive = grid.meet([left_to(at), grid.outside(neutral[at])])
            if len(neutral) > 1 and not is_possible(self._space, [Region(decisive.box, decisive.holes + earlier)]):
                del neutral[at]
                yield parts[at], is_alternative, decisive
        for at in neutral:
            if isinstance(parts[at], ex.Not | ex.And | ex.Or | ex.Between) and (
                inner := list(self._idle_parts(parts[at], truth, left_to(at), earlier))
            ):
                yield from inner
                return  # what is idle in the other parts may depend on this one staying as it is


def _parts(fact: Expr) -> tuple[Expr, ...]:
    match fact:
        case ex.Between(low, low_relation, subject, high_relation, high):
            sides = (low, low_relation, subject), (subject, high_relation, high)
            return tuple(ex.Compare(*side, span=_spanning(side[0], side[2])) for side in sides)
        case ex.And(parts) | ex.Or(parts):
            return parts
    return ()


def _spanning(first: Expr, last: Expr) -> ex.Span | None:
    return ex.Span(first.span.start, last.span.end) if first.span and last.span else None
