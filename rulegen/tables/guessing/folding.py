"""Turns a column of texts into a category, and judges whether spellings such as "a" and "A" are one value."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rulegen.language.contract import fold, key
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Input
from rulegen.tables.arrays import Codes, recode
from rulegen.tables.columns import Column

_DIGITS = re.compile("[0-9]+")
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")
_BINS = 4  # a number is compared with spellings by its quartile
_MOST_TESTED = 20
_MOST_LEVELS = 1_000  # a column with more says nothing about spellings


def category(column: Input, values: Sequence[Value | None], codes: Codes) -> Column:
    """`values[code]` for each code, None being missing. Each level is shown in its commonest spelling."""
    keys = [None if value is None else key(value, column.exact) for value in values]
    shown = {found: value for found, value in zip(keys, values, strict=True) if found is not None and value is not None}
    if len(shown) < len(keys) - keys.count(None):
        counts: dict[Value, int] = defaultdict(int)
        for value, count in zip(values, np.bincount(codes, minlength=len(values)).tolist(), strict=True):
            if value is not None:
                counts[_trimmed(value, column)] += count
        shown = {key(value, column.exact): value for value in sorted(counts, key=lambda v: (counts[v], v))}
    order = sorted(shown, key=_reading_order)
    position: dict[Value | None, int] = {found: at for at, found in enumerate(order)}
    levels = tuple(_trimmed(shown[found], column) for found in order)
    data = recode(codes, [position.get(found, -1) for found in keys])
    return Column(Input(column.name, "category", levels, column.exact, column.markers), data, levels)


def _trimmed(value: Value, column: Input) -> Value:
    return value.strip(" ") if isinstance(value, str) and not column.exact else value


def _reading_order(value: Value) -> tuple[Value, Value]:
    """Alphabetical, with R2 before R10."""
    if not isinstance(value, str):
        return value, value
    return value.lower() if value.isalpha() else _DIGITS.sub(lambda run: run[0].zfill(20), value.lower()), value


def look_alikes(levels: Sequence[Value]) -> tuple[Value, Value] | None:
    """Two levels that differ only by a last full stop, or by the shape of their letters and punctuation."""
    by_look: dict[str, Value] = {}
    for level in levels:
        look = unicodedata.normalize("NFKC", str(level)).translate(_STRAIGHT).removesuffix(".").lower()
        if (first := by_look.setdefault(look, level)) != level:
            return first, level
    return None


def spellings_matter(values: Sequence[str | None], codes: Codes, others: Sequence[Column]) -> bool:
    """Whether the spellings of some value go with different values of another column, beyond chance."""
    groups = defaultdict(list)
    for code, value in enumerate(values):
        if value is not None:
            groups[fold(value)].append(code)
    rivals = [group for group in groups.values() if len(group) > 1]
    sizes = np.bincount(codes, minlength=len(values))
    # The commonest rivals carry the evidence, and testing only those bounds the work.
    tested = sorted(rivals, key=lambda group: max(sizes[group]) - sum(sizes[group]))[:_MOST_TESTED]
    rows = [[np.flatnonzero(codes == code) for code in group[:_MOST_TESTED]] for group in tested if others]
    is_repeated = len(groups) == 1 or all(sizes[group].min() > 1 for group in tested)
    for other in others:
        if len(other.levels) > _MOST_LEVELS:
            continue
        classes = _classes(other)
        # However few the rows, it is no accident if the spellings get all of them right.
        is_perfect = is_repeated and _determines(codes, classes)
        for group in rows:
            counts = np.array([np.bincount(classes[own], minlength=len(other.levels) + _BINS + 1) for own in group])
            counts = counts[:, counts.any(axis=0)]
            if counts.shape[1] > 1 and (is_perfect or _are_dependent(counts, len(tested) * len(others))):
                return True
    return False


def _determines(codes: Codes, classes: Codes) -> bool:
    class_of = np.zeros(int(codes.max()) + 1, classes.dtype)
    class_of[codes] = classes
    return np.array_equal(class_of[codes], classes)


def _classes(column: Column) -> Codes:
    if not column.is_ordered:
        return column.data.astype(np.int64) + 1
    known = column.data[~column.missing()]
    cuts = np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower") if len(known) else known
    return np.where(column.missing(), 0, 1 + np.searchsorted(cuts, column.data))


def _are_dependent(counts: Codes, n_tests: int) -> bool:
    """A G-test of independence at about the 0.1% level, stricter when many tests are made."""
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    seen = counts > 0
    statistic = 2 * (counts[seen] * np.log(counts[seen] / expected[seen])).sum()
    return bool(statistic > 2 * freedom + 9 * math.sqrt(freedom) + 2 * math.log(n_tests))
