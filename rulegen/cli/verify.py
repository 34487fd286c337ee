"""`rulegen verify`"""

from pathlib import Path
from typing import Annotated

import typer

from rulegen.cli.arguments import Json, OptionalData, Output, RulesFile
from rulegen.cli.emit import To
from rulegen.cli.guards import protect
from rulegen.cli.output import FINDINGS, put_notes, show
from rulegen.emitters.options import EmitOptions
from rulegen.tables.options import ReadOptions

_URL = typer.Option("--url", metavar="URL", help="The database to run on, such as postgresql://user@host/shop.")
_DEPLOYED = typer.Option(metavar="FILE", help="Run this file instead of freshly emitted code.")


def command(
    file: RulesFile,
    options: EmitOptions,
    reading: ReadOptions,
    data: OptionalData = None,
    to: To = None,
    url: Annotated[str | None, _URL] = None,
    deployed: Annotated[Path | None, _DEPLOYED] = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Run the emitted code for real, and report any row on which it differs from the rules.

    The rows are those of DATA, and generated ones: at and beside each threshold, missing, unseen, in other spellings,
    and one for each rule. In a database, only temporary tables are written. The exit status is 1 on a difference.
    """
    from rulegen.language.parser import load
    from rulegen.language.program import Program
    from rulegen.workflows.verification.verify import verify

    protect(output, file, data, deployed)
    result = verify(Program(load(file)), data, to=to, url=url, deployed=deployed, options=options, reading=reading)
    put_notes(result.notes)
    show(result, as_json, output)
    if not result.ok:
        raise typer.Exit(FINDINGS)
