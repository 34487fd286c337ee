"""`rulegen explain`"""

from typing import Annotated

import typer

import rulegen
from rulegen.cli.arguments import Json, OptionalData, RulesFile
from rulegen.cli.colour import show_marked
from rulegen.errors import RulegenError
from rulegen.tables.options import ReadOptions

_SET = typer.Option("--set", metavar="NAME=VALUE", help="Give an input, or change one of the row. Repeatable.")


def command(
    file: RulesFile,
    reading: ReadOptions,
    data: OptionalData = None,
    row: Annotated[int | None, typer.Option(metavar="N", help="The row of the table, counting from 1.")] = None,
    values: Annotated[list[str] | None, _SET] = None,
    as_json: Json = False,
) -> None:
    """Say why one row gets its answer, and the smallest change that would give another.

    Take the row from a table with `--row`, or type it as `--set tenure=3 --set contract="One year"`.
    """
    from rulegen.analysis.answers import row_of, typed_row
    from rulegen.analysis.explain import explain

    if data is None and (row is not None or not values):
        raise RulegenError("there is no row to explain", help="give a table and `--row N`, or `--set NAME=VALUE`")
    program = rulegen.load(file).program
    cells, notes = ({}, ()) if data is None else row_of(program, data, row, reading)
    cells, remarks = typed_row(program, cells, values or [], reading)
    result = explain(program, cells, notes + remarks)
    show_marked(result, as_json, result.notes)
