"""`rulegen check`"""

import typer

import rulegen
from rulegen.cli.arguments import Json, OptionalData, RulesFile, Weights
from rulegen.cli.colour import show_marked
from rulegen.cli.output import FINDINGS
from rulegen.tables.options import ReadOptions


def command(
    file: RulesFile, reading: ReadOptions, data: OptionalData = None, weights: Weights = None, as_json: Json = False
) -> None:
    """Find dead, shadowed and redundant rules, misspelt values and outdated counts.

    With a table, also find rules that never fire or do harm, unseen categories, and coverage that has drifted.
    The exit status is 1 if there are findings.
    """
    result = rulegen.load(file).check(data, weights=weights, **vars(reading))
    show_marked(result, as_json, result.notes)
    if not result.ok:
        raise typer.Exit(FINDINGS)
