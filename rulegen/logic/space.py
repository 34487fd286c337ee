"""Puts the conditions of one or more programs on one grid.

An input is an axis. So is each distinct piece of arithmetic, a *term*, of which the grid knows only that it is
missing when one of its inputs is. The grid therefore has a point for every row, and some that no row reaches: an
empty region is a proof, while a point counts only once a row has been found for it.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cache, cached_property
from typing import Any

from rulegen.language.expressions import Relation
from rulegen.language.program import Program, value_type
from rulegen.language.ruleset import Input
from rulegen.logic.axes import Axis, Choice, Ordered
from rulegen.logic.case import Row, comparable
from rulegen.logic.grid import Grid, Region, Undecided
from rulegen.logic.terms import Term
from rulegen.logic.view import View

# Every test becomes a box as long as the grid. This keeps them all within 250 MB.
_MOST_BITS = 2 * 10**9
# The budget of the search grows with the file, from about two seconds to about eight.
_FEWEST_STEPS, _MOST_STEPS = 40_000_000, 160_000_000
_STEPS_PER_TEST = 5_000


class Space:
    def __init__(self, *programs: Program) -> None:
        self.views = [View(self, program) for program in programs]
        self.columns: dict[str, list[Input]] = defaultdict(list)
        for program in programs:
            for column in program.used_inputs:
                self.columns[column.name].append(column)
        self.names = list(self.columns)  # the first axes are these inputs, and the others are terms
        self.index: dict[Any, int] = {name: i for i, name in enumerate(self.names)}
        self.terms: dict[int, Term] = {}
        self.cuts: dict[int, list[tuple[Relation, float]]] = defaultdict(list)
        n_tests = sum(view.survey() for view in self.views)
        self.axes = [self._input_axis(name) for name in self.columns]
        self.axes += [Ordered(False, self.cuts[axis]) for axis in self.terms]
        if (n_tests + len(self.axes)) * sum(axis.size for axis in self.axes) > _MOST_BITS:
            raise Undecided("the rules have too many different tests to reason about")
        budget = min(_FEWEST_STEPS + _STEPS_PER_TEST * n_tests, _MOST_STEPS)
        self.grid = Grid([axis.size for axis in self.axes], budget)
        self.nearest = [cache(axis.nearest) for axis in self.axes]
        self.laws = tuple(dict.fromkeys(law for view in self.views for law in view.laws()))

    @cached_property
    def complete(self) -> int:
        """The box of the rows that have no missing or unlisted input."""
        slabs = []
        for at, (axis, columns) in enumerate(zip(self.axes, self.columns.values(), strict=False)):
            cells = axis.listed
            for column in columns:
                cells &= ~axis.among(column.markers, column.exact)
            slabs.append(Region(self.grid.slab(at, cells or axis.known)))
        return self.grid.meet(slabs).box

    @cached_property
    def ordinary(self) -> int:
        """The box of the complete rows on which no arithmetic fails."""
        known = (Region(self.grid.slab(at, self.axes[at].known)) for at in self.terms)
        return self.complete & self.grid.meet(known).box

    def locate(self, row: Row) -> int:
        """The point that a row is at."""
        self.grid.spend(10 * len(self.axes))
        values = [*map(row.get, self.columns), *(self.term_value(axis, row) for axis in self.terms)]
        return self.grid.box(1 << axis.cell(value) for axis, value in zip(self.axes, values, strict=True))

    def term_value(self, axis: int, row: Row) -> float | None:
        self.grid.spend(30 * self.terms[axis].size)
        return self.terms[axis].value(row)

    def _input_axis(self, name: str) -> Axis:
        columns, cuts = self.columns[name], self.cuts[self.index[name]]
        if len({c.kind if c.kind in ("number", "date") else value_type(c) for c in columns}) > 1:
            raise Undecided(f"`{name}` has another type in each file")
        if columns[0].kind in ("category", "boolean"):
            declared = (view.program.rules.declared.get(name) for view in self.views)
            return Choice(columns, any(isinstance(column, Input) and column.values for column in declared))
        cuts += [("=", float(comparable(m))) for column in columns for m in column.markers if not isinstance(m, str)]
        return Ordered(columns[0].kind == "date", cuts)
