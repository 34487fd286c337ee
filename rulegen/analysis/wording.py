"""Phrases that the workbench's messages share."""

import datetime
from collections.abc import Sequence
from typing import Any

from rulegen.language.expressions import Constant
from rulegen.language.ruleset import DEFAULT
from rulegen.language.words import constant_text, name_text
from rulegen.logic.case import Row

_MOST_LISTED = 6


def listed(items: Sequence[str], last: str = "and", most: int = _MOST_LISTED) -> str:
    """Such as `a, b and c`. A long list ends in the number of items left out."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def rule_text(name: str) -> str:
    return "the default" if name == DEFAULT else f"rule {name_text(name)}"


def value_text(value: Constant | None) -> str:
    return "missing" if value is None else constant_text(value)


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.split("\n"))


def json_row(row: Row) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime.date) else value for name, value in row.items()}
