"""Refuses an `-o` that would lose a file, or that cannot be written."""

import os
import re
from pathlib import Path

from rulegen.errors import RulegenError
from rulegen.files import check_writable

_NEVER_WRITTEN = (".pdf", ".png", ".jpg", ".jpeg", ".docx", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip")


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
