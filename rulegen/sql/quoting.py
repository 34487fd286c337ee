"""The ways in which engines spell text, so that whatever it holds stays text."""

import itertools
from fractions import Fraction
from math import ulp

from rulegen.errors import RulegenError
from rulegen.language.words import constant_text, plain_number
from rulegen.layout import one_line

# A decimal of this length is an exact integer over an exact power of ten, so every engine finds the nearest double.
_SHORT_NUMBER = 15


def refuse_nul(text: str) -> str:
    if "\0" in text:
        raise RulegenError(f"SQL cannot hold the NUL character in {constant_text(text)}", help="remove it")
    return text


def joined_string(text: str, character: str) -> str:
    """Invisible letters come from the function `character`, since shells and editors rewrite raw ones."""
    if text.isprintable():
        return _plain(text)
    pieces = []
    for is_visible, run in itertools.groupby(text, str.isprintable):
        letters = "".join(run)
        pieces += [_plain(letters)] if is_visible else [f"{character}({ord(c)})" for c in letters]
    return f"({' || '.join(pieces)})"


def postgres_string(text: str) -> str:
    """A backslash means the same in an E string whatever `standard_conforming_strings` says."""
    if text.isprintable() and "\\" not in text:
        return _plain(text)
    return "E" + _plain("".join(c if c.isprintable() else _escape(c) for c in text.replace("\\", "\\\\")))


def mysql_string(text: str) -> str:
    """Reads alike in every SQL mode and connection character set."""
    if text.isprintable() and "\\" not in text:
        return _plain(text) if text.isascii() else f"_utf8mb4{_plain(text)}"
    return f"_utf8mb4 X'{text.encode().hex()}'"


def spark_string(text: str) -> str:
    """Spark substitutes `${name}` before it parses, even inside a string."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", _escape("$") + "{")
    return "'" + "".join(c if c.isprintable() else _escape(c) for c in escaped) + "'"


def comment(text: str) -> str:
    """One line, which Spark can neither substitute into nor join to the next by a final backslash."""
    line = f"-- {one_line(text).removeprefix(' ')}".rstrip().replace("${", "$ {")
    return f"{line} ." if line.endswith("\\") else line


def number(value: float) -> str:
    """As in the rule file where that is safe. Otherwise an exponent keeps it from being taken for a DECIMAL."""
    text = repr(plain_number(float(value)))
    return text if len(text) <= _SHORT_NUMBER or "e" in text else f"{text}e0"


def sqlite_number(value: float) -> str:
    """Older releases round twice, and so miss by a bit when the decimal is nearly halfway between two doubles."""
    text = repr(plain_number(float(value)))
    is_central = abs(Fraction(text) - Fraction(value)) < Fraction(ulp(value)) * Fraction(49, 100)
    return text if is_central and len(text) <= _SHORT_NUMBER and "e" not in text else f"{value:.16e}"


def _plain(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _escape(letter: str) -> str:
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else f"\\U{ord(letter):08x}"
