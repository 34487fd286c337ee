"""Questions about first-match lists, each put as regions that are empty exactly when the answer is no."""

import difflib
from collections.abc import Iterator, Sequence

from rulegen.logic.grid import Grid, Region
from rulegen.logic.space import Clause


def decided_by(clauses: Sequence[Clause], position: int) -> Region:
    """The rows that reach a clause and meet its condition."""
    box, holes = clauses[position].region
    return Region(box, (*holes, *(clause.region for clause in clauses[:position])))


def concluding_otherwise(grid: Grid, rows: Region, outcome: str, clauses: Sequence[Clause]) -> Iterator[Region]:
    """Those of the rows for which the list has another outcome."""
    regions = [clause.region for clause in clauses]
    passed = [rows.holes[i] for i in grid.overlapping(rows.box, rows.holes)]
    for i in grid.overlapping(rows.box, regions):
        box, holes = regions[i]
        if clauses[i].outcome != outcome:
            yield Region(rows.box & box, (*holes, *passed))
        if not holes and rows.box & box == rows.box:
            return
        passed.append(regions[i])


def disagreements(grid: Grid, old: Sequence[Clause], new: Sequence[Clause]) -> Iterator[Region]:
    """The rows for which two lists have different outcomes.

    Take clauses that both lists have in the same order. If one of those decides a row in each list, it is the same
    one. So only the rows that the other clauses decide need a look, and after a small edit those are few.
    """
    grid.spend(50 * (len(old) + len(new)))
    edits = [edit for edit in difflib.SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    for _, old_start, old_end, new_start, new_end in edits:
        for own, other, positions in (old, new, range(old_start, old_end)), (new, old, range(new_start, new_end)):
            for position in positions:
                yield from concluding_otherwise(grid, decided_by(own, position), own[position].outcome, other)
