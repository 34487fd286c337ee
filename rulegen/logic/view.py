"""Turns the conditions of one program into regions of a space."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from rulegen.language import expressions as ex
from rulegen.language.contract import LARGEST_WHOLE
from rulegen.language.expressions import Expr, Relation
from rulegen.language.program import Program
from rulegen.language.ruleset import Input
from rulegen.language.words import constant_text
from rulegen.logic.axes import MISSING, Ordered
from rulegen.logic.case import Case, comparable
from rulegen.logic.grid import Region
from rulegen.logic.lists import Clause, ClauseList
from rulegen.logic.terms import Term

if TYPE_CHECKING:
    from rulegen.logic.space import Space


class View:
    """One program's expressions as regions of the space."""

    def __init__(self, space: Space, program: Program) -> None:
        self.space = space
        self.program = program
        self._constants = Case(program, {})
        self._keys: dict[str, Any] = {}
        self._terms: dict[int, Term] = {}
        self._tests: dict[tuple[Expr, bool], Region] = {}

    @cached_property
    def clause_list(self) -> ClauseList:
        """A clause for each of `rules.deciders`."""
        regions = [*map(self.region, self.program.conditions), Region(self.space.grid.all)]
        outcomes = (constant_text(decider.outcome) for decider in self.program.rules.deciders)
        return ClauseList(self.space.grid, map(Clause, regions, outcomes))

    def region(self, fact: Expr, truth: bool = True) -> Region:
        """Where a lowered fact is true, or where it is false. Where it is unknown, it is neither."""
        grid = self.space.grid
        match fact:
            case ex.And(parts) | ex.Or(parts):
                combine = grid.meet if isinstance(fact, ex.And) == truth else grid.join
                return combine([self.region(part, truth) for part in parts])
            case ex.Not(operand):
                return self.region(operand, not truth)
        if (found := self._tests.get((fact, truth))) is None:
            found = self._tests[fact, truth] = self._test(fact, truth)
        return found

    def survey(self) -> int:
        """Tells the space of the terms and thresholds that the rules use, and counts their tests."""
        lets = [value for name, value in self.program.lets.items() if name in self.program.used]
        parts = [part for expr in (*lets, *self.program.conditions) for part in ex.conjuncts(expr)]
        n_tests = len(parts)
        for node in (node for part in ex.distinct_tests(parts) for node in ex.walk(part)):
            n_tests += len(node.parts) if isinstance(node, ex.And | ex.Or) else 0
            match node:
                case ex.Compare() if test := self._threshold(node):
                    self.space.cuts[test[0]].append(test[1:])
                case ex.Member(subject) | ex.IsMissing(subject) if self.program.kind(subject) in ("number", "date"):
                    if (at := self._axis(subject)) is not None and isinstance(node, ex.Member):
                        self.space.cuts[at] += [("=", comparable(value)) for value in node.values]
        return n_tests

    def laws(self) -> Iterator[Region]:
        """Regions that no row is in."""
        grid = self.space.grid
        for at, term in self._terms.items():
            known = self._cells(at, -1)
            parts = term.sides if len(term.sides) == 2 else map(ex.Name, term.inputs)
            all_known = grid.meet(map(self._known, parts))
            yield grid.meet([known, grid.outside(all_known)])
            if len(term.sides) == 2:  # arithmetic can also fail by itself, but a comparison cannot
                yield grid.meet([grid.outside(known), all_known])

    def _test(self, fact: Expr, truth: bool) -> Region:
        grid = self.space.grid
        match fact:
            case ex.Name(name) if name in self.program.lets:
                return self.region(self.program.lets[name], truth)
            case ex.Name():
                return self.region(ex.Member(fact, (truth,)))
            case ex.IsMissing(subject, negated):
                return self._known(subject) if truth == negated else grid.outside(self._known(subject))
            case ex.Member(subject, values, negated) if (at := self._axis(subject)) is not None:
                cells = self.space.axes[at].among(values, self._is_exact(at))
                return self._cells(at, cells if truth != negated else ~cells)
            case ex.Compare() if test := self._threshold(fact):
                at, relation, cut = test
                relation = relation if truth else ex.OPPOSITE[relation]
                return self._cells(at, cast(Ordered, self.space.axes[at]).where(relation, cut))
        return Region(grid.all if self._constants.value(fact) is truth else 0)

    def _known(self, subject: Expr) -> Region:
        if self.program.kind(subject) == "boolean":
            return self.space.grid.join([self.region(subject, True), self.region(subject, False)])
        if (at := self._axis(subject)) is None:
            return Region(0 if self._constants.value(subject) is None else self.space.grid.all)
        return self._cells(at, -1)

    def _cells(self, at: int, cells: int) -> Region:
        """The rows with a value in the cells that, to this program, is not missing."""
        axis, column = self.space.axes[at], self._column(at)
        missing = MISSING | (axis.among(column.markers, column.exact) if column and column.markers else 0)
        return Region(self.space.grid.slab(at, cells & axis.known & ~missing))

    def _is_exact(self, at: int) -> bool:
        return bool((column := self._column(at)) and column.exact)

    def _column(self, at: int) -> Input | None:
        return None if at in self.space.terms else self.program.inputs[self.space.names[at]]

    def _threshold(self, test: ex.Compare) -> tuple[int, Relation, float] | None:
        """A comparison as a test of one axis. None if it does not depend on the row."""
        left, relation, right = test.left, test.relation, test.right
        a, b = self._axis(left), self._axis(right)
        if b is not None and (a is None or b < a):
            a, b, left, relation, right = b, a, right, ex.MIRRORED[relation], left
        if a is None:
            return None
        if b is not None:
            return self._term((self._key(left), self._key(right)), left, right), relation, 0.0
        cut = self._constants.value(right)
        if cut is None:
            return None
        return (a, *_in_whole_numbers(relation, cut)) if self._counts_days(left) else (a, relation, cut)

    def _counts_days(self, expr: Expr) -> bool:
        if isinstance(expr, ex.Name) and expr.name in self.program.lets:
            return self._counts_days(self.program.lets[expr.name])
        return isinstance(expr, ex.Arithmetic) and self.program.kind(expr.left) == "date"

    def _axis(self, subject: Expr) -> int | None:
        """The axis of a number, date or category. None for a constant."""
        key = self._key(subject)
        if not isinstance(key, _Key):
            return None
        return self.space.index[key.name] if key.name is not None else self._term(key, subject)

    def _term(self, key: Any, *sides: Expr) -> int:
        at = self.space.index.setdefault(key, len(self.space.index))
        term = self._terms.setdefault(at, Term(self.program, sides))
        self.space.terms.setdefault(at, term)
        return at

    def _key(self, expr: Expr) -> Any:
        """Equal for expressions that always have equal values, in any of the programs. A constant is its value."""
        if isinstance(expr, ex.Name):
            if expr.name not in self._keys:
                value = self.program.lets.get(expr.name)
                markers = () if value else self.program.inputs[expr.name].markers
                self._keys[expr.name] = self._key(value) if value else _Key(expr.name, frozenset(markers))
            return self._keys[expr.name]
        parts = tuple(map(self._key, ex.children(expr)))
        if not any(isinstance(part, _Key) for part in parts):
            return self._constants.value(expr)
        symbol = expr.operator if isinstance(expr, ex.Arithmetic) else "negate"
        return _Key(None, (symbol, frozenset(parts) if symbol in ("+", "*") else parts))


def _in_whole_numbers(relation: Relation, cut: float) -> tuple[Relation, float]:
    """One form for the tests that agree on whole numbers, such as `< 14` and `<= 13`."""
    if relation in ("<", ">=") and abs(cut) < LARGEST_WHOLE:
        return "<=" if relation == "<" else ">", math.ceil(cut) - 1.0
    return relation, float(math.floor(cut)) if relation in ("<=", ">") else cut


class _Key(NamedTuple):
    name: str | None  # of the input, if the expression is no more than that
    detail: Any
