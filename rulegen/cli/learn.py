"""`rulegen learn`"""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rulegen.cli.arguments import Costs, Data, Force, Ignore, Json, Output, Pruning, Target, Task, Weights
from rulegen.cli.colour import put_rules
from rulegen.cli.guards import protect, protect_inputs
from rulegen.cli.output import note, put, put_notes, show
from rulegen.induction.options import LearnOptions
from rulegen.layout import counted, strict_json
from rulegen.sql.options import DatabaseOptions
from rulegen.tables.options import ReadOptions
from rulegen.trees.options import TreeOptions

if TYPE_CHECKING:
    from rulegen.language.ruleset import RuleSet

_MOST_SHOWN = 15  # rules, when they also go to a file


def command(
    data: Data,
    learning: LearnOptions,
    reading: ReadOptions,
    database: DatabaseOptions,
    growing: TreeOptions,
    target: Target = None,
    output: Output = None,
    force: Force = False,
    task: Task = None,
    ignore: Ignore = None,
    weights: Weights = None,
    costs: Costs = None,
    start_from: Annotated[
        Path | None,
        typer.Option(metavar="FILE.rules", help="Keep this file's `keep` rules on top, and learn the rest."),
    ] = None,
    pruning: Pruning = None,
    held_out: Annotated[bool, typer.Option(help="Estimate the accuracy on unseen rows, by learning again.")] = True,
    curve: Annotated[bool, typer.Option("--curve", help="Show accuracy against size, instead of the rules.")] = False,
    as_json: Json = False,
) -> None:
    """Learn a short rule list from a table.

    Example: `rulegen learn customers.csv --target churn -o churn.rules`
    """
    from rulegen.language.parser import loadable_text
    from rulegen.workflows import held_out as estimates
    from rulegen.workflows.learning import prepare
    from rulegen.workflows.overwriting import check_replaceable

    def guard() -> None:
        if output and not force:
            check_replaceable(output, "`--start-from` carries over the rules that are marked `keep`")

    (protect if curve else protect_inputs)(output, data, pruning, *costs or ())
    guard()
    options = vars(learning) | vars(reading) | vars(database) | vars(growing)
    named: dict[str, Any] = {"task": task, "ignore": ignore or (), "weights": weights, "pruning": pruning}
    lesson = prepare(data, target, start_from=start_from, options=options, **named)
    dataset, started = lesson.dataset, time.perf_counter()
    note(f"learning from {counted(dataset.n_rows, 'row')} and {counted(len(dataset.features), 'column')}")
    if curve:
        return show(estimates.curve(lesson), as_json, output)
    learned = lesson.learn()
    rules, seconds = learned.rules, time.perf_counter() - started
    text = loadable_text(rules)
    if output:
        guard()  # again, since someone may have saved an edit meanwhile
        put(text, output)
        note(_preview(rules))
    elif not as_json:
        put_rules(text)
    if learned.trace:
        note(f"{learned.trace}\n")
    put_notes(lesson.notes(rules))
    size = f"{counted(len(rules.rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
    note(f"learned {size} in {seconds:.2f} s" + (f", and wrote {output}" if output else ""))
    estimate = estimates.held_out(lesson) if held_out else None
    if held_out:
        note(str(estimate or "too few rows for a held-out accuracy"))
    if as_json:
        summary = {
            "n_rules": len(rules.rules),
            "n_conditions": rules.n_conditions,
            "held_out": estimate,
            "notes": lesson.notes(rules),
            "trace": learned.trace and learned.trace.to_dict(),
            "text": text,
        }
        put(json.dumps(strict_json(summary), indent=2, ensure_ascii=False))
    return None


def _preview(rules: RuleSet) -> str:
    from rulegen.language.printer import statement_text

    rest = [f"... and {counted(len(rules.rules) - _MOST_SHOWN, 'more rule')}"] if rules.rules[_MOST_SHOWN:] else []
    return "\n".join(["", *map(statement_text, rules.rules[:_MOST_SHOWN]), *rest, statement_text(rules.default), ""])
