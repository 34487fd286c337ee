"""Moves each bound from the edge of a bin to its best place among the exact values, and to a number that reads well."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulegen.tables.columns import Column
from rulegen.trees.encoding import Floats


class Axis:
    """A number or date column: `values` has one for each row of the search, and `column` all the training rows."""

    def __init__(self, column: Column, values: Floats) -> None:
        self.column, self.values = column, values

    def best_threshold(
        self, gains: NDArray[np.int64], rows: NDArray[np.intp], is_above: bool, gap: tuple[float, float]
    ) -> float:
        """The threshold that gains most on `rows`. It is now in `gap`, and stays there if none is better."""
        values = self.values[rows]
        order = values.argsort()[: len(values) - np.count_nonzero(np.isnan(values))]
        values, up_to = values[order], np.cumsum(-gains[order] if is_above else gains[order])
        cuts = np.flatnonzero(values[:-1] < values[1:])
        if len(cuts):
            at = int(values.searchsorted(gap[0], "right")) - 1
            best = cuts[up_to[cuts].argmax()]
            is_better = up_to[best] > (up_to[at] if at >= 0 else 0)
            if is_better or 0 <= at < len(values) - 1:
                at = best if is_better else at
                gap = float(values[at]), float(values[at + 1])
        return self.readable(*gap)

    def passing(self, threshold: float, is_above: bool, admits_missing: bool) -> NDArray[np.bool_]:
        if admits_missing:  # NaN fails the opposite test too
            return ~self.passing(threshold, not is_above, False)
        return self.values > threshold if is_above else self.values <= threshold

    def readable(self, low: float, high: float) -> float:
        """A short number near the middle, which leaves the widest margin to the rows on both sides."""
        quarter = high / 4 - low / 4
        aim = shortest_between(low + quarter, high - quarter)
        if self.column.kind == "date" or self._is_whole:
            return float(math.floor(aim))
        # No training value may lie on a threshold, where a database's rounding could change its side.
        after = int(self._rising.searchsorted(min(aim, math.nextafter(high, -math.inf)), "right"))
        return shortest_between(float(self._rising[after - 1]), float(self._rising[after]))

    @cached_property
    def _rising(self) -> Floats:
        return np.sort(self.column.data)

    @cached_property
    def _is_whole(self) -> bool:
        parts = self.column.data[:1000], self.column.data
        return not any((np.floor(part) < part).any() or (np.abs(part) > 2**52).any() for part in parts)


def shortest_between(low: float, high: float) -> float:
    """The decimal with the fewest digits strictly between two doubles, or the lower if they are adjacent."""
    middle = low / 2 + high / 2
    if low < 0 < high:
        return 0.0
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((number for number in rounded if low < number < high), low)
