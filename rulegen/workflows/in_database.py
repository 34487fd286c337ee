"""Rows that live in a database: fetching them to learn from, and scoring rules on them where they are."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any, cast

from rulegen.emitters.options import EmitOptions
from rulegen.emitters.rendering import render
from rulegen.emitters.sql.steps import Column
from rulegen.emitters.sql.writer import Writer
from rulegen.errors import RulegenError
from rulegen.evaluation.metrics import Evaluation, from_tally
from rulegen.evaluation.tallies import ClassTally, NumberTally, empty_tally
from rulegen.language.expressions import Value
from rulegen.language.program import Program, input_type
from rulegen.language.ruleset import Input, RuleSet
from rulegen.layout import counted
from rulegen.options import flag
from rulegen.sql.connections import connect, is_spark_frame
from rulegen.sql.databases import Columns, Database
from rulegen.sql.operands import operand
from rulegen.sql.options import DatabaseOptions
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import labelled

_LARGEST_SEED = 2**31 - 1


def fetched(source: Source, options: DatabaseOptions, seed: int) -> Source:
    """The rows of a table or query."""
    with _rows(source, options, seed) as (database, rows):
        return database.read(f"SELECT * FROM {rows} AS t")


def evaluate_in_database(
    rules: RuleSet, source: Source, options: DatabaseOptions, weights: Any, reading: ReadOptions
) -> Evaluation:
    """Runs one aggregate query, so that only sums for each rule and class come back."""
    if given := reading.given():
        advice = "the rule file's own `missing {...}` markers do apply there"
        raise RulegenError(f"`{flag(given[0])}` applies to files, not inside a database", help=advice)
    if not (weights is None or isinstance(weights, str)):
        raise RulegenError("in a database, `weights` must be the name of a column")
    program, tally = Program(rules), empty_tally(rules)
    with _rows(source, options, seed=0) as (database, rows):
        groups = database.fetch(_aggregate(program, database, rows, weights))
    if any(groups["unweighable"]):
        raise RulegenError(f"a weight in `{weights}` is missing or negative", help="each row needs a weight from 0 up")
    positions = {decider.name: position for position, decider in enumerate(rules.deciders)}
    groups["position"] = [positions[name] for name in groups["decider"]]
    if isinstance(tally, ClassTally):
        _add_classes(tally, program.target, groups)
    else:
        _add_errors(tally, groups)
    left_out = sum(groups["all_rows"]) - int(tally.rows.sum())
    reason = f"with no `{rules.target.name}`" + (" or of weight zero" if weights else "")
    return from_tally(tally, [f"left out {counted(left_out, 'row')} {reason}"] if left_out else [])


@contextlib.contextmanager
def _rows(source: Source, options: DatabaseOptions, seed: int) -> Iterator[tuple[Database, str]]:
    """The database, and SQL for the chosen rows that can follow FROM."""
    if [options.table is not None, options.query is not None, is_spark_frame(source)].count(True) != 1:
        advice = "a Spark frame needs neither" if is_spark_frame(source) else None
        raise RulegenError("name the rows in the database with either `--table` or `--query`", help=advice)
    with connect(source) as database, contextlib.ExitStack() as stack:
        if options.table is not None:
            rows = database.dialect.table(options.table)
        elif options.query is not None:
            rows = f"(\n{options.query.strip().rstrip(';')}\n)"
        else:
            rows = stack.enter_context(database.temporary(f"rulegen_{os.urandom(6).hex()}", source))
        if options.sample:
            order = database.dialect.shuffle.format(seed % _LARGEST_SEED)
            rows = f"(SELECT * FROM {rows} AS t ORDER BY {order} LIMIT {options.sample})"
        yield database, rows


def _aggregate(program: Program, database: Database, rows: str, weights: str | None) -> str:
    dialect, target = database.dialect, program.target
    options = EmitOptions(prediction_name="rulegen_prediction", rule_name="rulegen_rule")
    prediction, rule = map(dialect.identifier, options.outputs(program.rules))
    if input_type(target) in ("text", "whole"):  # classes come back as they are spelled, and are read as in a file
        target = Input(target.name, "category", tuple(map(str, target.values)), exact=True)
    actual = operand(dialect, target, dialect.cell(target.name))
    weight = operand(dialect, Input(weights, "number"), dialect.cell(weights)) if weights else ["1"]
    return render(
        "aggregate.sql.jinja",
        scored=Writer(program, dialect, options).select(rows),
        columns=[
            Column("decider", [f"t.{rule}"]),
            Column("predicted", [f"t.{prediction}"]),
            Column("actual", actual),
            Column("weight", weight),
        ],
        is_regression=program.rules.is_regression,
        exactly=dialect.exactly.format,
    )


def _add_classes(tally: ClassTally, target: Input, groups: Columns) -> None:
    used = [at for at, rows in enumerate(groups["n"]) if rows]
    if not used:
        return
    group = Input(f"{target.name} group", "number")
    dataset = labelled({target.name: [groups["actual"][at] for at in used], group.name: used}, [group], target)
    for row, at in enumerate(dataset.table.columns[group.name].data.astype(int)):
        sums = groups["n"][at], float(groups["w"][at]), float(groups["ww"][at])
        tally.add_group(groups["position"][at], cast(Value, dataset.target.value(row)), *sums)


def _add_errors(tally: NumberTally, groups: Columns) -> None:
    columns = (groups[name] for name in ("position", "n", "w", "ww", "we", "wee", "wa"))
    for position, rows, *sums in zip(*columns, strict=True):
        if rows:
            tally.add_group(position, rows, *map(float, sums))
