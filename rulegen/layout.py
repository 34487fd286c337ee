"""How results are shown: aligned plain-text tables, the figures in them, and JSON."""

import dataclasses
import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

NOTHING = "-"  # stands for a figure that is undefined, such as the precision of a rule that decided no row


def table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "<>") -> str:
    """Columns two spaces apart, under the header if there is one.

    `align` has `<` or `>` for each column, and its last sign also serves the remaining ones.
    """
    lines = [[one_line(str(cell)) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    signs = align.ljust(len(widths), align[-1])
    return "\n".join("  ".join(map(_pad, line, widths, signs)).rstrip() for line in lines)


def width(text: str) -> int:
    """The cells that text takes in a terminal."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1 for c in text)


def one_line(text: str) -> str:
    """Spells out line breaks and other invisible letters."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def percent(share: float | None) -> str:
    """To one decimal, but 0.0% and 100.0% are kept for none and all."""
    if share is None:
        return NOTHING
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 - 1e-12 else f"{share:.1%}"


def figure(number: float | None, digits: int = 4) -> str:
    """To `digits` significant digits, with thousands separators and every digit before the point."""
    if number is None or math.isnan(number):
        return NOTHING
    return f"{number:,.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number + 0.0:,.{digits}g}"


def counted(number: float, noun: str, plural: str = "") -> str:
    """Such as `1 rule` and `2,000 rules`."""
    return f"{figure(number)} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], last: str = "and", most: int = 6) -> str:
    """Such as `a, b and c`. A long list ends in the number of items left out."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def strict_json(value: Any) -> Any:
    """Dataclasses, tuples and arrays as dicts and lists, with None for a number that is not finite."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if hasattr(value, "tolist"):
        return strict_json(value.tolist())
    if dataclasses.is_dataclass(value):
        return {field.name: strict_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {name: strict_json(item) for name, item in value.items()}
    return list(map(strict_json, value)) if isinstance(value, list | tuple) else value


def _pad(cell: str, size: int, sign: str) -> str:
    gap = " " * (size - width(cell))
    return cell + gap if sign == "<" else gap + cell
