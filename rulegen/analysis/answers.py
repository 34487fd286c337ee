"""One row to explain: from a table, or from values that someone typed. Both go through the table reader."""

from collections.abc import Mapping
from typing import Any

from rulegen.errors import RulegenError, did_you_mean
from rulegen.language.expressions import Constant
from rulegen.language.program import Program, value_type
from rulegen.language.ruleset import Input
from rulegen.layout import counted
from rulegen.logic.case import Row
from rulegen.tables.options import ReadOptions, Source

_DEFAULTS = ReadOptions()
_EXPECTED = {"number": "a number, such as 1250 or 0.35", "date": "a date, such as 2024-01-31", "boolean": "yes or no"}


def row_of(program: Program, source: Source, number: int | None, options: ReadOptions) -> tuple[Row, tuple[str, ...]]:
    """A row, counted from 1, and the reader's notes. The number may be left out if there is only one."""
    from rulegen.tables.scoring import bind_batches

    if number is not None and number < 1:
        raise RulegenError(f"there is no row {number}", help="rows count from 1, and the header is not counted")
    if getattr(source, "ndim", 0) == 1 and hasattr(source, "to_dict"):  # a row of a DataFrame
        source = source.to_dict()
    if isinstance(source, Mapping) and all(map(_is_cell, source.values())):
        source = [dict(source)]
    n_rows, found = 0, None
    for table in bind_batches(source, program.used_inputs, options):
        if 0 <= (at := (number or 1) - 1 - n_rows) < table.n_rows:
            found = {name: column.value(at) for name, column in table.columns.items()}, table.notes
        n_rows += table.n_rows
        if found and number:
            break
    if not found:
        raise RulegenError(f"there is no row {number or 1}: the table has {counted(n_rows, 'row')}")
    if number is None and n_rows > 1:
        raise RulegenError(f"the table has {counted(n_rows, 'row')}", help="choose one with `--row N`, counting from 1")
    return found


def typed_row(program: Program, row: Row, entries: list[str], options: ReadOptions) -> tuple[Row, tuple[str, ...]]:
    """A row with entries such as `age=30` put in, and notes on what was not given or not expected."""
    given: Row = {}
    notes = []
    for entry in entries:
        column, text = _split(program, entry)
        if column.name in given:
            raise RulegenError(f"`{column.name}` is given twice")
        value = given[column.name] = read_value(column, text, options)
        if advice := unlisted(program, column, value):
            notes.append(f"`{text}` is not a listed value of `{column.name}`; {advice}")
    given = row | given
    if absent := [f"`{column.name}`" for column in program.used_inputs if column.name not in given]:
        notes.append(f"not given, and so taken as missing: {', '.join(absent)}")
    return {column.name: given.get(column.name) for column in program.used_inputs}, tuple(notes)


def read_value(column: Input, given: Any, options: ReadOptions = _DEFAULTS) -> Constant | None:
    """One value, by the input contract."""
    from rulegen.tables.scoring import bind

    try:
        value = bind({column.name: [given]}, [column], options).columns[column.name].value(0)
    except RulegenError:
        expected = _EXPECTED.get(column.kind, "one of its values")
        raise RulegenError(f"cannot read `{given}`: `{column.name}` takes {expected}") from None
    if isinstance(value, str) and value_type(column) is not str:
        raise RulegenError(f"cannot read `{given}`", help=did_you_mean(value, map(str, column.values)))
    return value


def unlisted(program: Program, column: Input, value: Constant | None) -> str | None:
    """Advice, if the file lists the values of an input and this is none of them."""
    declared = program.rules.declared[column.name]
    if value is None or not (isinstance(declared, Input) and declared.values) or value in column.values:
        return None
    return did_you_mean(str(value), map(str, column.values))


def _split(program: Program, entry: str) -> tuple[Input, str]:
    """Names and values may both hold `=`, so the cut is the first that leaves the name of an input."""
    by_folded = {name.casefold(): column for name, column in program.inputs.items()}
    for name, text in ((entry[:at].strip(), entry[at + 1 :]) for at, letter in enumerate(entry) if letter == "="):
        if column := program.inputs.get(name) or by_folded.get(name.casefold()):
            return column, text
    name, sign, _ = entry.partition("=")
    if not sign:
        raise RulegenError(f"`--set` takes NAME=VALUE, not `{entry}`", help="for a missing value, write `NAME=`")
    if name in program.lets:
        raise RulegenError(f"`{name}` is derived by a `let`", help="set the inputs that it is made of")
    raise RulegenError(f"the rules have no input `{name}`", help=did_you_mean(name, program.inputs))


def _is_cell(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__")
