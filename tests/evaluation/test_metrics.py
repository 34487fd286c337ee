import json
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest
from sklearn import metrics

import rulegen
from rulegen.engine.counts import recount
from rulegen.evaluation.metrics import evaluate, from_tally
from rulegen.evaluation.tallies import empty_tally
from rulegen.tables.scoring import labelled

CLASSES = """format 1
input x: number
target y: category {"a", "b", "c"}
rule low: if x < 0.3 then "a"
rule dead: if x < 0.1 then "c"
rule middle: if x < 0.5 then "b"
rule high: if x > 0.8 then "c"
default "b"
"""
NUMBERS = "format 1 input x: number target y: number rule low: if x < 0.4 then 1 rule dead: if x < 0 then 9 default 4"


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    y = np.array(["a", "b", "c"])[np.digitize(x + rng.normal(0, 0.2, 400), [0.3, 0.75])]
    return pd.DataFrame({"x": x, "y": y, "w": rng.uniform(0.1, 3, 400), "amount": 5 * x + rng.normal(size=400)})


@pytest.fixture
def amounts(frame):
    return frame.assign(y=frame.amount)


def dataset_of(model, frame):
    return labelled(frame, model.program.used_inputs, model.program.target, weights="w")


def figures(result):
    flat = pd.json_normalize(result.to_dict()["rules"]).select_dtypes("number").fillna(-1).to_numpy().ravel()
    return [result.score, result.n_rows, result.weight, *flat]


@pytest.mark.parametrize("weights", [None, "w"])
def test_classification_agrees_with_scikit_learn(frame, weights):
    model = rulegen.parse(CLASSES).recount(frame[:200])
    result, said, shares = model.evaluate(frame, weights=weights), model.predict(frame), model.predict_proba(frame)
    w = {"sample_weight": frame.get(weights)}
    assert result.accuracy == approx(metrics.accuracy_score(frame.y, said, **w))
    assert result.baseline == approx(max(metrics.accuracy_score(frame.y, [c] * 400, **w) for c in "abc"))
    assert result.balanced_accuracy == approx(metrics.balanced_accuracy_score(frame.y, said, **w))
    assert result.confusion == approx(metrics.confusion_matrix(frame.y, said, **w))
    expected = metrics.precision_recall_fscore_support(frame.y, said, **w)
    assert approx(np.array(expected)) == result.class_frame()[["precision", "recall", "f1", "rows"]].to_numpy().T
    assert result.log_loss == approx(metrics.log_loss(frame.y, shares, **w))
    assert result.auc == approx(metrics.roc_auc_score(frame.y, shares, multi_class="ovr", **w))


@pytest.mark.parametrize("weights", [None, "w"])
def test_regression_agrees_with_scikit_learn(amounts, weights):
    model = rulegen.parse(NUMBERS)
    result, said, w = model.evaluate(amounts, weights=weights), model.predict(amounts), amounts.get(weights)
    assert result.r2 == approx(metrics.r2_score(amounts.y, said, sample_weight=w))
    assert result.rmse == approx(metrics.root_mean_squared_error(amounts.y, said, sample_weight=w))
    assert result.mae == approx(metrics.mean_absolute_error(amounts.y, said, sample_weight=w))
    assert (result.rules[1].rows, result.rules[1].mean) == (0, None)


def test_each_rule_has_its_coverage_and_a_wilson_interval(frame):
    low, dead, *_ = rulegen.parse(CLASSES).evaluate(frame).rules
    rows, right = int((frame.x < 0.3).sum()), int(((frame.x < 0.3) & (frame.y == "a")).sum())
    assert (low.rows, low.coverage, low.precision) == approx((rows, rows / 400, right / rows))
    assert (low.low, low.high) == approx(tuple(binomtest(right, rows).proportion_ci(method="wilson")))
    assert (dead.rows, dead.precision, dead.low) == (0, None, None)


def test_a_small_rule_does_not_look_sure_however_heavy_its_rows():
    table = {"x": [0, 0, 0], "y": ["a"] * 3}
    plain, heavy = (rulegen.parse(CLASSES).evaluate(table, weights=w).rules[0] for w in (None, [1000] * 3))
    assert (plain.precision, plain.low, heavy.low) == approx((1, 0.4385, 0.4385), abs=1e-4)


@pytest.mark.parametrize("text", [CLASSES, NUMBERS])
def test_batches_add_up_to_the_whole(text, frame, amounts):
    model = rulegen.parse(text)
    whole = dataset_of(model, frame if text is CLASSES else amounts)
    parts = [whole.take(slice(a, b)) for a, b in [(0, 1), (1, 1), (1, 150), (150, 400)]]
    assert figures(evaluate(model.rules, parts)) == approx(figures(evaluate(model.rules, whole)))
    assert evaluate(model.rules, parts).recounted() == recount(model.rules, whole)


@pytest.mark.parametrize("text", [CLASSES, NUMBERS])
def test_grouped_sums_give_the_same_result(text, frame, amounts):
    model, rows = rulegen.parse(text), frame if text is CLASSES else amounts
    names, tally = [decider.name for decider in model.rules.deciders], empty_tally(model.rules)
    for (name, y), part in rows.join(model.decide(rows)).groupby(["rule", "y"]):
        sizes = len(part), part.w.sum(), (part.w**2).sum()
        if text is CLASSES:
            tally.add_group(names.index(name), y.upper(), *sizes)
        else:
            e = part.y - part.prediction
            tally.add_group(names.index(name), *sizes, *((part.w * term).sum() for term in (e, e * e, e.abs())))
    assert figures(from_tally(tally)) == approx(figures(model.evaluate(rows, weights="w")))


def test_old_counts_are_not_used(frame):
    counted = str(rulegen.parse(CLASSES).recount(frame))
    result = rulegen.parse(counted.replace("x < 0.3", "x < 0.35")).evaluate(frame)
    assert (result.counts, result.log_loss, result.auc) == ("outdated", None, None)
    assert "outdated" in str(result)
    assert result.rules[0].rows == (frame.x < 0.35).sum()


def test_costs_come_from_the_file_unless_they_are_given():
    model = rulegen.parse(CLASSES.replace("rule low", 'cost "b" as "a": 5 rule low'))
    table = {"x": [0, 0, 0, 0.9], "y": ["a", "b", "c", "c"]}
    assert (model.evaluate(table).cost, model.evaluate(table).baseline_cost) == (6 / 4, 2 / 4)
    assert model.evaluate(table, costs="c:a=2").cost == 3 / 4
    assert rulegen.parse(CLASSES).evaluate(table).cost is None


def test_a_class_that_the_rules_do_not_know_is_an_error_and_is_named(frame):
    result = rulegen.parse(CLASSES).recount(frame).evaluate({"x": [0, 0, 0], "y": [" A", "zebra", None]})
    assert (result.n_rows, result.accuracy, result.log_loss) == (2, 0.5, math.inf)
    assert "do not know: zebra" in str(result)
    assert "left out 1 row with no `y`" in result.notes
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["log_loss"] is None


def test_a_list_without_rules_on_one_class():
    result = rulegen.parse("format 1 target y: boolean default true [true: 1]").evaluate({"y": [True, True]})
    assert (result.accuracy, result.balanced_accuracy, result.auc, result.recall[False]) == (1, 1, None, None)


@pytest.mark.parametrize(("y", "r2"), [([4, 4], 1), ([0.1] * 3, 0), ([1e12 + 1, 1e12 - 1], approx(-1e24, rel=1e-6))])
def test_regression_on_awkward_targets(y, r2):
    result = rulegen.parse(NUMBERS).evaluate({"x": [1] * len(y), "y": y})
    assert (result.r2, result.rules[-1].sd) == (r2, approx(np.std(y), abs=1e-12))


def test_targets_too_large_to_square_never_reach_a_file():
    table = {"x": [1, 1], "y": [1e308, -1e308]}
    json.dumps(rulegen.parse(NUMBERS).evaluate(table).to_dict(), allow_nan=False)
    with pytest.raises(rulegen.RulegenError, match="too large"):
        rulegen.parse(NUMBERS).recount(table)


@pytest.mark.parametrize(("n_classes", "shown"), [(12, "(12)"), (500, "commonest of 500 confusions")])
def test_many_classes_stay_readable(n_classes, shown):
    names = [f"a long name {k}" for k in range(n_classes)]
    rules = "".join(f'rule r{k}: if x = {k} then "{name}"\n' for k, name in enumerate(names))
    model = rulegen.parse(f'format 1 input x: number target y: category {rules} default "{names[0]}"')
    text = str(model.evaluate({"x": [*range(n_classes)] * 2, "y": names + names[1:] + names[:1]}))
    assert shown in text
    assert max(map(len, text.splitlines())) <= 132
