"""Python literals, and line breaks where the usual formatters would put them."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

from rulegen.language.expressions import Constant
from rulegen.layout import one_line, width

_WIDTH = 88
_INDENT = "    "
# Comments that tools read as instructions.
_DIRECTIVE = re.compile(r"(?i)(^|#)\s*(type|mypy|ruff|flake8|fmt|isort|pyright|noqa)\b(?=\s*:|\s*$)")


@dataclass(frozen=True)
class Joined:
    """Conditions joined by `and` or `or`."""

    word: str
    parts: tuple[Code, ...]
    prefix: str = ""  # `not `

    def __str__(self) -> str:
        text = f" {self.word} ".join(f"({part})" if _needs_brackets(part) else str(part) for part in self.parts)
        return f"{self.prefix}({text})" if self.prefix else text


@dataclass(frozen=True)
class Listed:
    """Items between brackets, with whatever leads up to the opening one."""

    opening: str
    items: tuple[Code, ...]
    closing: str

    def __str__(self) -> str:
        return self.opening + ", ".join(map(str, self.items)) + self.closing


Code = str | Joined | Listed


def listed(opening: str, values: Iterable[Constant | None], closing: str) -> Listed:
    return Listed(opening, tuple(map(literal, values)), closing)


def literal(value: Constant | None) -> str:
    if isinstance(value, str):
        quote = "'" if value.count('"') > value.count("'") else '"'
        return quote + one_line(value.replace("\\", "\\\\").replace(quote, "\\" + quote)) + quote
    if isinstance(value, datetime.date):
        return f"datetime.date({value.year}, {value.month}, {value.day})"
    return repr(value).replace("e+", "e")


def comment(text: str) -> str:
    return ("# " + _DIRECTIVE.sub(r"\1(\2)", text)).rstrip()


def lines(before: str, code: Code, after: str = "", margin: int = 0, bracketed: bool = False) -> list[str]:
    """`code` between two texts, on as few lines as fit beside `margin` spaces."""
    flat = before + (f"({code})" if bracketed else str(code)) + after
    if isinstance(code, str) or margin + width(flat) <= _WIDTH:
        return [flat]
    margin += len(_INDENT)
    if isinstance(code, Listed):
        inner = [line for item in code.items for line in lines("", item, ",", margin)]
        return [before + code.opening, *(_INDENT + line for line in inner), code.closing + after]
    inner = [str(Joined(code.word, code.parts))]
    if margin + width(inner[0]) > _WIDTH:
        words = ["", *[f"{code.word} "] * (len(code.parts) - 1)]
        parts = zip(words, code.parts, strict=True)
        inner = [line for word, part in parts for line in lines(word, part, "", margin, _needs_brackets(part))]
    return [f"{before}{code.prefix}(", *(_INDENT + line for line in inner), f"){after}"]


def _needs_brackets(code: Code) -> bool:
    return isinstance(code, Joined) and not code.prefix
