"""Real rows that show a region not to be empty."""

import contextlib
from collections.abc import Iterable

from rulegen.language.program import Program
from rulegen.logic.case import Row
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.nearest import Nearest
from rulegen.logic.space import Space

# The share of the budget that one rule may use.
RULE_SHARE = 0.05
_STEPS_PER_INPUT = 2


def witnesses(program: Program) -> list[Row | None]:
    """For each of `rules.deciders`, a row that it decides; None where there is none, or none was found.

    A row has each of `program.used_inputs`. It has no missing or unlisted value where that can be avoided.
    """
    rows: list[Row | None] = [None] * len(program.rules.deciders)
    with contextlib.suppress(Undecided):
        space = Space(program)
        for position in range(len(rows)):
            for within in (space.ordinary, space.grid.all):
                space.grid.ration(RULE_SHARE)
                with contextlib.suppress(Undecided):
                    box, holes = space.views[0].clause_list.decided_by(position)
                    rows[position] = witness(space, [Region(box & within, holes)])
                if rows[position] is not None:
                    break
    return rows


def witness(space: Space, regions: Iterable[Region]) -> Row | None:
    """A row in any of the regions, or None when they have all been proved empty. Raises Undecided otherwise."""
    doubt = None
    for region in regions:
        if (point := point_in(space, region)) is None:
            continue
        space.grid.spend(_STEPS_PER_INPUT * len(space.columns))
        row = {name: space.nearest[at](space.grid.cells(point, at), None) for at, name in enumerate(space.columns)}
        if not space.terms:
            return row
        if (found := Nearest(space, row).row_in([region])) is not None:
            return found
        doubt = doubt or region
    if doubt:
        raise Undecided(f"that depends on the arithmetic in {_terms_in(space, doubt)}")
    return None


def is_possible(space: Space, regions: Iterable[Region]) -> bool:
    """Whether `witness` would give a row."""
    if space.terms:
        return witness(space, regions) is not None
    return any(point_in(space, region) is not None for region in regions)


def point_in(space: Space, region: Region) -> int | None:
    return space.grid.search(Region(region.box, region.holes + space.laws))


def _terms_in(space: Space, region: Region) -> str:
    stack, tested = [region], 0
    while stack:
        box, holes = stack.pop()
        tested |= space.ordinary & ~box
        stack += (holes[i] for i in space.grid.overlapping(region.box, holes))
    terms = [space.terms[at] for at in space.grid.axes_in(tested) if at in space.terms] or list(space.terms.values())
    return ", ".join(map(str, terms[:3])) + (" and more" if terms[3:] else "")
