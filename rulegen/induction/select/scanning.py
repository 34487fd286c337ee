"""Finds the condition that gains most, from a histogram of the rows' gains."""

from rulegen.compiled import step
from rulegen.induction.select.layout import (
    ABOVE_BIT,
    COLUMN_SHIFT,
    CUT_SHIFT,
    MISSING_BIT,
    NEVER,
    Ints,
    Price,
    Space,
)


@step
def best_condition(space: Space, price: Price, gains: Ints, room: int, to_beat: int) -> tuple[int, int]:
    """The gain after its price, and the condition, which has at most `room` tests. It is -1 if none beats `to_beat`."""
    best = -1
    for position in range(len(space.columns)):
        column = space.columns[position]
        own = gains[column.offset : column.offset + column.n_codes]
        # Admitting missing values as well takes a second test.
        with_missing = own[0] - price.condition if room > 1 and own[0] > price.condition else 0
        needed = to_beat + price.condition - with_missing
        if column.ordered:
            gain, test = _best_bound(own, needed)
        else:
            gain, test = _best_set(own, column.n_named, price.value)
        if gain > needed:
            to_beat = gain + with_missing - price.condition
            best = position << COLUMN_SHIFT | test | (MISSING_BIT if with_missing else 0)
        if own[0] > 0 and own[0] - price.condition > to_beat:
            to_beat, best = own[0] - price.condition, position << COLUMN_SHIFT | MISSING_BIT
    return to_beat, best


@step
def _best_bound(gains: Ints, needed: int) -> tuple[int, int]:
    """Of equally good cuts it takes the middle one. Cut 0 from above is `is not missing`."""
    total = lowest = 0
    highest = NEVER
    for code in range(1, len(gains)):
        lowest, highest = min(lowest, total), max(highest, total if code > 1 else NEVER)
        total += gains[code]
    is_above = total - lowest >= highest
    gain, wanted = (total - lowest, lowest) if is_above else (highest, highest)
    if gain <= needed:
        return NEVER, 0
    first, total = 0, 0
    while total != wanted or not (first or is_above):
        first += 1
        total += gains[first]
    last = first
    while last < len(gains) - 2 and gains[last + 1] == 0:
        last += 1
    cut = (first + last + 1) // 2 if first or gains[0] >= 0 else 0
    return gain, cut << CUT_SHIFT | (ABOVE_BIT if is_above else 0)


@step
def _best_set(gains: Ints, n_named: int, value_price: int) -> tuple[int, int]:
    """Either lists the values that pay for their mention, or all but those whose exclusion does."""
    gain_in = gain_out = total = inside = outside = 0
    most = least = 1
    for code in range(1, n_named + 1):
        gain = gains[code]
        total += gain
        most, least = code if gain > gains[most] else most, code if gain < gains[least] else least
        if gain > value_price:
            gain_in, inside = gain_in + gain - value_price, inside | 1 << code
        elif -gain > value_price:
            gain_out, outside = gain_out - gain - value_price, outside | 1 << code
    # The first value is free, whether or not it would have paid.
    gain_in = gain_in + value_price if inside else gains[most]
    gain_out = gain_out + value_price if outside else -gains[least]
    total += gains[n_named + 1] if n_named + 1 < len(gains) else 0
    known = (1 << len(gains)) - 2
    if gain_in >= total + max(0, gain_out):
        return gain_in, inside | 1 << most
    return (total + gain_out, known & ~(outside | 1 << least)) if gain_out > 0 else (total, known)
