"""How a fitted tree reads a table: numbers as they are, and categories as the codes that it was grown on."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rulegen.language.contract import key
from rulegen.language.expressions import Expr, Value
from rulegen.language.ruleset import Input
from rulegen.tables.columns import Column
from rulegen.trees.encoding import Floats

UNSEEN = -1  # the code of a category that no training row had


@dataclass(frozen=True, eq=False)
class Feature:
    """A column of the training table. A number is tested by its intervals if it has `cuts`, else by thresholds."""

    input: Input
    groups: tuple[tuple[Value, ...], ...] = ()  # the categories of each code from 1 on; only rare ones share a code
    cuts: Floats | None = None
    conditions: dict[int, Expr] = field(default_factory=dict, init=False)  # for having each code, as they are needed

    @property
    def name(self) -> str:
        return self.input.name

    @cached_property
    def _code_of(self) -> dict[Value, int]:
        return {key(value, self.input.exact): code for code, group in enumerate(self.groups, 1) for value in group}

    def read(self, column: Column) -> Floats:
        """The numbers or codes to test, with NaN for missing."""
        if not column.is_ordered:
            codes = [self._code_of.get(key(level, self.input.exact), UNSEEN) for level in column.levels]
            return np.array([*codes, np.nan]).take(column.data)
        if self.cuts is None:
            return column.data
        return np.where(column.missing(), np.nan, self.cuts.searchsorted(column.data) + 1)
