"""The input contract: what counts as missing, and which spellings are equal.

The engine, the emitted Python and the emitted SQL all take these facts from here.
"""

import datetime

from rulegen.language.expressions import Value

# Text that means missing in a number or date input, after `fold`. In a category it is a value like any other.
MISSING_WORDS = (
    *("?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-"),
    *("inf", "+inf", "-inf", "infinity", "-infinity"),
)
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")

# A number as plain text, after trimming. ASCII digits only.
NUMBER_PATTERN = r"[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
# The start of a date as text, after trimming. A time of day may follow.
DATE_PATTERN = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ]|$)"
# How text starts that a spreadsheet would run, and the bare signs that it would not. Python and RE2 both read these.
FORMULA_PATTERN = "^[\\s\u00a0]*[-=+@＝＋－＠]|^[\t\r]"
SIGNS_PATTERN = "^[-+/ ]*$"

# Whole numbers are exact in doubles up to here.
LARGEST_WHOLE = 2**53

_EPOCH = datetime.date(1970, 1, 1).toordinal()


def fold(text: str) -> str:
    """Trims spaces and lowers each letter by Unicode's simple mapping."""
    # These are the two letters on which `str.lower` departs from the simple mapping.
    return text.strip(" ").replace("Σ", "σ").replace("İ", "i").lower()


def key(value: Value, exact: bool) -> Value:
    """Two categories or classes are the same when their keys are equal."""
    return fold(value) if isinstance(value, str) and not exact else value


def to_days(day: datetime.date) -> int:
    """Dates are computed with as days since 1970-01-01."""
    return day.toordinal() - _EPOCH


def from_days(days: float) -> datetime.date:
    return datetime.date.fromordinal(int(days) + _EPOCH)
