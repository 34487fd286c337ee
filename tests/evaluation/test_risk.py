import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rulegen import RulegenError
from rulegen.evaluation import risk
from rulegen.evaluation.resampling import leave_p_out
from rulegen.textbook import entropy

STEPS = np.array([5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05])
P, ETA = [0.2, 0.3, 0.4, 0.1], [0.9, 0.4, 0.5, 0.2]


def test_losses():
    actual, predicted = [3, -0.5, 2, 7], [2.5, 0, 2, 8]
    assert risk.empirical_risk(risk.squared_loss(actual, predicted)) == 0.375
    assert risk.empirical_risk(risk.absolute_loss(actual, predicted)) == 0.5
    assert risk.empirical_risk(risk.log_loss([0.9, 0.5, 0.2])) == approx(0.802649, abs=1e-6)
    assert risk.zero_one_loss(["a", "b", 1], ["a", "c", "1"]).tolist() == [0, 1, 1]
    assert risk.empirical_risk([0, 1], weights=[1, 3]) == 0.75


def test_log_loss_is_infinite_at_zero_unless_clipped():
    assert risk.empirical_risk(risk.log_loss([0, 1])) == math.inf
    assert risk.log_loss([0, 1], clip=0.01).tolist() == approx([math.log(100), 0])


@pytest.mark.parametrize(("penalty", "chosen"), [(0, 2), (5 / 56 - 1e-6, 2), (5 / 56, 0), (0.1, 0)])
def test_the_full_weather_tree_wins_exactly_below_five_fifty_sixths(penalty, chosen):
    assert risk.select_by_risk([5 / 14, 4 / 14, 0], [1, 3, 5], penalty) == chosen


def test_ties_go_to_the_simpler_and_then_the_earlier():
    assert risk.select_by_risk([0.1, 0.1, 0.1], [3, 2, 2]) == 1
    assert risk.select_by_risk([math.inf, math.inf]) == 0


def test_bayes():
    assert risk.bayes_decision(ETA).tolist() == [1, 0, 1, 0]
    assert risk.bayes_risk(P, ETA) == approx(0.36)
    assert risk.decision_risk(P, ETA, [0, 1, 0, 0]) == approx(0.58)
    assert risk.excess_risk(P, ETA, [0, 1, 0, 0]) == approx(0.22)


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 1), st.integers(0, 1)), min_size=1, max_size=8))
def test_the_excess_risk_identity(points):
    p, eta, decision = np.array(points).T
    p /= p.sum()
    joint = {(x, y): p[x] * (eta[x] if y else 1 - eta[x]) for x in range(len(p)) for y in (0, 1)}
    assert risk.expected_risk(joint, decision.__getitem__) == approx(risk.decision_risk(p, eta, decision), abs=1e-12)
    gap = risk.decision_risk(p, eta, decision) - risk.bayes_risk(p, eta)
    assert risk.excess_risk(p, eta, decision) == approx(gap, abs=1e-12)


@pytest.mark.parametrize(("p", "splits", "expected"), [(1, 10, 2.359779), (2, 45, 2.389276), (3, 120, 2.427201)])
def test_leave_p_out_of_the_mean(p, splits, expected):
    found = risk.estimate_error(leave_p_out(10, p), lambda a, b: risk.squared_loss(STEPS[b], STEPS[a].mean()))
    assert (len(found.per_split), found.mean) == (splits, approx(expected, abs=1e-6))
    assert found.mean == approx(STEPS.var(ddof=1) * (1 + 1 / (10 - p)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: risk.squared_loss([1, 2], [[1], [2]]), "cannot be paired"),
        (lambda: risk.squared_loss(["a"], [1]), "must be numbers"),
        (lambda: risk.log_loss([1.5]), "from 0 to 1"),
        (lambda: risk.empirical_risk([]), "no rows"),
        (lambda: risk.structural_risk(0.1, 3, -1), "at least 0"),
        (lambda: risk.bayes_risk([0.5, 0.4], [0.1, 0.2]), "add up to 0.9"),
        (lambda: risk.decision_risk(P, ETA, [0, 0.5, 1, 1]), "0 or 1"),
        (lambda: risk.zero_one_loss(["a", pd.NA], ["a", "b"]), "missing"),
        (lambda: entropy(counts=[[1, 2], [3]]), "must be numbers"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(RulegenError, match=message):
        call()
