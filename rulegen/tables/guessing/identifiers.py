"""Finds the columns that name rows instead of describing them. Rules on those fit the table and nothing else."""

import re

import numpy as np

from rulegen.tables.arrays import Floats
from rulegen.tables.sheets import UNNAMED

FEWEST_CODES = 10  # fewer values may all differ by chance
_FEWEST_ROW_NUMBERS = 50  # small worked examples often have a real x = 1, 2, 3...
_FEWEST_PADDED = 12
_NEARLY_ALL = 0.9  # exports repeat a few rows

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+|#")
_LAST_WORDS = {"id", "uid", "uuid", "guid", "key", "pk", "no", "nr", "code", "ref", "#", "编号", "序号"}
_WHOLE_NAMES = re.compile(
    "(row|line|record|case|obs|serial|seq|index|idx|customer|client|user|member|patient|account|order|invoice|phone)"
    "(id|no|num|number|names?|index)?"
    "|(employee|passenger|student|policy|loan|ticket|transaction|product|item|sample)(id|no|num|number)"
)
_MEASURES = {"x", "t", "age", "time", "day", "week", "month", "year", "amount", "score", "size", "value", "income"}


def is_code(n_distinct: int, n_known: int) -> bool:
    """For text."""
    return n_known >= FEWEST_CODES and n_distinct > _NEARLY_ALL * n_known


def is_serial(name: str, values: Floats, is_alone: bool) -> bool:
    """For numbers. Measurements can be unique or sorted too, so the name or an unbroken count must give it away."""
    if len(values) < FEWEST_CODES or values[0] % 1 > 0:
        return False
    words = [word.lower() for word in _WORDS.findall(name)]
    is_label = _LAST_WORDS.intersection(words[-1:]) or words[:1] == ["id"] or _WHOLE_NAMES.fullmatch("".join(words))
    if is_label or name.startswith(UNNAMED):
        known = values[~np.isnan(values)]
        return not (known % 1).any() and is_code(len(np.unique(known)), len(known))
    if is_alone or len(values) < _FEWEST_ROW_NUMBERS or _MEASURES.intersection(words):
        return False
    return bool(values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all())


def are_padded_amounts(distinct: Floats, n_known: int, n_padded: int) -> bool:
    """Zeros in front mark codes, except in many-valued two-digit counts and in the fields of fixed-width records.

    Those fields are wider than most of their values, which repeat and are spread thinly over several magnitudes.
    """
    if len(distinct) < _FEWEST_PADDED:
        return False
    is_spread = distinct[-1] >= max(100 * distinct[0], 2 * len(distinct))
    return bool(distinct[-1] < 100 or (is_spread and 2 * n_padded > n_known and not is_code(len(distinct), n_known)))
