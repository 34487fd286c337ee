"""The arguments that commands share, and where their output goes."""

import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Protocol

import typer

from rulegen.errors import RulegenError
from rulegen.files import check_writable, write_text

RulesFile = Annotated[Path, typer.Argument(metavar="FILE.rules", help="The rule file.", show_default=False)]
_DATA = typer.Argument(
    metavar="DATA", help="A table: CSV, Excel, Parquet, JSON Lines or ARFF, or - for standard input."
)
Data = Annotated[str, _DATA]
OptionalData = Annotated[str | None, _DATA]
_OUTPUT = typer.Option("--output", "-o", metavar="FILE", help="Write to this file instead of standard output.")
Output = Annotated[Path | None, _OUTPUT]
Json = Annotated[bool, typer.Option("--json", help="Give the result as JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite the rule file even if it has been edited.")]
Weights = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of row weights.")]
_COSTS_HELP = "The price of a mistake, such as yes:no=5, or a CSV matrix. Repeatable. Replaces a file's costs."
Costs = Annotated[list[str] | None, typer.Option(metavar="ACTUAL:PREDICTED=COST", help=_COSTS_HELP)]
Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="What to predict. Default: the last column.")]
_TASKS = ("classification", "regression")
_TASK = typer.Option(metavar="|".join(_TASKS), help="Default: judged by the target.", autocompletion=lambda: _TASKS)
Task = Annotated[str | None, _TASK]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")]
Pruning = Annotated[str | None, typer.Option(metavar="DATA", help="Held-out rows for REP, CCP, MEP or --validate.")]

FINDINGS = 1  # the exit status when a check finds something
BAD_INPUT = 2

_NEVER_WRITTEN = (".pdf", ".png", ".jpg", ".jpeg", ".docx", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Result(Protocol):
    def to_dict(self) -> Any: ...


def for_terminal(text: str) -> str:
    """Spells out control characters, so that a name or a cell cannot steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def note(text: str) -> None:
    print(for_terminal(text), file=sys.stderr, flush=True)


def put_notes(lines: Iterable[str]) -> None:
    for line in lines:
        note(f"note: {line}")


def put(text: str, output: Path | None = None) -> None:
    """A command's result, to standard output or atomically to a file."""
    text = text if text.endswith("\n") else text + "\n"
    if output is None:
        sys.stdout.write(for_terminal(text) if sys.stdout.isatty() else text)
    else:
        write_text(output, text)


def show(result: Result, as_json: bool, output: Path | None = None) -> None:
    put(json.dumps(result.to_dict(), indent=2, ensure_ascii=False, default=str) if as_json else str(result), output)


def protect(output: Path | None, *inputs: Path | str | None) -> None:
    """For a result that is not rules: refuses to write it over an input or any rule file, or under a false name."""
    protect_inputs(output, *inputs)
    if output and output.suffix.lower() in _NEVER_WRITTEN:
        advice = "the result is text: CSV from `predict`, HTML from `report`, or SVG from `tree`"
        raise RulegenError(f"rulegen does not write {output.suffix} files", help=advice)
    if output and output.suffix.lower() == ".rules" and output.is_file():
        raise RulegenError(f"the output would overwrite the rule file {output}", help="give -o another file name")


def protect_inputs(output: Path | None, *inputs: Path | str | None) -> None:
    """Refuses to write a result over a file that it is made from, or where it cannot be written."""
    if output is None:
        return
    check_writable(output)
    for given in inputs:
        path = "/dev/stdin" if given == "-" else re.sub(r"^(sqlite|duckdb):///", "", str(given or ""))
        if output.is_file() and os.path.isfile(path) and output.samefile(path):  # noqa: PTH113 (never raises)
            raise RulegenError(f"the output would overwrite its input {output}", help="give -o another file name")
