"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from rulegen.tables.options import TASKS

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
_TASK = typer.Option(metavar="|".join(TASKS), help="Default: judged by the target.", autocompletion=lambda: TASKS)
Task = Annotated[str | None, _TASK]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out. Repeatable.")]
Pruning = Annotated[str | None, typer.Option(metavar="DATA", help="Held-out rows for REP, CCP, MEP or --validate.")]
