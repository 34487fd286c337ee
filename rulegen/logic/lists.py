"""Questions about first-match lists, each put as regions that are empty exactly when the answer is no."""

import difflib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from rulegen.logic.grid import Grid, Region
from rulegen.logic.index import BoxIndex

EVERY = -1  # as a bit mask, every clause

_STEPS_PER_MATCHED_CLAUSE = 50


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

    def decided_by(self, position: int) -> Region:
        return self.reaching(self.regions[position], position)

    def concluding_otherwise(self, rows: Region, outcome: str, among: int = EVERY) -> Iterator[Region]:
        """Those of the rows for which the list has another outcome."""
        passed = list(rows.holes)
        for position in self._index.near(rows.box, among):
            region, own_outcome = self.clauses[position]
            if self._grid.is_empty(shared := rows.box & region.box):
                continue
            if own_outcome != outcome:
                yield Region(shared, (*region.holes, *passed))
            if shared == rows.box and not region.holes:
                return
            passed.append(region)

    def disagreements(self, other: "ClauseList") -> Iterator[Region]:
        """The rows for which the two lists have different outcomes.

        Take clauses that both lists have in the same order. If one of those decides a row in each list, it is the same
        one. So only the rows that the other clauses decide need a look, and after a small edit those are few.
        """
        self._grid.spend(_STEPS_PER_MATCHED_CLAUSE * (len(self.clauses) + len(other.clauses)))
        matcher = difflib.SequenceMatcher(None, self.clauses, other.clauses)
        for edit, start, end, other_start, other_end in matcher.get_opcodes():
            if edit != "equal":
                yield from self._overruled(range(start, end), other)
                yield from other._overruled(range(other_start, other_end), self)

    def _overruled(self, positions: range, other: "ClauseList") -> Iterator[Region]:
        for position in positions:
            yield from other.concluding_otherwise(self.decided_by(position), self.clauses[position].outcome)

    @cached_property
    def _index(self) -> BoxIndex:
        return BoxIndex(self._grid, (region.box for region in self.regions))
