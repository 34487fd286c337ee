"""Questions about first-match lists, each put as regions that are empty exactly when the answer is no."""

import difflib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from rulegen.logic.grid import Grid, Region
from rulegen.logic.index import BoxIndex

EVERY = -1  # as a bit mask, every clause

_STEPS_PER_MATCHED_CLAUSE = 50
_CLAUSES_PER_AXIS = 10  # looking up one axis of a point costs about as much as listing this many clauses


class Clause(NamedTuple):
    """Where a rule's condition is true, and what it concludes."""

    region: Region
    outcome: str


class ClauseList:
    """The first clause that holds decides. `among` is a bit mask of positions, and leaves the other clauses out."""

    def __init__(self, grid: Grid, clauses: Iterable[Clause]) -> None:
        self._grid = grid
        self.clauses = list(clauses)
        self.regions = [clause.region for clause in self.clauses]

    def earlier(self, box: int, position: int, among: int = EVERY) -> list[int]:
        """The clauses above a position that may take rows of the box."""
        return self._index.near(box, among & (1 << position) - 1)

    def reaching(self, rows: Region, position: int, among: int = EVERY) -> Region:
        """Those of the rows that no clause above a position takes."""
        return Region(rows.box, (*rows.holes, *map(self.regions.__getitem__, self.earlier(rows.box, position, among))))

    def any_reaching(self, rows: Region, position: int, among: int) -> Iterator[Region]:
        """The same, after a corner of it. Below many clauses, that settles most questions without a list of them."""
        if position > _CLAUSES_PER_AXIS * self._grid.n_axes:
            yield self.reaching(Region(self._grid.corner(rows.box), rows.holes), position, among)
        yield self.reaching(rows, position, among)

    def decided_by(self, position: int) -> Region:
        box, holes = self.regions[position]
        return self.reaching(Region(box & self._unclaimed[position], holes), position)

    def concluding_otherwise(self, rows: Region, outcome: str, among: int = EVERY) -> Iterator[Region]:
        """Those of the rows for which the list has another outcome. The regions may overlap."""
        grid, box, passed = self._grid, rows.box, list(rows.holes)
        for position in self._index.near(box, among):
            region, own_outcome = self.clauses[position]
            if grid.is_empty(shared := box & region.box):
                continue
            if own_outcome != outcome:
                grid.spend(len(passed))
                yield Region(shared, (*region.holes, *passed))
            if (rest := grid.rest_of(box, region)) == 0:
                return
            if rest is not None:
                box = rest
            elif own_outcome == outcome:
                passed.append(region)

    def disagreements(self, other: "ClauseList") -> Iterator[Region]:
        """The rows for which the two lists have different outcomes.

        Take clauses that both lists have in the same order. If one of those decides a row in each list, it is the same
        one. So only the rows that the other clauses decide need a look, and after a small edit those are few.
        """
        self._grid.spend(_STEPS_PER_MATCHED_CLAUSE * (len(self.clauses) + len(other.clauses)))
        # A row that gets as far as an edit has failed the clauses that the lists share above it.
        unfailed = other_unfailed = EVERY
        matcher = difflib.SequenceMatcher(None, self.clauses, other.clauses)
        for edit, start, end, other_start, other_end in matcher.get_opcodes():
            if edit == "equal":
                unfailed ^= (1 << end) - (1 << start)
                other_unfailed ^= (1 << other_end) - (1 << other_start)
            else:
                yield from self._overruled(range(start, end), other, other_unfailed)
                yield from other._overruled(range(other_start, other_end), self, unfailed)

    def _overruled(self, positions: range, other: "ClauseList", among: int) -> Iterator[Region]:
        for position in positions:
            yield from other.concluding_otherwise(self.decided_by(position), self.clauses[position].outcome, among)

    @cached_property
    def _unclaimed(self) -> list[int]:
        """For each position, a box around the rows that reach it. Brackets such as `x < 10`, `x < 20` shrink it."""
        boxes = [self._grid.all]
        for region in self.regions:
            rest = self._grid.rest_of(boxes[-1], region)
            boxes.append(boxes[-1] if rest is None else rest)
        return boxes

    @cached_property
    def _index(self) -> BoxIndex:
        return BoxIndex(self._grid, (region.box for region in self.regions))
