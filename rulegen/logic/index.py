"""Finds the boxes that may meet a given one without a look at each. A set of boxes is a bit mask of their positions."""

import bisect
import functools
import itertools
import operator
import re
from collections import defaultdict
from collections.abc import Iterable

from rulegen.logic.axes import MISSING, first_cell
from rulegen.logic.grid import Grid

_STEPS_PER_AXIS = 10


class BoxIndex:
    def __init__(self, grid: Grid, boxes: Iterable[int]) -> None:
        self._grid, self._all = grid, 0
        by_cells = defaultdict[int, dict[int, int]](lambda: defaultdict(int))
        for position, box in enumerate(boxes):
            if not grid.is_empty(box):
                self._all |= 1 << position
                for axis in grid.axes_in(grid.all ^ box):
                    by_cells[axis][grid.cells(box, axis)] |= 1 << position
        self._apart = {axis: functools.cache(_Extents(own).apart_from) for axis, own in by_cells.items()}

    def near(self, box: int, among: int) -> list[int]:
        """The positions, in order, of those of `among` that meet the box, and perhaps of some that do not."""
        grid = self._grid
        axes = list(grid.axes_in(grid.all ^ box))
        found = among & self._all
        for axis in axes:
            if axis in self._apart:
                found &= ~self._apart[axis](grid.cells(box, axis))
        grid.spend(_STEPS_PER_AXIS * len(axes) + found.bit_count())
        return [bit.start() for bit in re.finditer("1", f"{found:b}"[::-1])]


class _Extents:
    """Where on one axis each box starts and ends, and whether it allows a missing value."""

    def __init__(self, boxes_by_cells: dict[int, int]) -> None:
        starting, ending = defaultdict[float, int](int), defaultdict[float, int](int)
        self._needing_value = 0
        for cells, boxes in boxes_by_cells.items():
            first, last = _extent(cells)
            starting[first] |= boxes
            ending[last] |= boxes
            self._needing_value |= 0 if cells & MISSING else boxes
        self._starts, self._ends = sorted(starting), sorted(ending)
        self._starting_from = _running_union(starting[cell] for cell in reversed(self._starts))[::-1]
        self._ending_before = _running_union(ending[cell] for cell in self._ends)

    def apart_from(self, cells: int) -> int:
        """Boxes that have none of the cells."""
        first, last = _extent(cells)
        above = self._starting_from[bisect.bisect_right(self._starts, last)]
        below = self._ending_before[bisect.bisect_left(self._ends, first)]
        return (above | below) & self._needing_value if cells & MISSING else above | below


def _extent(cells: int) -> tuple[float, float]:
    """The first and the last cell, missing aside. With no such cell, a range that meets no other."""
    known = cells & ~MISSING
    return (first_cell(known), known.bit_length() - 1) if known else (float("inf"), 0)


def _running_union(masks: Iterable[int]) -> list[int]:
    return list(itertools.accumulate(masks, operator.or_, initial=0))
