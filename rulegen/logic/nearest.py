"""Finds the real row in some regions that is nearest to a given one."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

from rulegen.logic.axes import MISSING, Ordered
from rulegen.logic.case import Row, comparable
from rulegen.logic.grid import Region
from rulegen.logic.space import Space

_STEPS_PER_VALUE = 200
_HALVINGS = 64
# How far an input is moved, in its own scale, in the hope of carrying a term over a threshold.
_REACHES = [2.0**power for power in (*range(-4, 4), *range(4, 64, 4))]


class Nearest:
    """A best-first search: the fewest inputs changed, and then the smallest sum of relative changes.

    Without terms the result is the nearest row. A term is moved through one input at a time, which can miss a row.
    """

    def __init__(self, space: Space, start: Row) -> None:
        self.space, self.grid = space, space.grid
        self.start = start
        self._origin = space.locate(start)

    def row_in(self, regions: Iterable[Region]) -> Row | None:
        heap: list[tuple[tuple[int, float], int, Region, Row]] = []
        order = itertools.count()
        while True:
            for region in regions:
                if not self.grid.is_empty(region.box) and (row := self._row_in_box(region.box)) is not None:
                    heapq.heappush(heap, (self._cost(row), next(order), region, row))
            if not heap:
                return None
            _, _, (box, holes), row = heapq.heappop(heap)
            hole = self.grid.first_at(holes, self.space.locate(row))
            if hole is None:
                return row
            regions = self.grid.leave(box, hole, tuple(other for other in holes if other is not hole))

    def _cost(self, row: Row) -> tuple[int, float]:
        axes = zip(self.space.names, self.space.axes, strict=False)
        distances = [axis.distance(self.start[name], row[name]) for name, axis in axes if self.start[name] != row[name]]
        return len(distances), sum(distances)

    def _row_in_box(self, box: int) -> Row | None:
        row = dict(self.start)
        for at in self.grid.axes_in(self._origin & ~box):
            if at not in self.space.terms:
                self.grid.spend(_STEPS_PER_VALUE)
                row[self.space.names[at]] = self._value(at, box, row)
        wrong = self._wrong_terms(box, row)
        for _ in range(2 * len(wrong)):
            # A ratio also crosses a threshold where its divisor changes sign, which is seldom what anyone means.
            moves = sorted(
                ((self._wrong_terms(box, move), move) for move in self._moves(wrong[0], box, row)),
                key=lambda pair: (len(pair[0]), self._changes_sign(pair[1]), self._cost(pair[1])),
            )
            if not moves:
                break
            wrong, row = moves[0]
            if not wrong:
                break
        return None if wrong else row

    def _value(self, at: int, box: int, row: Row) -> Any:
        return self.space.nearest[at](self.grid.cells(box, at), row.get(self.space.names[at]))

    def _wrong_terms(self, box: int, row: Row) -> list[int]:
        tested = (at for at in self.grid.axes_in(self.grid.all ^ box) if at in self.space.terms)
        return [at for at in tested if not self._fits(at, box, self.space.term_value(at, row))]

    def _fits(self, at: int, box: int, value: Any) -> bool:
        return bool(self.grid.cells(box, at) >> self.space.axes[at].cell(value) & 1)

    def _changes_sign(self, row: Row) -> bool:
        pairs = ((self.start[name], new) for name, new in row.items())
        return any(isinstance(old, float) and isinstance(new, float) and old * new < 0 for old, new in pairs)

    def _moves(self, term: int, box: int, row: Row) -> Iterator[Row]:
        """Rows that are like this one but have the term, and its inputs, in the box."""
        inputs = {name: self.space.index[name] for name in self.space.terms[term].inputs}
        filled = row | {name: self._value(at, box, row) for name, at in inputs.items() if row.get(name) is None}
        moves = [filled]
        for name, at in inputs.items():
            if self.grid.cells(box, term) & MISSING and self._fits(at, box, None):
                moves.append(row | {name: None})
            if filled[name] is not None:
                moves += self._crossings(term, name, box, filled)
        return (move for move in moves if self._fits(term, box, self.space.term_value(term, move)))

    def _crossings(self, term: int, name: str, box: int, row: Row) -> Iterator[Row]:
        """Moves one input up, and then down, to just where the term enters the box."""
        at = self.space.index[name]
        axis, scale = cast(Ordered, self.space.axes[at]), cast(Ordered, self.space.axes[term])
        cells, start, now = self.grid.cells(box, at), comparable(row[name]), self.space.term_value(term, row)

        def term_at(number: float) -> float | None:
            return self.space.term_value(term, row | {name: axis.native(number)})

        def works(number: float) -> bool:
            return self._fits(at, box, axis.native(number)) and self._fits(term, box, term_at(number))

        if now is None or not self.grid.cells(box, term) & scale.known:  # a division by zero, to be ended or brought on
            yield from (row | {name: axis.native(number)} for number in (start + 1, 0.0) if works(number))
            return
        for edge, direction in itertools.product(scale.edges(self.grid.cells(box, term), now), (1, -1)):

            def is_past(number: float, edge: float = edge) -> bool:
                value = term_at(number)
                return value is not None and (value >= edge if edge > now else value <= edge)

            tries = (axis.native(start + direction * reach * axis.scale(start)) for reach in _REACHES)
            far = next(filter(is_past, (comparable(axis.nearest(cells, value)) for value in tries)), None)
            if far is not None:
                crossing = comparable(axis.native(_boundary(is_past, start, far)))
                options = filter(works, [*axis.roundings(crossing, start), far])
                yield from (row | {name: axis.native(number)} for number in itertools.islice(options, 1))


def _boundary(is_past: Callable[[float], bool], near: float, far: float) -> float:
    for _ in range(_HALVINGS):
        middle = near / 2 + far / 2
        if middle in (near, far):
            break
        near, far = (near, middle) if is_past(middle) else (middle, far)
    return far
