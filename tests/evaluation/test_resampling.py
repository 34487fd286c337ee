import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen import RulegenError
from rulegen.evaluation.options import ResamplingOptions
from rulegen.evaluation.resampling import given_folds, holdout, k_fold, learning_testing, leave_p_out, splits_for
from rulegen.tables.training import training_data
from tests.conftest import ROOT

LABELS = st.lists(st.sampled_from("abc"), min_size=6, max_size=60).map(np.array)


def book(name):
    return training_data(ROOT / "tests" / "textbook" / f"{name}.csv", None)


def held_out(splits):
    return [split.test.tolist() for split in splits]


@pytest.mark.parametrize(("name", "share", "expected"), [("loan", 1 / 3, (3, 2)), ("watermelon2", 1 / 4, (2, 2))])
def test_stratified_holdout_gives_spare_places_to_the_largest_remainders(name, share, expected):
    target = book(name).target
    [(_, test)] = holdout(len(target.data), share, strata=target.data)
    labels = [target.value(row) for row in test]
    assert (labels.count("是"), labels.count("否")) == expected


def test_sizes():
    assert [len(test) for test in held_out(k_fold(17, 5))] == [4, 4, 3, 3, 3]
    assert [len(held_out(holdout(n, share))[0]) for n, share in [(10, 0.25), (50, 0.29), (2, 1 / 3)]] == [3, 15, 1]
    assert [len(test) for test in held_out(learning_testing(30))] == [10] * 15


@given(LABELS, st.integers(2, 6), st.integers(0, 9))
def test_folds_partition_the_rows_and_each_class_evenly(labels, k, seed):
    splits = k_fold(len(labels), k, strata=labels, seed=seed)
    tests = held_out(splits)
    assert sorted(row for test in tests for row in test) == list(range(len(labels)))
    assert all(sorted([*train, *test]) == list(range(len(labels))) for train, test in splits)
    for chosen in ("a", "b", "c", "abc"):
        assert np.ptp([sum(labels[row] in chosen for row in test) for test in tests]) <= 1


@given(LABELS, st.floats(0.2, 0.8))
def test_a_stratified_holdout_is_within_one_row_of_each_class_share(labels, share):
    for _, test in holdout(len(labels), share, strata=labels, repeats=2):
        assert all(abs((labels[test] == c).sum() - len(test) * (labels == c).mean()) < 1 for c in "abc")


def test_the_seed_fixes_the_splits_and_repeats_differ():
    splits = k_fold(40, 2, repeats=2, seed=3)
    assert held_out(splits) == held_out(splits) == held_out(k_fold(40, 2, repeats=2, seed=3))
    assert held_out(splits) != held_out(k_fold(40, 2, repeats=2, seed=4))
    assert held_out(splits)[0] not in held_out(splits)[1:]


@pytest.mark.parametrize("p", [1, 2, 5, 6])
def test_leave_p_out_enumerates_every_subset_once(p):
    splits = leave_p_out(7, p)
    assert len(set(map(tuple, held_out(splits)))) == len(splits) == math.comb(7, p)


def test_given_folds():
    assert held_out(given_folds(["b", "a", "b", "c"])) == [[0, 2], [1], [3]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: leave_p_out(10**7, 5 * 10**6), "limit of 10,000 splits"),
        (lambda: leave_p_out(10, 2, max_splits=44), "limit of 44 splits"),
        (lambda: k_fold(100, 10, repeats=10**9), "limit"),
        (lambda: leave_p_out(5, 5), "cannot leave out 5 of 5 rows"),
        (lambda: k_fold(3, 4), "3 rows cannot be dealt into 4 folds"),
        (lambda: holdout(1), "one side empty"),
        (lambda: holdout(10, math.nan), "one side empty"),
        (lambda: holdout(10, strata=[1, 2]), "2 class labels for 10 rows"),
        (lambda: k_fold([1, 2, 3], 2), r"len\(table\)"),
        (lambda: k_fold(10, 2.5), "`k` must be a whole number"),
        (lambda: given_folds(["a", None]), "none missing"),
        (lambda: given_folds([1, 1]), "one fold"),
        (lambda: ResamplingOptions("holdout", folds=3), "`--folds` does not apply to holdout"),
        (lambda: ResamplingOptions("leave-p-out"), "--leave-out"),
        (lambda: splits_for(book("steps"), ResamplingOptions(stratify=True)), "needs classes"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(RulegenError, match=message):
        make()


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "stratified 10-fold cross-validation"),
        ({"folds": 3, "repeats": 2, "stratify": False}, "3-fold cross-validation, 2 times"),
        ({"test_share": 0.2}, "stratified hold-out of 3 rows"),
        ({"resampling": "rlt"}, "hold-out of 5 rows, 15 times"),
        ({"resampling": "leave-one-out"}, "leave-1-out"),
        ({"leave_out": 2}, "leave-2-out"),
    ],
)
def test_options_choose_the_scheme(options, name):
    assert splits_for(book("loan"), ResamplingOptions(**options)).name == name
