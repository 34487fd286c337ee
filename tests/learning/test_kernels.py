"""Each kernel of the search against a slow, obvious version."""

import itertools

import numpy as np
import pytest

from rulegen.induction.bitsets import pack, unpack
from rulegen.induction.select import layout
from rulegen.induction.select.candidates import _make_rules
from rulegen.induction.select.layout import COLUMN_SHIFT, FIRST, LENGTH, OUTCOME, Price, Space, scratch_for
from rulegen.induction.select.lists import Pool, RuleList
from rulegen.induction.select.problem import _index_rows

N_ROWS, N_CODES, ORDERED = 150, [7, 2, 5, 4], [True, True, False, False]
PRICE = Price(30, 6, 5)


def admitted(condition):
    column, test = condition >> COLUMN_SHIFT, condition & layout.TEST_BITS
    codes = range(1, N_CODES[column])
    known = [c for c in codes if ((c > test >> 2) == bool(test & 2) if ORDERED[column] else test >> c & 1)]
    return column, known, bool(test & 1)


def size(condition):
    column, known, missing = admitted(condition)
    tests = 1 + (missing and len(known) > 0 and (len(known) < N_CODES[column] - 1 or not ORDERED[column]))
    return tests, 0 if ORDERED[column] else max(0, min(len(known), N_CODES[column] - 1 - len(known)) - 1)


def cost(conditions):
    return sum(PRICE.condition * size(c)[0] + PRICE.value * size(c)[1] for c in conditions)


def every_condition():
    for column, n_codes in enumerate(N_CODES):
        for test in range(4 * (n_codes - 1) if ORDERED[column] else 2**n_codes):
            _, known, missing = admitted(condition := column << COLUMN_SHIFT | test)
            if 0 < len(known) + missing < n_codes:
                yield condition


CONDITIONS = list(every_condition())


class Case:
    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.codes = np.array([rng.integers(n, size=N_ROWS) for n in N_CODES], np.uint8)
        columns = np.array(
            list(zip(np.cumsum([0, *N_CODES[:-1]]), N_CODES, np.subtract(N_CODES, 1), ORDERED, strict=True)),
            layout.COLUMN,
        )
        self.worth = rng.integers(-40, 1, size=(4, N_ROWS)).astype(np.int32)
        cells, prefixes = np.empty((N_ROWS, 4), np.uint16), np.zeros((sum(N_CODES), 3), np.int64)
        self.space = Space(columns, cells, prefixes, pack(np.ones(N_ROWS, bool)), self.worth)
        _index_rows(self.codes, self.space)

    def rules(self, count):
        return [
            (int(self.rng.integers(3)), self.rng.choice(CONDITIONS, self.rng.integers(1, 3)).tolist())
            for _ in range(count)
        ]

    def cover(self, conditions):
        tests = (
            np.isin(self.codes[column], known + [0] * missing) for column, known, missing in map(admitted, conditions)
        )
        return np.all([np.ones(N_ROWS, bool), *tests], axis=0)

    def total(self, rules):
        given = np.select([self.cover(conditions) for _, conditions in rules], [outcome for outcome, _ in rules])
        return int(self.worth[given, np.arange(N_ROWS)].sum())

    def value(self, rules):
        return self.total(rules) - sum(cost(conditions) for _, conditions in rules)

    def listed(self, rules):
        return RuleList(self.space, packed(rules), scratch_for(self.space))


def packed(rules):
    rows = [[outcome, len(conditions), *conditions] for outcome, conditions in rules]
    return np.array([row + [0] * (layout.RULE_WIDTH - len(row)) for row in rows], np.int64)


def unpacked(rules):
    return [(row[OUTCOME], row[FIRST : FIRST + row[LENGTH]]) for row in rules.tolist()]


def test_covers_and_sizes_of_every_condition():
    case = Case(0)
    pool = Pool(case.space, packed([(0, [c]) for c in CONDITIONS]), scratch_for(case.space))
    assert np.array_equal(unpack(pool.covers, N_ROWS), [case.cover([c]) for c in CONDITIONS])
    assert list(map(tuple, pool.sizes.tolist())) == list(map(size, CONDITIONS))


@pytest.mark.parametrize("seed", range(10))
def test_a_candidate_goes_where_it_gains_most(seed):
    case = Case(seed)
    rules, candidates = [*case.rules(4), (0, [])], case.rules(30)
    assert case.listed(rules).verdicts.worth.sum() == case.total(rules)
    pool = Pool(case.space, packed(candidates), scratch_for(case.space))
    best = max(case.value([*rules[:at], rule, *rules[at:]]) for rule in candidates for at in range(len(rules)))
    one_more = unpacked(case.listed(rules).extended(pool, pool.costs(PRICE), len(rules)).rules)
    assert case.value(one_more) == max(best, case.value(rules))
    assert case.value(unpacked(case.listed(rules).extended(pool, pool.costs(PRICE), 99).rules)) >= best


@pytest.mark.parametrize("seed", range(10))
def test_polishing_ends_where_no_single_change_pays(seed):
    case = Case(seed)
    found = case.listed([*case.rules(5), (0, [])])
    values = [case.value(unpacked(found.rules))]
    for _ in range(12):
        found = found.polished(PRICE)
        values.append(case.value(rules := unpacked(found.rules)))
    assert values == sorted(values)
    assert rules[:-1]
    for at, (outcome, conditions) in enumerate(rules[:-1]):
        rests = [conditions, *map(list, itertools.combinations(conditions, len(conditions) - 1))]
        changed = [(outcome, [*rest, new]) for rest in rests for new in CONDITIONS] + [
            (outcome, rest) for rest in rests if rest
        ]
        changed += [(other, conditions) for other in range(3)]
        allowed = [[rule] for rule in changed if sum(size(c)[0] for c in rule[1]) <= PRICE.longest]
        assert max(case.value([*rules[:at], *rule, *rules[at + 1 :]]) for rule in [[], *allowed]) == values[-1]


@pytest.mark.parametrize("seed", range(20))
def test_condition_elimination_drops_conditions_until_each_removal_would_raise_the_error(seed):
    case = Case(seed)
    right = case.rng.random(N_ROWS) < np.where(case.codes[0] > 3, 0.9, 0.3)
    path = [case.rng.choice([c for c in CONDITIONS if c >> COLUMN_SHIFT == column]) for column in range(4)]

    def error(conditions):
        rows = case.cover(conditions)
        share = ((rows & ~right).sum() + 1) / (rows.sum() + 2)
        return share + np.sqrt(share * (1 - share) / (rows.sum() + 2))

    rules = packed([(0, [])])
    parents, edges = np.arange(-1, 4), np.array([-1, *path])
    _make_rules(
        case.space,
        parents,
        edges,
        np.array([4]),
        case.space.everything,
        pack(right[None]),
        16,
        scratch_for(case.space),
        rules,
    )
    [(_, kept)] = unpacked(rules)
    assert set(kept) <= set(path)
    assert error(kept) <= error(path)
    assert len(kept) == 1 or all(error(rest) > error(kept) for rest in itertools.combinations(kept, len(kept) - 1))
