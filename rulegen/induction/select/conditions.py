"""What a packed condition admits, and what it costs."""

from rulegen.compiled import step
from rulegen.induction.bitsets import Bits, count_ones
from rulegen.induction.select.layout import (
    ABOVE_BIT,
    COLUMN_SHIFT,
    CUT_SHIFT,
    FIRST,
    LENGTH,
    MISSING_BIT,
    TEST_BITS,
    Ints,
    Price,
    Scratch,
    Space,
)


@step
def mark_passing(space: Space, condition: int, out: Bits) -> None:
    """Any set of codes is the exclusive or of the prefixes at its edges."""
    column, test = space.columns[condition >> COLUMN_SHIFT], condition & TEST_BITS
    if column.ordered:
        up_to_cut, missing = space.prefixes[column.offset + (test >> CUT_SHIFT)], space.prefixes[column.offset]
        everything = space.everything
        flip_all = -1 if test & ABOVE_BIT else 0
        flip_missing = -1 if bool(test & ABOVE_BIT) == bool(test & MISSING_BIT) else 0
        for at in range(len(out)):
            out[at] = up_to_cut[at] ^ (everything[at] & flip_all) ^ (missing[at] & flip_missing)
        return
    for at in range(len(out)):
        out[at] = 0
    for code in range(column.n_codes):
        if (test ^ test >> 1) >> code & 1:
            edge = space.prefixes[column.offset + code]
            for at in range(len(out)):
                out[at] ^= edge[at]


@step
def mark_rule(space: Space, rule: Ints, among: Bits, scratch: Scratch) -> None:
    """Finds the rows that pass each condition, and among the given rows those that fail none, or at most one."""
    for position in range(rule[LENGTH]):
        mark_passing(space, rule[FIRST + position], scratch.passes[position, : len(among)])
    combine(rule[LENGTH], among, scratch)


@step
def combine(length: int, among: Bits, scratch: Scratch) -> None:
    covered, near = scratch.covered, scratch.near
    for at in range(len(among)):
        covered[at] = near[at] = among[at]
    for position in range(length):
        passes = scratch.passes[position]
        for at in range(len(among)):
            near[at] = covered[at] | near[at] & passes[at]
            covered[at] &= passes[at]


@step
def size_of(space: Space, condition: int) -> tuple[int, int]:
    """The tests that a condition is written with, and the values after the first that its set lists."""
    column, test = space.columns[condition >> COLUMN_SHIFT], condition & TEST_BITS
    if column.ordered:
        return 1 + (test & MISSING_BIT and test >> CUT_SHIFT > 0), 0
    n_inside = count_ones(test >> 1)
    n_outside = column.n_codes - 1 - n_inside
    if column.n_named == column.n_codes - 1:
        listed = min(n_inside, n_outside)
    else:
        listed = n_outside if test >> (column.n_codes - 1) else n_inside
    return 1 + (test & MISSING_BIT and n_inside > 0), max(0, listed - 1)


@step
def size_of_rule(space: Space, rule: Ints) -> tuple[int, int]:
    n_tests = n_values = 0
    for position in range(rule[LENGTH]):
        tests, values = size_of(space, rule[FIRST + position])
        n_tests, n_values = n_tests + tests, n_values + values
    return n_tests, n_values


@step
def cost_of_rule(space: Space, price: Price, rule: Ints) -> int:
    n_tests, n_values = size_of_rule(space, rule)
    return n_tests * price.condition + n_values * price.value


@step
def copy_into(source: Ints, destination: Ints) -> None:
    """Assigning to a slice may allocate, which kernels cannot."""
    for at in range(len(source)):
        destination[at] = source[at]


@step
def drop_condition(rule: Ints, position: int) -> None:
    """The last condition takes its place."""
    rule[LENGTH] -= 1
    rule[FIRST + position] = rule[FIRST + rule[LENGTH]]
    rule[FIRST + rule[LENGTH]] = 0
