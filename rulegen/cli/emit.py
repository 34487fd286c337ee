"""`rulegen emit`"""

from pathlib import Path
from typing import Annotated

import typer

from rulegen.cli.arguments import Output, RulesFile
from rulegen.cli.guards import protect
from rulegen.cli.output import put
from rulegen.emitters.options import TARGETS, EmitOptions

_TO = typer.Option(metavar="TARGET", help=f"One of {', '.join(TARGETS)}.", autocompletion=lambda: TARGETS)
To = Annotated[str | None, _TO]


def command(
    file: RulesFile,
    options: EmitOptions,
    to: To = None,
    template: Annotated[Path | None, typer.Option(metavar="FILE", help="A Jinja template of your own.")] = None,
    output: Output = None,
) -> None:
    """Write the rules as standalone Python or SQL.

    The code gives the rule file's answer on every row, missing values included. `rulegen verify` checks that.
    """
    from rulegen.emitters.emit import emit
    from rulegen.language.parser import load
    from rulegen.language.program import Program

    protect(output, file, template)
    put(emit(Program(load(file)), to, options, template), output)
