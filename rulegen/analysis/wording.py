"""Phrases that the workbench's messages share."""

import datetime
from typing import Any

from rulegen.language.expressions import Constant
from rulegen.language.ruleset import DEFAULT
from rulegen.language.words import constant_text, name_text
from rulegen.logic.case import Row


def rule_text(name: str) -> str:
    return "the default" if name == DEFAULT else f"rule {name_text(name)}"


def value_text(value: Constant | None) -> str:
    return "missing" if value is None else constant_text(value)


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.split("\n"))


def json_row(row: Row) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime.date) else value for name, value in row.items()}
