"""Checking, comparing and explaining a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rulegen.errors import RulegenError
from rulegen.model.base import BaseModel
from rulegen.options import only
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    from rulegen.analysis.consult import Consultation
    from rulegen.analysis.diff import Diff
    from rulegen.analysis.findings import Findings
    from rulegen.analysis.reasons import Explanation


class Workbench(BaseModel):
    """Further keywords say how a table is read. Its target is used if it is there."""

    def check(self, table: Source = None, *, weights: Any = None, **reading: Any) -> Findings:
        """Dead, shadowed and redundant rules and misspelt values; with a table, also what running the rules shows."""
        from rulegen.analysis.check import check

        _refuse_idle_weights(table, weights)
        return check(self.rules, table, weights, only(ReadOptions, reading))

    def diff(self, new: BaseModel, table: Source = None, *, weights: Any = None, **reading: Any) -> Diff:
        """What changed from this model to the new one, whether they are equivalent, and which rows flip."""
        from rulegen.analysis.diff import diff

        if not isinstance(new, BaseModel):
            raise RulegenError("`diff` compares two models", help="read the other one with `rulegen.load(path)`")
        _refuse_idle_weights(table, weights)
        return diff(self.rules, new.rules, table, weights, only(ReadOptions, reading))

    def explain(self, table: Source, row: int | None = None, **reading: Any) -> Explanation:
        """The reasons for one row: a mapping or Series of values, or row number `row` of a table, counting from 1."""
        from rulegen.analysis.answers import row_of
        from rulegen.analysis.explain import explain

        return explain(self.program, *row_of(self.program, table, row, only(ReadOptions, reading)))

    def consult(self) -> Consultation:
        """An interview that asks only for the inputs that the conclusion depends on."""
        from rulegen.analysis.consult import Consultation

        return Consultation(self.program)


def _refuse_idle_weights(table: Source, weights: Any) -> None:
    if table is None and weights is not None:
        raise RulegenError("`--weights` needs a table", help="give one after the rules")
