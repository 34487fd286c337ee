"""What every method of learning returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.run import decide, outcomes
from rulegen.induction.trace import Trace
from rulegen.language.program import Program
from rulegen.language.ruleset import RuleSet
from rulegen.tables.columns import Dataset, Table


@dataclass(frozen=True)
class Learned:
    rules: RuleSet
    trace: Trace | None = None
    shortcut: Callable[[Table], NDArray[Any]] | None = None  # finds each row's rule without trying them all

    def decide(self, table: Table) -> NDArray[Any]:
        """For each row, a position in `rules.deciders`."""
        return self.shortcut(table) if self.shortcut else decide(Program(self.rules), table)

    def predict(self, rows: Dataset) -> NDArray[Any]:
        """For each row a number, or a position in the target's levels: -1 for a class that is not among them."""
        if rows.is_regression:
            return outcomes(self.rules).take(self.decide(rows.table))
        position: dict[object, int] = {label: at for at, label in enumerate(rows.target.levels)}
        answers = np.array([position.get(decider.outcome, -1) for decider in self.rules.deciders])
        return answers.take(self.decide(rows.table))
