"""Numbers with a unit beside them, such as `39.1 mm`. Units are compared, and never converted."""

import dataclasses
import re

import pyarrow as pa
import pyarrow.compute as pc

from rulegen.language.ruleset import Comment, Input
from rulegen.tables.notation import numbers

# Any word can be a unit. These are the ones that are trusted where it could also be part of a label or a slip.
_COMMON = frozenset(
    """nm µm μm mm cm m km in inch ft feet yd mi mile m² m2 km² ha sqft m³ m3 ml mL cl l L cc gal
    µg μg mg g kg Kg KG t oz lb ms s sec second min minute h hr hour day week wk month mo year yr
    ° °C °F ℃ km/h kph mph m/s mpg rpm bpm Hz kHz MHz GHz mV kV mA mAh kW MW Wh kWh MWh hp kJ cal kcal
    Pa hPa kPa bar psi mmHg dB ppm mg/dL mg/dl mmol/L mmol/l KB kB MB GB TB Mbp px pc
    岁 天 年 米 克 公斤 千克 厘米 公里 小时 分钟""".split()  # noqa: SIM905
)
_QUANTITY = re.compile(r"(.{0,40}?[0-9])\s*((?:[^\W\d_]|[°℃‰])(?:[^\W_]|[/·.]){0,15})").fullmatch
_MAGNITUDES = ("k", "K", "M", "B", "b", "mn", "bn", "Mio", "Mio.", "thousand", "million", "billion", "万", "亿")
_ORDINALS = ("st", "nd", "rd", "th")
_STATEMENT = re.compile(r"\s*unit: *(\S+)\s*").fullmatch
_NAME_ENDING = re.compile(r"[\s_(\[]([^\s_(\[\])]+)[)\]]?$").search


def unit_of(text: str) -> str:
    """The unit after a number, in the singular; or else nothing."""
    found = _QUANTITY(text.strip())
    if not found or found[2].lower() in _ORDINALS or not numbers.marks_of(found[1]) or numbers.marks_of(text):
        return ""
    return _singular(found[2])


def _singular(unit: str) -> str:
    if unit.endswith("ches"):
        return unit[:-2]
    return unit[:-1] if len(unit) > 2 and unit.endswith("s") and unit[-2].isalpha() else unit


def is_common(unit: str) -> bool:
    return unit in _COMMON


def is_heading(text: str) -> bool:
    """Whether the text is how a row of units would write one."""
    return text in ("-", "%") or text[:1] in "([" or is_common(_singular(text)) or numbers.is_currency(text)


def may_be_omitted(unit: str, text: str) -> bool:
    """Whether a bare number can be in this unit. Beside `1.5k` or `$2m` it is a number of ones."""
    return unit not in _MAGNITUDES and not (unit == "m" and numbers.has_currency(text))


def without(texts: pa.ChunkedArray, unit: str) -> pa.ChunkedArray:
    """The number in each trimmed text, or null where it is not followed by this unit."""
    ending = rf"([0-9])[\pZ\s]*\Q{unit}\E{'(e?s)?' * (len(unit) > 1)}$"
    bare = pc.replace_substring_regex(texts, ending, r"\1", max_replacements=1)
    return pc.if_else(pc.equal(bare, texts), None, bare)


def stated(column: Input) -> str:
    """The unit in a comment `# unit: mm`, or else at the end of a name such as `length_mm`."""
    for comment in column.comments:
        if found := _STATEMENT(comment.text):
            return _singular(found[1])
    ending = _singular(found[1]) if (found := _NAME_ENDING(column.name)) else ""
    return ending if is_common(ending) else ""


def stating(column: Input, unit: str) -> Input:
    """The input, with a comment that keeps the unit in the rule file unless its name says it."""
    if unit in ("", stated(column)):
        return column
    return dataclasses.replace(column, comments=(Comment(f" unit: {unit}", beside=True),))
