"""Cuts the values of an input into cells that no test tells apart. Cell 0 is missing; sets of cells are bit masks."""

import bisect
import datetime
import decimal
import itertools
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rulegen.language.contract import fold, from_days, key, to_days
from rulegen.language.expressions import Relation, Value
from rulegen.language.program import value_type
from rulegen.language.ruleset import Input
from rulegen.logic.case import comparable

MISSING = 1
_LARGEST = sys.float_info.max
_ANY_DAY = to_days(datetime.date(2025, 1, 1))
_EXACT = decimal.Context(prec=800)  # room for every digit of a double


def first_cell(cells: int) -> int:
    return (cells & -cells).bit_length() - 1


class Ordered:
    """Numbers, which are doubles, or dates, which are whole days."""

    def __init__(self, is_date: bool, tests: Iterable[tuple[Relation, float]]) -> None:
        self.is_date = is_date
        self.lowest: float = to_days(datetime.date.min) if is_date else -_LARGEST
        self.highest: float = to_days(datetime.date.max) if is_date else _LARGEST
        starts, cuts = {self.lowest}, set()
        for relation, cut in tests:
            cuts.add(cut)
            if relation not in ("<=", ">"):
                starts.add(cut)
            if relation not in ("<", ">=") and cut < self.highest:
                starts.add(self._step(cut, 1))
        self._starts, self._cuts = sorted(starts), sorted(cuts)
        self._decimals = max(map(_decimals, cuts), default=0)
        self.size = len(starts) + 1
        self.known = self.listed = (1 << self.size) - 1 - MISSING

    def cell(self, value: Any) -> int:
        return 0 if value is None else bisect.bisect_right(self._starts, comparable(value))

    def where(self, relation: Relation, cut: float) -> int:
        below, up_to = ((2 << bisect.bisect_left(self._starts, end)) - 2 for end in (cut, self._step(cut, 1)))
        masks = {"<": below, "<=": up_to, "=": below ^ up_to}
        return masks[relation] if relation in masks else self.known ^ masks[{">=": "<", ">": "<=", "!=": "="}[relation]]

    def among(self, values: Iterable[Any], exact: bool) -> int:
        return sum(1 << cell for cell in {self.cell(value) for value in values if not isinstance(value, str)})

    def nearest(self, cells: int, value: Any) -> Any:
        """A value in the cells that is near this one, and no longer to write than the thresholds are."""
        if not cells & self.known:
            return None
        # Zero would be a poor guess for anything that is multiplied or divided by.
        typical = (self._cuts[len(self._cuts) // 2] if self._cuts else _ANY_DAY * self.is_date) or 1.0
        start = typical if value is None else comparable(value)
        if cells >> self.cell(start) & 1:
            return self.native(start)
        options = []
        for edge in self.edges(cells, start):
            short = (number for number in self.roundings(edge, start) if self.cell(number) == self.cell(edge))
            options.append(next(short))
        return self.native(min(options, key=lambda number: abs(number - start)))

    def edges(self, cells: int, start: float) -> list[float]:
        """The first number of the cells that one meets going up from `start`, and the first going down."""
        here = self.cell(start)
        above, below = cells >> here + 1 << here + 1, cells & self.known & (1 << here) - 1
        found = [self._starts[first_cell(above) - 1]] if above else []
        return found + ([self._step(self._starts[below.bit_length() - 1], -1)] if below else [])

    def roundings(self, edge: float, start: float) -> Iterator[float]:
        """The edge rounded away from `start`, ever more finely, and at last the edge itself."""
        first = 0 if self.is_date else max(self._decimals, min(_decimals(start), 2))
        direction = decimal.ROUND_CEILING if edge > start else decimal.ROUND_FLOOR
        for decimals in range(first, first + 12):
            unit = decimal.Decimal(1).scaleb(-decimals)
            yield float(decimal.Decimal(repr(edge)).quantize(unit, direction, _EXACT)) + 0.0
        yield edge

    def native(self, number: float) -> Any:
        number = min(max(number, self.lowest), self.highest)
        return from_days(round(number)) if self.is_date else float(number)

    def scale(self, value: float) -> float:
        """What counts as a large change from this value."""
        spread = min(self._cuts[-1] - self._cuts[0], _LARGEST) if self._cuts else 0.0
        return max(spread, 365.0 if self.is_date else abs(value)) or 1.0

    def distance(self, old: Any, new: Any) -> float:
        if old is None or new is None:
            return 1.0
        return float(abs(comparable(new) - comparable(old))) / self.scale(comparable(old))

    def _step(self, number: float, direction: int) -> float:
        return number + direction if self.is_date else math.nextafter(number, direction * math.inf)


class Choice:
    """Categories or booleans. A category has a last cell for all the values that no file names."""

    def __init__(self, columns: Sequence[Input], is_closed: bool) -> None:
        """`columns` are the input as each file sees it. `is_closed` says that they list the values to expect."""
        holds, self._exact = value_type(columns[0]), any(column.exact for column in columns)
        named: list[Any] = [False, True] if holds is bool else [v for c in columns for v in (*c.values, *c.markers)]
        usable: list[Any] = [value for value in named if type(value) is holds and key(value, False) != ""]
        by_key: dict[Value, Value] = {}
        for value in usable:
            by_key.setdefault(key(value, self._exact), value)
        self.values: list[Value | None] = [None, *by_key.values()]
        n_listed = len(self.values)
        if holds is str and self._exact and not all(column.exact for column in columns):
            self.values += [_respelt(word, by_key) for word in dict.fromkeys(map(fold, usable))]
        if holds is not bool:
            taken = {key(value, False) for value in usable}
            others = ("other" + "'" * n if holds is str else n for n in itertools.count())
            self.values.append(next(value for value in others if value not in taken))
        self.size = len(self.values)
        self.known = (1 << self.size) - 1 - MISSING
        self.listed = (1 << n_listed) - 1 - MISSING if is_closed else self.known
        self._cells: dict[tuple[Value, bool], list[int]] = {}
        for cell, exact in itertools.product(range(1, self.size), {column.exact for column in columns}):
            self._cells.setdefault((comparable(self.values[cell], exact), exact), []).append(cell)

    def cell(self, value: Any) -> int:
        return 0 if value is None else self._cells.get((key(value, self._exact), self._exact), [self.size - 1])[0]

    def among(self, values: Iterable[Any], exact: bool) -> int:
        return sum(1 << cell for cell in {c for v in values for c in self._cells.get((key(v, exact), exact), ())})

    def nearest(self, cells: int, value: Any) -> Any:
        if value is not None and cells >> self.cell(value) & 1:
            return value
        return self.values[first_cell(cells & self.known)] if cells & self.known else None

    def distance(self, old: Any, new: Any) -> float:
        return 1.0


Axis = Ordered | Choice


def _decimals(number: float) -> int:
    return max(0, -int(decimal.Decimal(repr(number)).normalize().as_tuple().exponent))


def _respelt(word: str, taken: Iterable[Value]) -> str:
    """A spelling that is this word only to a file that ignores case and outer spaces."""
    spellings = itertools.chain([word, word.upper()], (word + " " * n for n in itertools.count(1)))
    return next(spelling for spelling in spellings if fold(spelling) == word and spelling not in taken)
