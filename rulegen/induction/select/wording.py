"""Writes the list that the search found in the rule language."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.induction.bitsets import unpack
from rulegen.induction.paths import merge_paths
from rulegen.induction.select.forest import Blends
from rulegen.induction.select.inputs import Inputs
from rulegen.induction.select.layout import (
    ABOVE_BIT,
    COLUMN_SHIFT,
    CUT_SHIFT,
    FIRST,
    LENGTH,
    LONGEST,
    MISSING_BIT,
    OUTCOME,
    RULE_WIDTH,
    TEST_BITS,
)
from rulegen.induction.select.lists import Pool, RuleList
from rulegen.induction.select.problem import Problem
from rulegen.induction.select.thresholds import Axis
from rulegen.language.contract import from_days
from rulegen.language.expressions import Compare, Expr, IsMissing, Literal, Member, Name, Or
from rulegen.tables.columns import Column
from rulegen.trees.encoding import Bins


class Writer:
    """`whole` holds the columns with all the training rows, of which the search may have seen a sample."""

    def __init__(self, problem: Problem, inputs: Inputs, blends: Blends, whole: Mapping[str, Column]) -> None:
        self.problem, self.inputs, self.blends, self.whole = problem, inputs, blends, whole
        self._axes: dict[int, Axis] = {}

    def conditions(self, found: RuleList) -> list[Expr]:
        """One for each rule. It goes from the last to the first, since a threshold depends on what lies below it."""
        worth, n_rows = found.space.worth, len(found.verdicts.owner)
        below = worth[found.rules[-1, OUTCOME]].astype(np.int64)
        paths = []
        for position, (packed, covers) in reversed(list(enumerate(self._most_telling_first(found)))):
            own = worth[found.rules[position, OUTCOME]]
            gains, passes = own - below, unpack(covers, n_rows)
            matters = unpack(found.reach[position], n_rows) & (gains != 0)
            tests = []
            for at, condition in enumerate(packed):
                passes[at] = matters
                test, passes[at] = self._test(condition, gains, passes, covers[at])
                tests.append(test)
            np.copyto(below, own, where=passes.all(axis=0))
            paths.append(tests)
        return merge_paths(reversed(paths))

    def _most_telling_first(self, found: RuleList) -> list[tuple[list[int], NDArray[np.int64]]]:
        """Each rule's conditions and their rows, by how well each alone picks out the rows that the rule suits."""
        rules, suited = found.rules[:-1], self.problem.suited
        owners, places = np.nonzero(np.arange(LONGEST) < rules[:, LENGTH, None])
        singles = np.zeros((len(owners), RULE_WIDTH), np.int64)
        singles[:, LENGTH], singles[:, FIRST] = 1, rules[owners, FIRST + places]
        covers = Pool(found.space, singles, found.scratch).covers
        passing = (covers & found.reach[owners])[:, : suited.shape[1]]
        n_passing, n_suited = (
            np.bitwise_count(bits.view(np.uint64)).sum(axis=1)
            for bits in (passing, passing & suited[rules[owners, OUTCOME]])
        )
        order = np.lexsort((-(n_suited + 1.0) / (n_passing + 2.0), owners))
        parts = np.split(order, rules[:, LENGTH].cumsum())[:-1]
        return [(singles[part, FIRST].tolist(), covers[part]) for part in parts]

    def _test(
        self, condition: int, gains: NDArray[np.int64], others: NDArray[np.bool_], cover: Any
    ) -> tuple[Expr, NDArray[np.bool_]]:
        """The test, and the rows that pass it. The rows that it decides about are those that pass all of `others`."""
        at, bits = int(self.problem.columns[condition >> COLUMN_SHIFT]), condition & TEST_BITS
        column, passes = self.inputs.columns[at], unpack(cover, len(gains))
        name, cut, is_above = Name(column.name), bits >> CUT_SHIFT, bool(bits & ABOVE_BIT)
        known: Expr | None
        if not column.is_ordered:
            known = _among(column, bits, bool(self.inputs.has_rest[at]))
        elif not cut:
            known = IsMissing(name, negated=True) if is_above else None
        else:
            axis, bins = self._axis(at), cast(Bins, self.inputs.encoding.scales[at])
            rows = np.flatnonzero(others.all(axis=0))
            threshold = axis.best_threshold(
                gains[rows], rows, is_above, (float(bins.highs[cut - 1]), float(bins.lows[cut]))
            )
            bound = Literal(from_days(threshold) if column.kind == "date" else threshold)
            known = Compare(name, ">" if is_above else "<=", bound)
            passes = axis.values > threshold if is_above else axis.values <= threshold
            if bits & MISSING_BIT:
                passes |= np.isnan(axis.values)
        if known is None:
            return IsMissing(name), passes
        return Or((known, IsMissing(name))) if bits & MISSING_BIT else known, passes

    def _axis(self, at: int) -> Axis:
        if at not in self._axes:
            column = self.inputs.columns[at]
            values = column.data[self.inputs.order]
            self._axes[at] = Axis(self.whole[column.name], np.append(values, values[self.blends.donors[at]]))
        return self._axes[at]


def _among(column: Column, bits: int, has_rest: bool) -> Expr | None:
    """The shorter of `in` and `not in`, or None if no known value passes."""
    name, admitted = Name(column.name), [bool(bits >> code & 1) for code in range(1, len(column.levels) + 1)]
    if not any(admitted) or all(admitted):
        return IsMissing(name, negated=True) if any(admitted) else None
    negated = admitted[-1] if has_rest else 2 * sum(admitted) > len(admitted)
    listed = tuple(level for level, inside in zip(column.levels, admitted, strict=True) if inside != negated)
    return Member(name, listed, negated) if listed[1:] else Compare(name, "!=" if negated else "=", Literal(listed[0]))
