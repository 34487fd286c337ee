"""Measuring a model on labelled rows."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, Self

from rulegen.model.base import BaseModel
from rulegen.options import only
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import Evaluation


class Evaluating(BaseModel):
    """`weights` is a column name or one number for each row. Other keywords say how the table is read."""

    def evaluate(self, table: Source, *, weights: Any = None, costs: Any = None, **reading: Any) -> Evaluation:
        """How well the rules do on rows with a known target. `costs` take the place of those in the file."""
        from rulegen.evaluation.costs import stated_costs
        from rulegen.evaluation.metrics import evaluate
        from rulegen.tables.scoring import labelled_batches

        rules, program, options = self.rules, self.program, only(ReadOptions, reading)
        if costs is not None:
            rules = dataclasses.replace(rules, costs=stated_costs(costs, rules.target, rules.classes))
        batches = labelled_batches(table, program.used_inputs, program.target, weights=weights, options=options)
        return evaluate(rules, batches)

    def recount(self, table: Source, *, weights: Any = None, **reading: Any) -> Self:
        """The same rules with the counts of these rows, which makes probabilities available after an edit."""
        return type(self)(self.evaluate(table, weights=weights, **reading).recounted())
