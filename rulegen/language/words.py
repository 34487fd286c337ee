"""How names and constants are spelled in a rule file, both ways."""

import datetime
import json
import math
import re

from rulegen.language.contract import LARGEST_WHOLE
from rulegen.language.expressions import Constant, Span

KEYWORDS = (
    *("format", "learned", "counted", "input", "target", "cost", "as", "let", "keep", "rule", "if", "then", "default"),
    *("number", "date", "boolean", "category", "exact", "missing", "and", "or", "not", "in", "is", "true", "false"),
)
_KEYWORD = re.compile("|".join(KEYWORDS), re.IGNORECASE)
_quote = json.JSONEncoder(ensure_ascii=False).encode


class Mistake(Exception):
    """A fault in the text. The parser, which knows the file, turns it into a RulegenError."""

    def __init__(self, message: str, span: Span | None, help: str | None = None) -> None:
        self.message, self.span, self.help = message, span, help


def is_keyword(word: str) -> bool:
    return bool(_KEYWORD.fullmatch(word))


def name_text(name: str) -> str:
    return name if name.isidentifier() and not is_keyword(name) else "`" + name.replace("`", "``") + "`"


def constant_text(value: Constant) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        # Invisible letters are escaped, so that a file means what it shows.
        if (quoted := _quote(value)).isprintable():
            return quoted
        return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)
    if isinstance(value, datetime.date):
        return value.isoformat()
    return repr(plain_number(float(value)))


def bare_text(value: Constant) -> str:
    """A class or a category as it stands alone, without quotes."""
    return value if isinstance(value, str) else constant_text(value)


def plain_number(number: float) -> int | float:
    """A whole number as an int, where that is exact."""
    return int(number) if number.is_integer() and abs(number) <= LARGEST_WHOLE else number


def read_number(text: str, span: Span) -> int | float:
    if re.match("0[0-9]", text):
        advice = "write a number without leading zeros or thousands separators, and a code in double quotes"
        raise Mistake(f"the number `{text}` starts with a zero", span, advice)
    if math.isinf(number := float(text)):
        raise Mistake("this number is too large", span, "numbers are doubles, which end at about 1.8e308")
    return plain_number(number)


def read_date(text: str, span: Span) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        advice = "write a date as YYYY-MM-DD, and a subtraction with spaces around each `-`"
        raise Mistake(f"`{text}` is not a date", span, advice) from None


def read_string(text: str, span: Span) -> str:
    try:
        value: str = json.loads(text, strict=False)
        value.encode()  # half of a surrogate pair is valid JSON, and no text
    except ValueError:
        advice = r"a backslash is written `\\`; the other escapes are JSON's, such as `\"`, `\n` and `\u00e9`"
        raise Mistake("this text has an invalid escape", span, advice) from None
    return value
