"""Reads a table once for one or two rule files. The target is used if it is there, and no row is dropped."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.engine.run import outcomes
from rulegen.evaluation.costs import cost_matrix
from rulegen.language.contract import key
from rulegen.language.program import Program
from rulegen.language.ruleset import Cost, RuleSet
from rulegen.tables.columns import Column, Table
from rulegen.tables.opened import Opened
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import table_of
from rulegen.tables.targets import Weights, known_target

Floats = NDArray[np.float64]

_LARGEST_LOSS = 1e300  # so that sums stay finite


class Batch(NamedTuple):
    table: Table
    target: Column | None
    weights: Floats

    def losses(self, rules: RuleSet, positions: NDArray[Any], costs: Sequence[Cost] = ()) -> Floats:
        """What each row's answer costs, by default 1 if it is wrong; or its squared error. NaN without a target."""
        if self.target is None:
            return np.full(len(positions), np.nan)
        if rules.is_regression:
            with np.errstate(over="ignore"):
                squares: Floats = np.square(self.target.data - outcomes(rules).take(positions))
            return np.minimum(squares, _LARGEST_LOSS)
        levels, exact = self.target.levels, rules.target.exact
        code_of = {key(label, exact): code for code, label in enumerate(levels)}
        given = np.array([code_of[key(label, exact)] for label in outcomes(rules).tolist()])
        return np.where(self.target.missing(), np.nan, cost_matrix(costs, levels)[self.target.data, given[positions]])


def read(source: Source, programs: Sequence[Program], weights: Any, options: ReadOptions) -> Iterator[list[Batch]]:
    """The table a part at a time, as each of the programs sees it."""
    opened = Opened(source, options)
    weighing = Weights(opened, weights)
    is_labelled = all(opened.reader.matches(program.target.name) for program in programs)
    wanted = [at for p in programs for at in opened.positions([*p.used_inputs, *[p.target] * is_labelled])]
    n_rows = 0
    for sheet in opened.reader.batches(list(dict.fromkeys(wanted + weighing.positions))):
        n_rows += len(sheet)
        given = weighing.of(sheet)
        weighed = np.ones(len(sheet)) if given is None else given
        tables = {inputs: table_of(opened, sheet, inputs) for inputs in dict.fromkeys(p.used_inputs for p in programs)}
        targets = (known_target(opened, sheet, p.target) if is_labelled else None for p in programs)
        yield [Batch(tables[p.used_inputs], target, weighed) for p, target in zip(programs, targets, strict=True)]
    weighing.finish()
    if not n_rows:
        raise opened.reader.error("the table has no rows")
