"""Dates as people write them. A time of day is cut off, so a date is the calendar day as written."""

import datetime
import functools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.contract import DATE_PATTERN, to_days
from rulegen.tables.arrays import Codes, Floats, Mask, encode, floats, has_bytes

ORDERS = ("dmy", "mdy")  # those that are tried unasked; a year in front has four digits or needs the option

_TIME = (
    r"(?i)(T|,? +|,? at )[0-9]{1,2}(:[0-9]{2}){1,2}([.,][0-9]+)?"
    r"([ \x{202f}]?[AP]M)?( ?(Z|[A-Z]{3,4}|(UTC|GMT)?[+-][0-9]{2}(:?[0-9]{2})?))?$"
)
_ISO = re.compile(DATE_PATTERN).match
_MONTHS = (  # in English, German, French, Spanish, Italian, Portuguese and Dutch
    "january januar jänner janvier janv enero gennaio janeiro januari",
    "february februar février févr febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet juil julio luglio julho",
    "august août agosto augustus",
    "september sept septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
del _MONTH_NUMBERS["jui"]  # juin or juillet
_MONTH = "(?P<m>[a-zäçéû]{3,10})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? +)?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<y>\d{4}|\d\d)"
_CLEAR = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<y>\d{4})(?:[-/.]|\. |年|년 ?)(?P<m>\d\d?|[a-z]{3})(?:[-/.]|\. |月|월 ?)(?P<d>\d\d?)[日일.]?",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        rf"{_WEEKDAY}{_DAY}\.?(?: de |[-/ ]?){_MONTH}[.,]?(?: de |[-/ ]?){_YEAR}",
        rf"{_WEEKDAY}{_MONTH}\.?[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
    )
]
# With dots, a short year needs two-digit days and months: 1.2.10 is a version.
_UNCLEAR = re.compile(r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_COULD_BE = re.compile(rf"\d[-/.年년] ?\d\d?[-/.月월] ?\d|(?i:(?<![a-z])({'|'.join(_MONTH_NUMBERS)})(?![a-z])).*\d\d")
_STARTS = re.compile(rf"\s*{_WEEKDAY}(\d|({'|'.join(_MONTH_NUMBERS)})(?![a-z]))", re.IGNORECASE)
_LONGEST = 40  # letters, without the time
_SHORT_YEARS_FROM = 1969  # as in POSIX


def could_be_date(text: str) -> bool:
    return _COULD_BE.search(text[:_LONGEST]) is not None


def starts_as_date(text: str) -> bool:
    """Unlike a remark that mentions one."""
    return could_be_date(text) and _STARTS.match(text[:_LONGEST]) is not None


@functools.lru_cache(maxsize=2**16)
def day_of(text: str, order: str) -> float:
    """Days since 1970, or NaN if the text is no date."""
    text = text[:10] if _ISO(text) else text
    for pattern in _CLEAR:
        if match := pattern.fullmatch(text.lower()):
            return _days(*match.group("y", "m", "d"))
    if match := _UNCLEAR.fullmatch(text):
        parts = dict(zip(order, match.group(1, 3, 4), strict=True))
        return _days(parts["y"], parts["m"], parts["d"])
    return np.nan


def _days(year: str, month: str, day: str) -> float:
    full_year = int(year) if len(year) == 4 else _SHORT_YEARS_FROM + (int(year) - _SHORT_YEARS_FROM) % 100
    try:
        return to_days(datetime.date(full_year, _MONTH_NUMBERS.get(month) or int(month), int(day)))
    except ValueError:
        return np.nan


def _distinct_days(texts: pa.ChunkedArray) -> tuple[list[str], Codes]:
    if has_bytes(texts, b":"):
        texts = pc.replace_substring_regex(texts, _TIME, "", max_replacements=1)
    distinct, codes = encode(texts)
    return [(text or "")[:_LONGEST] for text in distinct.to_pylist()], codes


def iso_dates(texts: pa.ChunkedArray) -> Floats | None:
    """The quick way, for a column of nothing but ISO dates and timestamps."""
    if not pc.all(pc.match_substring_regex(texts, f"^{DATE_PATTERN}"), min_count=0).as_py():
        return None
    try:
        return native_days(pc.binary_slice(texts.cast(pa.binary()), 0, 10).cast(pa.string()).cast(pa.date32()))
    except pa.ArrowInvalid:
        return None


def spelled_dates(texts: pa.ChunkedArray, order: str) -> tuple[Floats, Mask]:
    """The days of trimmed texts, and which of the texts are dates."""
    distinct, codes = _distinct_days(texts)
    days = np.array([day_of(text, order) for text in distinct], float)[codes]
    return days, ~np.isnan(days)


def evidence(texts: pa.ChunkedArray) -> tuple[dict[str, int], Mask]:
    """How many trimmed texts are dates in only one of the orders, and which are a different day in each."""
    distinct, codes = _distinct_days(texts)
    unclear = [text if _UNCLEAR.fullmatch(text) else "" for text in distinct]
    dmy, mdy = (np.array([day_of(text, order) if text else np.nan for text in unclear])[codes] for order in ORDERS)
    is_dmy, is_mdy = ~np.isnan(dmy), ~np.isnan(mdy)
    return {"dmy": int((is_dmy & ~is_mdy).sum()), "mdy": int((is_mdy & ~is_dmy).sum())}, is_dmy & is_mdy & (dmy != mdy)


def native_days(cells: pa.ChunkedArray) -> Floats:
    """Arrow dates and timestamps. Those beyond the years 1 to 9999 stand for infinity in databases."""
    if getattr(cells.type, "tz", None):
        cells = pc.local_timestamp(cells)
    days = floats(cells.cast(pa.date32(), safe=False).cast(pa.int32()))
    return np.where((days < to_days(datetime.date.min)) | (days > to_days(datetime.date.max)), np.nan, days)
