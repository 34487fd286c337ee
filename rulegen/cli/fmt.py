"""`rulegen fmt`"""

from pathlib import Path
from typing import Annotated

import typer

from rulegen.cli.colour import put_rules
from rulegen.cli.output import FINDINGS, note
from rulegen.errors import RulegenError
from rulegen.files import write_text


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE.rules", help="One or more rule files.")],
    check: Annotated[bool, typer.Option("--check", help="Change nothing; exit with 1 if a file would change.")] = False,
    stdout: Annotated[bool, typer.Option("--stdout", help="Change nothing; show the result, in colour.")] = False,
) -> None:
    """Rewrite rule files in the standard layout. Logic, comments, names and counts stay as they are."""
    from rulegen.language.parser import parse, text_of_file
    from rulegen.language.printer import to_text

    if check and stdout:
        raise RulegenError("`--check` and `--stdout` cannot be used together")
    texts = {path: text_of_file(path) for path in files}
    # All are parsed before any is written, so a mistake in one leaves every file as it was.
    tidied = {path: to_text(parse(text, str(path))) for path, text in texts.items()}
    for path, text in tidied.items():
        if stdout:
            put_rules(text)
        elif text == texts[path]:
            note(f"{path} is already formatted")
        elif check:
            note(f"{path} would be reformatted")
        else:
            write_text(path, text)
            note(f"reformatted {path}")
    if check and tidied != texts:
        raise typer.Exit(FINDINGS)
