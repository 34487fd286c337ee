"""What every model can do: show itself, be saved, and decide rows."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from rulegen.files import FilePath, write_text
from rulegen.language.expressions import Value
from rulegen.language.parser import loadable_text
from rulegen.language.printer import to_text
from rulegen.language.probabilities import probabilities
from rulegen.language.program import Program
from rulegen.language.ruleset import RuleSet
from rulegen.options import only
from rulegen.tables.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from rulegen.tables.options import Source


class BaseModel:
    """A rule file in memory. It never changes: a method that would change it returns another model."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules

    def __str__(self) -> str:
        return to_text(self.rules)

    def __repr__(self) -> str:
        return f"<Model of {self.rules.target.name!r}: {self.n_rules} rules, {self.n_conditions} conditions>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseModel) and self.rules == other.rules

    def __hash__(self) -> int:
        return hash(self.rules)

    @cached_property
    def program(self) -> Program:
        return Program(self.rules)

    @property
    def n_rules(self) -> int:
        """The number of rules, without the default."""
        return len(self.rules.rules)

    @property
    def n_conditions(self) -> int:
        """The number of single tests, with `let` facts expanded."""
        return self.rules.n_conditions

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes, in the order of the columns of `predict_proba`."""
        return self.rules.classes

    def save(self, path: FilePath) -> None:
        """Writes the rule file. A failure leaves an existing file whole."""
        write_text(path, loadable_text(self.rules))

    def predict(self, table: Source, **reading: Any) -> NDArray[Any]:
        """The class, or in regression the number, for each row."""
        from rulegen.engine.run import outcomes

        return outcomes(self.rules).take(self._positions(table, reading))

    def decide(self, table: Source, **reading: Any) -> pd.DataFrame:
        """The columns `prediction` and `rule`: each row's answer, and the name of the rule that gave it."""
        import pandas as pd

        from rulegen.engine.run import outcomes

        answers = pd.DataFrame({"prediction": outcomes(self.rules), "rule": [d.name for d in self.rules.deciders]})
        return self._per_row(answers, table, reading)

    def predict_proba(self, table: Source, **reading: Any) -> pd.DataFrame:
        """One column for each class: the smoothed class shares of the rule that decides the row."""
        import pandas as pd

        return self._per_row(pd.DataFrame(probabilities(self.rules), columns=list(self.classes)), table, reading)

    def _per_row(self, per_decider: pd.DataFrame, table: Source, reading: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        rows = per_decider.take(self._positions(table, reading))
        return rows.set_axis(table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(rows)))

    def _positions(self, table: Source, reading: dict[str, Any]) -> NDArray[Any]:
        import numpy as np

        from rulegen.engine.run import decide
        from rulegen.tables.scoring import bind_batches

        batches = bind_batches(table, self.program.used_inputs, only(ReadOptions, reading))
        return np.concatenate([np.empty(0, np.int32), *(decide(self.program, batch) for batch in batches)])
