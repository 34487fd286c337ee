"""Measuring a model on labelled rows."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any, Self

from rulegen.model.base import BaseModel
from rulegen.options import only, pick, reject_unknown
from rulegen.sql.options import DatabaseOptions
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import Evaluation
    from rulegen.induction.trace import Trace
    from rulegen.language.ruleset import Cost


class Evaluating(BaseModel):
    """`weights` is a column name or one number for each row. Other keywords say how the table is read."""

    trace: Trace | None = None  # what was dropped on the way to this model, and why

    def evaluate(self, data: Source, *, weights: Any = None, costs: Any = None, **reading: Any) -> Evaluation:
        """How well the rules do on rows with a known target. `costs` take the place of those in the file.

        A Spark frame, or a database with `table` or `query`, is scored where it is, and only counts come back.
        """
        from rulegen.evaluation.metrics import evaluate
        from rulegen.tables.scoring import labelled_batches

        reject_unknown(reading, ReadOptions, DatabaseOptions)
        program, options, database = self.program, pick(ReadOptions, reading), pick(DatabaseOptions, reading)
        rules = dataclasses.replace(self.rules, costs=self._costs(costs))
        if database.apply_to(data):
            from rulegen.workflows.in_database import evaluate_in_database

            return evaluate_in_database(rules, data, database, weights, options)
        batches = labelled_batches(data, program.used_inputs, program.target, weights=weights, options=options)
        return evaluate(rules, batches)

    def recount(self, data: Source, *, weights: Any = None, **reading: Any) -> Self:
        """The same rules with the counts of these rows, which makes probabilities available after an edit."""
        return type(self)(self.evaluate(data, weights=weights, **reading).recounted())

    def simplify(
        self, data: Source, *, tolerance: float = 0.0, weights: Any = None, costs: Any = None, **reading: Any
    ) -> Self:
        """The model without the conditions and rules that these rows do not need. Its `trace` lists them.

        `tolerance` is the number of errors (or the cost, or the squared error) that dropping one condition may add.
        """
        from rulegen.induction.classic.simplify import simplify
        from rulegen.tables.scoring import labelled

        program, options = self.program, only(ReadOptions, reading)
        dataset = labelled(data, program.used_inputs, program.target, weights=weights, options=options)
        rules, trace = simplify(self.rules, dataset, self._costs(costs), tolerance)
        simpler = type(self)(rules)
        simpler.trace = trace
        return simpler

    def _costs(self, given: Any) -> tuple[Cost, ...]:
        from rulegen.evaluation.costs import stated_costs

        return self.rules.costs if given is None else stated_costs(given, self.rules.target, self.classes)
