"""Everything that the report states, from one pass over the table."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from rulegen.analysis.check_data import Observed
from rulegen.analysis.findings import Findings
from rulegen.analysis.rows import read
from rulegen.errors import RulegenError
from rulegen.evaluation.metrics import Evaluation, from_tally
from rulegen.evaluation.tallies import empty_tally
from rulegen.language.program import Program
from rulegen.layout import counted
from rulegen.logic.case import names_read
from rulegen.tables.columns import Dataset
from rulegen.tables.options import ReadOptions, Source


@dataclass(frozen=True)
class InputUse:
    """Shares of the rows: `deciding` are decided by a rule that tests the input, and `reaching` get as far as one."""

    name: str
    kind: str
    rules: int
    deciding: float
    reaching: float
    missing: float


@dataclass(frozen=True)
class Facts:
    evaluation: Evaluation
    findings: Findings
    inputs: tuple[InputUse, ...]


def gather(program: Program, source: Source, weights: Any, options: ReadOptions) -> Facts:
    rules = program.rules
    observed, tally, gaps = Observed(program), empty_tally(rules), Counter[str]()
    for (batch,) in read(source, [program], weights, options):
        if batch.target is None:
            advice = "a report compares the rules with known answers, so give it a table that has them"
            raise RulegenError(f"the table has no column `{rules.target.name}`", help=advice)
        positions = observed.add(batch)
        scored = ~batch.target.missing() & (batch.weights > 0)
        tally.add(positions[scored], Dataset(batch.table, batch.target, batch.weights).take(scored))
        gaps.update({name: int(column.missing().sum()) for name, column in batch.table.columns.items()})
    left_out = observed.n_rows - int(tally.rows.sum())
    notes = [f"left out {counted(left_out, 'row')} with no `{rules.target.name}` or no weight"] if left_out else []
    evaluation = from_tally(tally, [*observed.notes, *notes])
    missing = {name: rows / observed.n_rows for name, rows in gaps.items()}
    return Facts(evaluation, observed.findings(), _uses(program, evaluation, missing))


def _uses(program: Program, evaluation: Evaluation, missing: dict[str, float]) -> tuple[InputUse, ...]:
    shares = [score.coverage for score in evaluation.rules]
    users = defaultdict(list)
    for position, condition in enumerate(program.conditions):
        for name in names_read(program, condition):
            users[name].append(position)
    uses = []
    for column in program.used_inputs:
        own = users[column.name]
        deciding, reaching = sum(shares[at] for at in own), sum(shares[own[0] :])
        uses.append(InputUse(column.name, column.kind, len(own), deciding, reaching, missing[column.name]))
    return tuple(sorted(uses, key=lambda use: -use.deciding))
