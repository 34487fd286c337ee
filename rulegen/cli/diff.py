"""`rulegen diff`"""

from pathlib import Path
from typing import Annotated

import typer

import rulegen
from rulegen.cli.arguments import Json, OptionalData, Weights
from rulegen.cli.colour import show_marked
from rulegen.tables.options import ReadOptions


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD.rules", help="The rules before the change.")],
    new: Annotated[Path, typer.Argument(metavar="NEW.rules", help="The rules after it.")],
    reading: ReadOptions,
    data: OptionalData = None,
    weights: Weights = None,
    as_json: Json = False,
) -> None:
    """Show what changed between two rule files, and a row that they answer differently if there is one.

    With a table, also show the rows that flipped, how many were fixed or broken, and the change in accuracy and cost.
    """
    result = rulegen.load(old).diff(rulegen.load(new), data, weights=weights, **vars(reading))
    show_marked(result, as_json, result.data.notes if result.data else ())
