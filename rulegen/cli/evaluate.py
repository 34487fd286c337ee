"""`rulegen evaluate`"""

from __future__ import annotations

import contextlib
import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import rulegen
from rulegen.cli.arguments import Costs, Data, Json, Output, RulesFile, Weights
from rulegen.cli.guards import protect
from rulegen.cli.output import FINDINGS, note, put, put_notes, show
from rulegen.errors import RulegenError
from rulegen.sql.options import URL, DatabaseOptions
from rulegen.tables.options import ReadOptions

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import Evaluation

_FAIL_UNDER = typer.Option(metavar="SCORE", help="Exit with 1 if the accuracy, or R², is below this: 0.9 or 90%.")


def command(
    file: RulesFile,
    data: Data,
    reading: ReadOptions,
    database: DatabaseOptions,
    weights: Weights = None,
    costs: Costs = None,
    update: Annotated[bool, typer.Option("--update", help="Write these rows' counts into the rule file.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Run again on each save, and show the change.")] = False,
    fail_under: Annotated[str | None, _FAIL_UNDER] = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Measure the rules on rows whose target is known: overall, class by class and rule by rule.

    A table may be larger than memory. In a database the rules run there, and only counts come back.
    """
    from rulegen.workflows.updating import update_counts

    def measure(model: rulegen.Model) -> Evaluation:
        return model.evaluate(data, weights=weights, costs=costs, **vars(reading), **vars(database))

    if watch:
        if update or output or fail_under is not None:
            raise RulegenError("`--watch` cannot be used with `--update`, `--fail-under` or `-o`")
        return _watch(file, data, lambda: measure(rulegen.load(file)), as_json)
    protect(output, file, data, *costs or ())
    least = None if fail_under is None else _score(fail_under)
    result = measure(model := rulegen.load(file))
    put_notes(result.notes)
    if update:
        result, is_written = update_counts(model.rules, result)
        note(f"updated the counts in {file}" if is_written else f"the counts in {file} are up to date")
    show(result, as_json, output)
    if least is not None and not result.score >= least - 1e-12:
        sys.stdout.flush()
        note(f"{'R²' if model.rules.is_regression else 'accuracy'} {result.score:.6g} is below {least:g}")
        raise typer.Exit(FINDINGS)
    return None


def _score(text: str) -> float:
    """A number from 2 up can only be meant as a percentage."""
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text.removesuffix("%"))):
            return number / 100 if text.endswith("%") or number >= 2 else number
    raise RulegenError(f"`--fail-under` takes a score such as 0.9 or 90%, not `{text}`")


def _watch(file: Path, data: str, measure: Callable[[], Evaluation], as_json: bool) -> None:
    from rulegen.workflows.watch import watch

    if URL.match(data):
        raise RulegenError("`--watch` needs files that it can read again, not a URL")
    if not (file.is_file() and (Path(data).is_file() or Path(data).is_dir())):
        absent = data if file.is_file() else file
        raise RulegenError(f"`--watch` needs files that it can read again, and `{absent}` is not one")
    note(f"watching {file} and {data}; Ctrl-C stops")
    with contextlib.suppress(KeyboardInterrupt):
        for run in watch([file, Path(data)], measure):
            if isinstance(run, RulegenError):
                note(f"error: {run}")
                continue
            if not run.previous:
                put_notes(run.result.notes)
            put(json.dumps(run.to_dict(), ensure_ascii=False) if as_json else f"\n--- {time.strftime('%X')} ---\n{run}")
            sys.stdout.flush()
