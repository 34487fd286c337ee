import gc
import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import fisher_exact

from rulegen import Model, RulegenError
from rulegen.engine.run import holds
from rulegen.induction.classic import elimination, postprune
from rulegen.induction.classic.learner import classic_rules, pruned_rules
from rulegen.induction.trace import rule_text
from rulegen.language.program import Program
from rulegen.tables.training import training_data
from rulegen.trees.fit import fit_tree
from rulegen.trees.options import TreeOptions
from tests.classic import naive
from tests.conftest import ROOT

ID3 = TreeOptions(algorithm="id3")
CART = TreeOptions(algorithm="cart", prune="none")


def book(name):
    return ROOT / "tests" / "textbook" / f"{name}.csv"


def learn(table, options=ID3, level=None, weights=None):
    dataset = training_data(table, None, weights=weights)
    learned = classic_rules(dataset, "postprune", options, level=level, trace=True)
    return learned.rules, learned.trace


def texts(rules):
    return [*(rule_text(rule.condition, rule.outcome) for rule in rules.rules), rules.default.outcome]


def steps(trace, action):
    return [step for step in trace.steps if step.action == action]


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("loan", '有自己的房子 = "否" and 有工作 = "否"', [("6, 0, 0, 4", 0.004762), ("6, 0, 0, 3", 0.011905)]),
        ("loan", '有自己的房子 = "否" and 有工作 = "是"', [("3, 0, 2, 0", 1), ("3, 0, 0, 6", 0.011905)]),
        ("weather", '"sunny" and humidity = "high"', [("3, 0, 1, 3", 0.114286), ("3, 0, 0, 2", 0.1)]),
        ("weather", '"sunny" and humidity = "normal"', [("2, 0, 4, 1", 0.714286), ("2, 0, 0, 3", 0.1)]),
        ("weather", '"rainy" and windy = false', [("3, 0, 3, 2", 0.357143), ("3, 0, 0, 2", 0.1)]),
        ("weather", '"rainy" and windy = true', [("2, 0, 1, 3", 0.2), ("2, 0, 0, 3", 0.1)]),
    ],
)
def test_the_tables_and_p_values_of_whole_paths(name, path, expected):
    _, trace = learn(book(name), level=1)
    [leaf] = [step.rule for step in steps(trace, "start") if path in step.text]
    found = [(s.reason.rpartition("= ")[2], s.value) for s in steps(trace, "keep condition") if s.rule == leaf]
    assert found == [(table, approx(p, abs=1e-6)) for table, p in expected]


@pytest.mark.parametrize(
    ("name", "level", "dropped", "final", "errors"),
    [
        (
            "loan",
            None,
            ['if 有工作 = "是" then "是"', 'if 有自己的房子 = "是" then "是"'],
            ['if 有自己的房子 = "否" and 有工作 = "否" then "否"', "是"],
            0,
        ),
        (
            "weather",
            0.25,
            ['if humidity = "normal" then "yes"', 'if windy = false then "yes"', 'if outlook = "overcast" then "yes"'],
            [
                'if outlook = "sunny" and humidity = "high" then "no"',
                'if outlook = "rainy" and windy = true then "no"',
                "yes",
            ],
            0,
        ),
        (
            "weather",
            0.05,
            ['if windy = false then "yes"', 'if windy = true then "no"', 'if humidity = "normal" then "yes"'],
            ['if outlook = "overcast" then "yes"', 'if humidity = "high" then "no"', "yes"],
            2,
        ),
    ],
)
def test_the_worked_examples(name, level, dropped, final, errors):
    rules, trace = learn(book(name), level=level)
    assert [step.text for step in steps(trace, "drop rule")] == dropped
    assert texts(rules) == final
    result = Model(rules).evaluate(book(name))
    assert result.n_rows * (1 - result.accuracy) == approx(errors)
    assert result.recounted() == rules


def test_the_ranking_of_the_weather_rules():
    _, trace = learn(book("weather"), level=0.25)
    found = [step.reason.partition("; ")[2] for step in steps(trace, "rank")]
    assert found == ["4 right of 4", "3 right of 3", "6 right of 7", "2 right of 2", "6 right of 8"]


def test_the_trace_names_empty_leaves_and_duplicates_and_is_data():
    _, trace = learn(book("watermelon2"))
    assert "(the leaf is empty)" in str(trace)
    assert "(the same as leaf" in str(trace)
    assert len(trace.to_frame()) == len(json.loads(json.dumps(trace.to_dict(), allow_nan=False))["steps"])


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "multivariate"])
@pytest.mark.parametrize(("seed", "n_rows", "level"), [(0, 64, 0.05), (1, 100, 0.3), (2, 150, 0.05)])
def test_agrees_with_the_naive_version(algorithm, seed, n_rows, level, monkeypatch):
    monkeypatch.setattr(elimination, "_JOB_BITS", 0)
    monkeypatch.setattr(elimination, "_FEWEST_PATHS", 4)
    dataset = training_data(naive.random_table(seed, n_rows), "y")
    tree = fit_tree(dataset, TreeOptions(algorithm=algorithm, prune="none", max_depth=6))
    rules = pruned_rules(dataset, tree, level, trace=False).rules
    program = Program(rules)
    matched = [set(np.flatnonzero(holds(program, condition, dataset.table))) for condition in program.conditions]
    found = list(zip(matched, (rule.outcome for rule in rules.rules), strict=True))
    assert (found, rules.default.outcome) == naive.postprune(dataset, tree.paths(), level)


@pytest.mark.parametrize("regression", [False, True])
def test_a_weight_counts_as_that_many_rows(regression):
    frame = naive.random_table(3, gaps=0, regression=regression)
    weights = np.random.default_rng(0).integers(1, 4, len(frame))
    weighted, repeated = learn(frame, CART, weights=weights)[0], learn(frame.loc[frame.index.repeat(weights)], CART)[0]
    assert [rule.condition for rule in weighted.rules] == [rule.condition for rule in repeated.rules]
    assert Model(weighted).predict(frame).tolist() == approx(Model(repeated).predict(frame).tolist())


def test_weights_that_are_shares_prune_like_plain_rows():
    assert texts(learn(book("loan"), weights=[1 / 15] * 15)[0]) == texts(learn(book("loan"))[0])


@pytest.mark.parametrize("scale", [1, 40, 10**4, 10**8, 10**40])
def test_p_values_of_heavy_tables(scale):
    lead = round(scale**0.5)
    cells = [2 * scale + lead, 3 * scale, 2 * scale, 3 * scale]
    frame = pd.DataFrame({"x": ["p", "p", "q", "q"], "y": ["a", "b", "a", "b"]})
    found = steps(learn(frame, weights=[float(cell) for cell in cells])[1], "keep condition")[1].value
    if scale <= 10**4:
        assert found == approx(fisher_exact([cells[:2], cells[2:]], alternative="greater").pvalue)
    else:
        assert found == approx(0.3493 if scale == 10**8 else 0.5, abs=1e-3)


def test_regression_rules_conclude_the_means_of_their_rows():
    rules, trace = learn(book("steps"), CART)
    assert texts(rules) == ["if x > 6.5 then 8.9125", "if x <= 3.5 then 5.72333333333", 6.75]
    # z squared is (n - 1) times the share of the squared error that the condition explains.
    assert min(step.value for step in steps(trace, "keep condition")) == approx(0.00444795, abs=1e-8)


@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e40, 0), (1, 1e6)])
def test_regression_does_not_depend_on_the_unit(factor, shift):
    frame = naive.random_table(4, regression=True)
    options = TreeOptions(prune="none", max_depth=3)
    plain, scaled = (learn(table, options)[0] for table in (frame, frame.assign(y=frame.y * factor + shift)))
    assert [rule.condition for rule in plain.rules] == [rule.condition for rule in scaled.rules] != []


@pytest.mark.parametrize(
    "table", [{"x": [1], "y": ["b"]}, {"x": [1, 2], "y": ["b", "b"]}, {"x": [1, 1], "y": ["b", "a"]}]
)
def test_degenerate_tables_give_a_constant(table):
    assert texts(learn(table)[0]) == ["b"]


def test_too_large_a_job_is_refused_and_the_collector_runs_again(monkeypatch):
    monkeypatch.setattr(postprune, "MOST_LEAVES_TIMES_ROWS", 69)
    with pytest.raises(RulegenError, match="5 leaves times 14 rows"):
        learn(book("weather"))
    assert gc.isenabled()
