"""Runs emitted code beside the engine, on the user's rows and on rows made to find a difference."""

import dataclasses
import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rulegen.emitters.emit import emit
from rulegen.emitters.options import TARGETS, EmitOptions, target_named
from rulegen.engine.run import decide
from rulegen.errors import RulegenError
from rulegen.files import FilePath, read_text
from rulegen.language.probabilities import probabilities
from rulegen.language.program import Program, input_type
from rulegen.language.ruleset import Input
from rulegen.layout import counted
from rulegen.logic.case import Row
from rulegen.sql.connections import dialect_of
from rulegen.sql.dialects import DIALECTS
from rulegen.tables.columns import Column, Table
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import bind, bind_batches
from rulegen.workflows.verification.probes import probes
from rulegen.workflows.verification.result import Difference, Verification
from rulegen.workflows.verification.runners import ROW_NUMBER, Answer, CodeFailed, Raised, Runner, runner_for
from rulegen.workflows.verification.storage import TYPES, Cells, as_text, out_of_range, typed

_MOST_KEPT = 1_000
_LARGEST_CODE = 256 * 2**20


def verify(
    program: Program,
    data: Source,
    *,
    to: str | None,
    url: Any,
    deployed: FilePath | None,
    options: EmitOptions,
    reading: ReadOptions,
) -> Verification:
    """Checks freshly emitted code, or else the file `deployed`."""
    target = _target(to, url, deployed)
    code = emit(program, target, options) if deployed is None else read_text(deployed, _LARGEST_CODE)
    comparison = Comparison(program, target, options, code if deployed else "")
    try:
        with runner_for(target, code, program.rules, options, url) as runner:
            if data is not None:
                comparison.add_given(runner, data, reading)
            comparison.add_generated(runner, probes(program))
    except CodeFailed as error:
        return dataclasses.replace(comparison.result(), failure=str(error))
    return comparison.result()


class Comparison:
    """Counts the rows on which code and engine differ. Inputs that only `deployed` code reads are given as missing."""

    def __init__(self, program: Program, target: str, options: EmitOptions, deployed: str = "") -> None:
        self.program, self.target, self.sources = program, target, options.sources(program.rules)
        unused = (item for item in program.inputs.values() if item.name not in program.used)
        self.spare = [item for item in unused if self.sources[item.name] in deployed]
        deciders = program.rules.deciders
        shares = probabilities(program.rules) if options.probabilities else [[]] * len(deciders)
        self.expected = [Answer(d.outcome, d.name, tuple(own)) for d, own in zip(deciders, shares, strict=True)]
        self.reached = np.zeros(len(self.expected), bool)
        self.n_given = self.n_generated = self.n_differences = 0
        self.differences: list[Difference] = []
        self.notes: dict[str, None] = {}

    def add_given(self, runner: Runner, data: Source, reading: ReadOptions) -> None:
        """The reader settles how the file spells numbers and dates. Text reaches the code as it was written."""
        inputs = self.program.used_inputs
        verbatim = [_verbatim(item, self.sources[item.name]) for item in inputs]
        for batch in bind_batches(data, verbatim, reading):
            cells = {item.name: _array(batch.columns[self.sources[item.name]]) for item in inputs}
            positions = decide(self.program, self._bound(cells, batch.n_rows))
            self._compare(runner, cells, positions, first_row=self.n_given + 1)
            self.n_given += batch.n_rows
            self.notes |= dict.fromkeys(batch.notes)

    def add_generated(self, runner: Runner, rows: Sequence[Row]) -> None:
        """Each row runs twice: from typed columns, and from text."""
        inputs = self.program.used_inputs
        table = self._bound(typed(inputs, rows), len(rows))
        if self.target in DIALECTS and (dialect := DIALECTS[self.target]).overflow_raises:
            kept = ~out_of_range(self.program, table)
            if not kept.all():
                left_out = counted(int((~kept).sum()), "generated row")
                self.notes[f"left out {left_out} whose arithmetic is out of range for {dialect.title}"] = None
            rows, table = [row for row, keep in zip(rows, kept, strict=True) if keep], table.take(kept)
        positions = decide(self.program, table)
        for cells in typed(inputs, rows), as_text(inputs, rows, random.Random(0)):
            self._compare(runner, cells, positions)
            self.n_generated += len(rows)

    def result(self) -> Verification:
        unreached = (rule.name for at, rule in enumerate(self.program.rules.rules) if not self.reached[at])
        counts = self.n_given, self.n_generated, self.n_differences
        return Verification(self.target, *counts, tuple(self.differences), tuple(unreached), notes=tuple(self.notes))

    def _bound(self, cells: Cells, n_rows: int) -> Table:
        if not cells:
            return Table({}, n_rows)
        return bind(pa.table(cells), self.program.used_inputs)

    def _compare(self, runner: Runner, cells: Cells, positions: NDArray[Any], first_row: int | None = None) -> None:
        if not len(positions):
            return
        cells = {self.sources[name]: array for name, array in cells.items()}
        spare = {self.sources[item.name]: pa.nulls(len(positions), TYPES[input_type(item)]) for item in self.spare}
        answers = runner.answers(pa.table({ROW_NUMBER: np.arange(len(positions)), **spare, **cells}))
        self.reached[positions] = True
        for at, (answer, position) in enumerate(zip(answers, positions.tolist(), strict=True)):
            expected = self.expected[position]
            if answer == expected or _agrees(answer, expected):
                continue
            self.n_differences += 1
            if len(self.differences) < _MOST_KEPT:
                values = {name: array[at].as_py() for name, array in cells.items()}
                row = None if first_row is None else first_row + at
                self.differences.append(_difference(row, values, expected, answer))


def _target(to: str | None, url: Any, deployed: FilePath | None) -> str:
    if to is not None:
        return target_named(to)
    if url is not None:
        return dialect_of(url)
    if deployed is not None and Path(deployed).suffix == ".py":
        return "python"
    raise RulegenError("name a target with `--to`", help=f"choose from {', '.join(TARGETS)}")


def _verbatim(item: Input, column: str) -> Input:
    """The input as read from its column, with text left as it is spelled."""
    if input_type(item) == "text":
        return Input(column, "category", exact=True)
    return dataclasses.replace(item, name=column)


def _array(column: Column) -> pa.Array:
    if column.is_ordered:
        numbers = pa.array(column.data, from_pandas=True)
        return numbers if column.kind == "number" else numbers.cast(pa.int32()).cast(pa.date32())
    if len(set(map(type, column.levels))) > 1:  # whole numbers, and unseen values that are text
        levels = pa.array(map(str, column.levels), pa.string())
    else:
        levels = pa.array(column.levels, TYPES[input_type(column.input)])
    return levels.take(pa.array(column.data, mask=column.data < 0))


def _agrees(answer: Answer, expected: Answer) -> bool:
    return (
        answer.prediction == expected.prediction
        and answer.rule in (None, expected.rule)
        and all(map(math.isclose, answer.probabilities, expected.probabilities))
    )


def _difference(row: int | None, values: dict[str, Any], expected: Answer, answer: Answer) -> Difference:
    got, detail = answer.prediction, ""
    if isinstance(got, Raised):
        detail, got = got.message, None
    elif answer[:2] == expected[:2]:
        detail = f"with the probabilities {answer.probabilities} for {expected.probabilities}"
    return Difference(row, values, expected.prediction, str(expected.rule), got, answer.rule, detail)
