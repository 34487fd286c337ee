"""Changes to a list that do not pay at once, but let the search leave a dead end."""

import numpy as np

from rulegen.induction.bitsets import unpack
from rulegen.induction.select.layout import (
    ABOVE_BIT,
    COLUMN_SHIFT,
    CUT_SHIFT,
    FIRST,
    LENGTH,
    MISSING_BIT,
    OUTCOME,
    TEST_BITS,
    Ints,
)
from rulegen.induction.select.lists import RuleList

_KNOCKED_OUT = 0.25  # of the rules
_VARIANTS = 16  # of each rule
_MOST_VARIANTS = 400
_DRIFT = 0.06  # of a column's codes
_FEWEST_SHARING = 3
_PROMOTED = 3


def thinned(found: RuleList, rng: np.random.Generator) -> Ints:
    """Without some of its rules, and at least one."""
    stays = rng.random(len(found.rules)) > _KNOCKED_OUT
    stays[rng.integers(max(1, found.n_rules))], stays[-1] = False, True
    return found.rules[stays]


def promoted(found: RuleList, allowance: int) -> Ints:
    """The most profitable rules go to the top, if that loses at most `allowance` each.

    Otherwise each rule above them must keep their rows out by itself, with conditions that may hold only by luck.
    """
    assert found.profits is not None
    now, first = found.verdicts.worth, []
    for position in np.argsort(-found.profits[:-1], kind="stable")[:_PROMOTED]:
        rows = unpack(found.covers[position], len(now))
        if (now[rows] - found.space.worth[found.rules[position, OUTCOME], rows]).sum(dtype=np.int64) <= allowance:
            first.append(position)
    return np.vstack([found.rules[first], np.delete(found.rules, first, axis=0)])


def factored(found: RuleList) -> Ints | None:
    """The condition that most rules share becomes one rule above them, which turns away the rows that fail it."""
    conditions = found.rules[:, FIRST:]
    is_used = np.arange(conditions.shape[1]) < found.rules[:, LENGTH, None]
    used, counts = np.unique(conditions[is_used], return_counts=True)
    if counts.max(initial=0) < _FEWEST_SHARING:
        return None
    shared = int(used[counts.argmax()])
    column = found.space.columns[shared >> COLUMN_SHIFT]
    gate = found.rules[-1].copy()
    negation = ABOVE_BIT if column["ordered"] else (1 << int(column["n_codes"])) - 2
    gate[LENGTH], gate[FIRST] = 1, shared & ~MISSING_BIT ^ negation
    is_below = (conditions == shared).any(axis=1)
    is_below[-1] = True
    return np.vstack([found.rules[~is_below], gate, found.rules[is_below]])


def variants(found: RuleList, rng: np.random.Generator) -> Ints:
    """Copies of its rules with every bound moved a little. They are the further steps of a slanted boundary."""
    count = min(_MOST_VARIANTS, _VARIANTS * found.n_rules)
    copies = found.rules[rng.integers(max(1, found.n_rules), size=count)]
    conditions = copies[:, FIRST:]
    columns, cuts = found.space.columns[conditions >> COLUMN_SHIFT], (conditions & TEST_BITS) >> CUT_SHIFT
    is_bound = columns["ordered"] & (cuts > 0)
    drift = np.rint(rng.normal(size=cuts.shape) * _DRIFT * columns["n_codes"]).astype(np.int64)
    conditions += is_bound * (np.clip(cuts + drift, 1, columns["n_codes"] - 2) - cuts) << CUT_SHIFT
    return copies[np.flatnonzero(is_bound.sum(axis=1) > 1)]
