"""`rulegen report`"""

from typing import Annotated

import typer

import rulegen
from rulegen.cli.arguments import Data, Json, Output, RulesFile, Weights
from rulegen.cli.guards import protect
from rulegen.cli.output import put_notes, show
from rulegen.tables.options import ReadOptions


def command(
    file: RulesFile,
    data: Data,
    reading: ReadOptions,
    output: Output = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The heading of the page.")] = None,
    weights: Weights = None,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page for a manager or auditor.

    It has the rules in words, how they do on the table, what `check` finds, and a form for trying a case.
    """
    protect(output, file, data)
    report = rulegen.load(file).report(data, title=title, weights=weights, **vars(reading))
    put_notes(report.evaluation.notes)
    show(report, as_json, output)
