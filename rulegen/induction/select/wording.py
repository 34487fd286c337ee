"""Writes the list that the search found in the rule language."""

from collections.abc import Iterator, Mapping
from typing import cast

import numpy as np

from rulegen.induction.bitsets import Bits, unpack
from rulegen.induction.merging import merge_paths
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
        self._tests: dict[tuple[int, float | None], Expr] = {}

    def conditions(self, found: RuleList) -> list[Expr]:
        """One for each rule that is still needed with exact thresholds."""
        rules = self._most_telling_first(found)
        if any(self._is_binned(condition) for packed, _ in rules for condition in packed):
            return merge_paths(reversed(list(self._refitted(found, rules))))
        return merge_paths([self._test(condition, None) for condition in packed] for packed, _ in rules)

    def _most_telling_first(self, found: RuleList) -> list[tuple[list[int], Bits]]:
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

    def _refitted(self, found: RuleList, rules: list[tuple[list[int], Bits]]) -> Iterator[list[Expr]]:
        """The tests of each rule from the last to the first, since a threshold depends on the rules below it."""
        # The trees could not tell the rows of one bin apart, so the rows' own targets get the larger say.
        worth = found.space.worth // 2 + self.problem.plain_space.worth // 2
        below, n_rows = worth[found.rules[-1, OUTCOME]].astype(np.int64), worth.shape[1]
        for position, (packed, covers) in reversed(list(enumerate(rules))):
            own, tests = worth[found.rules[position, OUTCOME]], []
            gains, passes = own - below, unpack(covers, n_rows)
            matters = unpack(found.reach[position], n_rows) & (gains != 0)
            for at, condition in enumerate(packed):
                threshold = None
                if self._is_binned(condition):
                    passes[at] = matters
                    rows, axis = np.flatnonzero(passes.all(axis=0)), self._axis(_column(condition))
                    is_above = bool(condition & ABOVE_BIT)
                    threshold = axis.best_threshold(gains[rows], rows, is_above, self._gap(condition))
                    passes[at] = axis.passing(threshold, is_above, bool(condition & MISSING_BIT))
                tests.append(self._test(condition, threshold))
            covered = passes.all(axis=0)
            if gains[covered & matters].sum() > 0:  # otherwise it only patched the edge of a bin
                np.copyto(below, own, where=covered)
                yield tests

    def _test(self, condition: int, threshold: float | None) -> Expr:
        if (condition, threshold) not in self._tests:
            known = self._known(condition, threshold)
            missing = IsMissing(Name(self.inputs.columns[_column(condition)].name))
            test = missing if known is None else Or((known, missing)) if condition & MISSING_BIT else known
            self._tests[condition, threshold] = test
        return self._tests[condition, threshold]

    def _known(self, condition: int, threshold: float | None) -> Expr | None:
        """The test that known values must pass, or None if none does."""
        at = _column(condition)
        column, is_above = self.inputs.columns[at], condition & ABOVE_BIT
        if not column.is_ordered:
            return _among(column, condition & TEST_BITS, bool(self.inputs.has_rest[at]))
        if not _cut(condition):
            return IsMissing(Name(column.name), negated=True) if is_above else None
        if threshold is None:
            threshold = self._axis(at).readable(*self._gap(condition))
        bound = Literal(from_days(threshold) if column.kind == "date" else threshold)
        return Compare(Name(column.name), ">" if is_above else "<=", bound)

    def _is_binned(self, condition: int) -> bool:
        scale = self.inputs.encoding.scales[_column(condition)]
        return isinstance(scale, Bins) and scale.lows is not scale.highs and _cut(condition) > 0

    def _gap(self, condition: int) -> tuple[float, float]:
        """The values on either side of a bound."""
        bins = cast(Bins, self.inputs.encoding.scales[_column(condition)])
        return float(bins.highs[_cut(condition) - 1]), float(bins.lows[_cut(condition)])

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


def _column(condition: int) -> int:
    return condition >> COLUMN_SHIFT


def _cut(condition: int) -> int:
    return (condition & TEST_BITS) >> CUT_SHIFT
