"""Sets of rows as boxes with holes, and the search for a point in one.

Each axis is cut into cells that no test tells apart. A box chooses some cells on every axis, and is one integer: a
bit for each cell, and a spare guard bit above each axis. Adding "all cells" to a box carries into the guard of each
axis that has a cell, so one addition tells whether the box is empty. A point is a box with one cell on each axis.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rulegen.errors import RulegenError

# Work is counted, not timed, so that every machine gives the same answer. A step is one look at a short box.
_BITS_PER_STEP = 2048
_STEPS_PER_BRANCH = 60
_STEPS_PER_OVERLAP = 4

TOO_HARD = "the search reached its limit"


class Undecided(RulegenError):
    """The question could not be settled either way. The message says why."""


class Region(NamedTuple):
    """The points of a box that are in none of its holes."""

    box: int
    holes: tuple[Region, ...] = ()


class Grid:
    def __init__(self, sizes: Sequence[int], budget: int) -> None:
        self.n_axes, self._budget = len(sizes), budget
        sizes = [*sizes, 1]  # with no axis at all, everything and nothing would be the same box
        self._offsets = [0, *itertools.accumulate(size + 1 for size in sizes)]
        self._fields = [(1 << size) - 1 << offset for size, offset in zip(sizes, self._offsets, strict=False)]
        self._axis_below = {end: axis for axis, end in enumerate(self._offsets[1:])}
        self._firsts = sum(1 << offset for offset in self._offsets[:-1])
        self.all = sum(self._fields)
        self._guards = self.all + self._firsts
        self._stride = 1 + self._offsets[-1] / _BITS_PER_STEP
        self.renew()

    def renew(self) -> None:
        """Starts on a whole budget."""
        self._left: float = self._budget
        self._reserve: float = 0

    def ration(self, share: float) -> None:
        """Lets what follows use only a share of the budget, so that one hard question leaves room for the others."""
        self._reserve = max(0, self._left - share * self._budget)

    def spend(self, steps: float) -> None:
        if self._left <= self._reserve:
            raise Undecided(TOO_HARD)
        self._left -= steps * self._stride

    def slab(self, axis: int, cells: int) -> int:
        """The box that restricts one axis to some cells."""
        return self.all ^ self._fields[axis] | cells << self._offsets[axis]

    def box(self, cells: Iterable[int]) -> int:
        """The box with the given cells on each axis in turn."""
        return sum(own << offset for own, offset in zip([*cells, 1], self._offsets, strict=False))

    def cells(self, box: int, axis: int) -> int:
        return (box & self._fields[axis]) >> self._offsets[axis]

    def axes_in(self, bits: int) -> Iterator[int]:
        """The axes on which any of the bits lie."""
        guards = bits + self.all & self._guards
        while guards:
            lowest = guards & -guards
            yield self._axis_below[lowest.bit_length()]
            guards ^= lowest

    def is_empty(self, box: int) -> bool:
        return box + self.all & self._guards != self._guards

    def corner(self, box: int) -> int:
        """The point at the first cell of each axis. That is "missing" where it can be, on which few rules fire."""
        return box & ~(box - self._firsts)

    def overlapping(self, box: int, regions: Sequence[Region]) -> list[int]:
        """The positions of the regions whose boxes meet this one."""
        self.spend(len(regions) * _STEPS_PER_OVERLAP)
        everything, guards = self.all, self._guards
        return [i for i, region in enumerate(regions) if (box & region.box) + everything & guards == guards]

    def meet(self, regions: Iterable[Region]) -> Region:
        box, holes = self.all, list[Region]()
        for region in regions:
            box &= region.box
            holes += region.holes
        return Region(0) if self.is_empty(box) else Region(box, tuple(holes))

    def rest_of(self, box: int, region: Region) -> int | None:
        """The points of a box that are outside a region, if they plainly make a box themselves."""
        sides = (box & ~region.box) + self.all & self._guards
        if region.holes or sides.bit_count() > 1:
            return None
        return box & ~(region.box & self._fields[self._axis_below[sides.bit_length()]]) if sides else 0

    def outside(self, region: Region) -> Region:
        if self.is_empty(region.box):
            return Region(self.all)
        if (rest := self.rest_of(self.all, region)) is not None:
            return Region(rest)
        return region.holes[0] if region.box == self.all and len(region.holes) == 1 else Region(self.all, (region,))

    def join(self, regions: Iterable[Region]) -> Region:
        return self.outside(self.meet(map(self.outside, regions)))

    def given(self, region: Region, known: int) -> Region:
        """What is left of a region within `known`, a box that has one cell or all of them on each axis.

        The result no longer depends on the axes that have one.
        """
        self.spend(_STEPS_PER_BRANCH / 4)
        if self.is_empty(region.box & known):
            return Region(0)
        box = Region(region.box | self.all ^ known)
        if not region.holes:
            return box
        return self.meet([box, *(self.outside(self.given(hole, known)) for hole in region.holes)])

    def first_at(self, regions: Sequence[Region], point: int) -> Region | None:
        """The first of the regions that holds the point."""
        self.spend(len(regions))
        for region in regions:
            if point & region.box == point and not (region.holes and self.first_at(region.holes, point)):
                return region
        return None

    def search(self, region: Region) -> int | None:
        """A point of the region, or None when it has been proved empty."""
        stack = [region]
        while stack:
            box, holes = stack.pop()
            self.spend(_STEPS_PER_BRANCH)
            if self.is_empty(box):
                continue
            if not self.first_at(holes, corner := self.corner(box)):
                return corner
            stack += reversed(self._narrowed(box, holes))
        return None

    def leave(self, box: int, hole: Region, others: tuple[Region, ...]) -> list[Region]:
        """The ways to stay in a box and out of a hole: past one of its sides, or in one of its own holes."""
        ways = []
        for axis in self.axes_in(box & ~hole.box):
            ways.append(Region(box & ~(hole.box & self._fields[axis]), others))
            box &= hole.box | ~self._fields[axis]
        self.spend(len(hole.holes) * (_STEPS_PER_OVERLAP + len(others) / 16))
        return ways + [Region(box & inner.box, others + inner.holes) for inner in hole.holes]

    def _narrowed(self, box: int, holes: tuple[Region, ...]) -> list[Region]:
        """Takes every forced step or, if there is none, branches on the hole with the fewest ways out."""
        before, live, counts = box, [], []
        near = self.overlapping(box, holes)
        self.spend(len(near) * _STEPS_PER_OVERLAP * 2)
        for hole in map(holes.__getitem__, near):
            if hole.holes:
                inner = tuple(map(hole.holes.__getitem__, self.overlapping(box & hole.box, hole.holes)))
                self.spend(_STEPS_PER_BRANCH / 2)
                if any(box & own.box == box and not own.holes for own in inner):
                    continue
                hole = Region(hole.box, inner)
            sides = (box & ~hole.box) + self.all & self._guards
            count = sides.bit_count() + len(hole.holes)
            if count == 0:
                return []
            if count == 1 and sides:
                box &= ~(hole.box & self._fields[self._axis_below[sides.bit_length()]])
            else:
                live.append(hole)
                counts.append(count)
        if box != before or not live:
            return [Region(box, tuple(live))]
        tightest = live.pop(counts.index(min(counts)))
        return self.leave(box, tightest, tuple(live))
