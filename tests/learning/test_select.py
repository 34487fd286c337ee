import math
import random

import numpy as np
import pandas as pd
import pytest

import rulegen
from rulegen import RulegenError
from rulegen.induction.select import sampling
from rulegen.induction.select.thresholds import shortest_between
from rulegen.language import expressions as ex
from rulegen.language.printer import expr_text


def conditions(model):
    return [expr_text(rule.condition) for rule in model.rules.rules]


def errors(model, table):
    return int((model.predict(table) != table["y"].to_numpy()).sum())


def planted(n_rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, n_rows),
            "rate": rng.random(n_rows).round(3),
            "plan": rng.choice(list("abcde"), n_rows),
            "idle": rng.normal(size=n_rows),
        }
    )
    truth = ((table.age <= 30) & table.plan.isin(["a", "b"])) | ((table.rate > 0.7) & (table.age > 50))
    return table.assign(y=np.where(truth ^ (rng.random(n_rows) < noise), "yes", "no"))


def test_planted_rules_are_found_through_noise():
    model = rulegen.learn(planted(5000))
    assert model.n_conditions == 4
    assert {"age <= 30", 'plan in {"a", "b"}', "age > 50"} < {
        test for text in conditions(model) for test in text.split(" and ")
    }
    assert errors(model, planted(5000, seed=1, noise=0)) < 15


def test_noise_alone_gives_next_to_no_rules():
    assert (
        rulegen.learn(planted(2000, noise=0.5).assign(y=np.random.default_rng(1).random(2000) < 0.3)).n_conditions <= 3
    )


def test_the_bytes_depend_on_neither_threads_nor_the_order_of_rows_and_columns(monkeypatch):
    table = planted(900, noise=0.15).assign(twin=lambda frame: frame.rate)
    model = rulegen.learn(table, "y")
    for threads in "13":
        monkeypatch.setenv("RULEGEN_THREADS", threads)
        assert str(rulegen.learn(table, "y")) == str(model)
    assert rulegen.learn(table.iloc[::-1, ::-1].assign(same=1), "y").rules.deciders == model.rules.deciders
    assert conditions(rulegen.learn(table.rename(columns={"age": "zz"}), "y")) == [
        c.replace("age", "zz") for c in conditions(model)
    ]


@pytest.mark.parametrize(
    "values",
    [
        [1e-6, 2e-6, 3e-6, 4e-6],
        [1e308, 1e308, 1.7e308, 1.7e308],
        [0.1, 0.1, *[math.nextafter(0.1, 1)] * 2],
        [-1.7e308, -1e308, 1e308, 1.7e308],
    ],
)
@pytest.mark.parametrize("copies", [1, 20])
def test_one_threshold_separates_extreme_values_also_after_reloading(values, copies):
    table = pd.DataFrame({"x": values * copies, "y": list("aabb") * copies})
    model = rulegen.parse(str(rulegen.learn(table)))
    assert (model.n_conditions, errors(model, table)) == (1, 0)


def test_thresholds_are_exact_on_binned_columns_and_lie_between_training_values():
    x = np.random.default_rng(0).random(20_000).round(6)
    table = pd.DataFrame({"x": x, "y": (x > 0.31) & (x <= 0.6234)})
    model = rulegen.learn(table)
    bounds = [
        node.value for rule in model.rules.rules for node in ex.walk(rule.condition) if isinstance(node, ex.Literal)
    ]
    assert (len(bounds), errors(model, table)) == (2, 0)
    assert all(bound == shortest_between(x[x < bound].max(), x[x >= bound].min()) for bound in bounds)


def test_shortest_decimals():
    gaps = [(0.3, 0.4), (0.29, 0.41), (-1, 5), (1000, 5000), (0.349, 0.3512)]
    assert [shortest_between(*gap) for gap in gaps] == [0.35, 0.3, 0, 3000, 0.35]


def test_missingness_can_carry_the_signal():
    income = np.where(np.arange(200) % 4, np.random.default_rng(0).normal(50, 10, 200), np.nan)
    assert conditions(rulegen.learn({"income": income, "y": np.isnan(income)})) == ["income is missing"]


def test_dates_and_booleans_are_learned_from():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(60, size=900), "D"),
            "vip": rng.random(900) < 0.5,
        }
    )
    table["y"] = (table.day > "2024-01-31") & table.vip
    model = rulegen.learn(table)
    assert "2024-01-31" in str(model)
    assert (model.n_conditions, errors(model, table)) == (2, 0)


def test_a_category_with_thousands_of_values_gives_short_sets():
    rng = np.random.default_rng(0)
    shops = np.where(rng.random(30_000) < 0.5, rng.integers(100, size=30_000), rng.integers(4000, size=30_000))
    table = pd.DataFrame({"shop": [f"s{shop}" for shop in shops], "y": np.isin(shops, [3, 50, 98])})
    assert conditions(rulegen.learn(table)) == ['shop in {"s3", "s50", "s98"}']


def test_the_shorter_of_in_and_not_in_is_written_and_the_telling_condition_comes_first():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"c": rng.choice(list("abcdefgh"), 4000), "x": rng.integers(100, size=4000)})
    table["y"] = ~table.c.isin(["a", "b"]) & (table.x > 89)
    assert conditions(rulegen.learn(table, max_rules=1)) == ['x > 89 and c not in {"a", "b"}']


@pytest.mark.parametrize(
    "table",
    [
        {"x": [1, 2, 3], "y": ["a"] * 3},
        {"x": [1], "y": ["a"]},
        {"x": [7] * 5, "y": list("aaabb")},
        {"y": list("aab")},
        {"x": [1.5, 2.5], "y": [0.5, 0.5]},
    ],
)
def test_degenerate_tables_give_a_constant(table):
    model = rulegen.parse(str(rulegen.learn(table, held_out=True)))
    assert (model.n_rules, model.rules.default.outcome) == (0, table["y"][0])


@pytest.mark.parametrize("seed", range(40))
def test_limits_hold_on_random_tables_and_the_file_reloads(seed):
    rng, chooser = np.random.default_rng(seed), random.Random(seed)
    n_rows = chooser.choice([2, 7, 60, 400])
    gaps = rng.random((3, n_rows)) < chooser.choice([0, 0.3])
    table = pd.DataFrame(
        {
            "a": np.where(gaps[0], np.nan, rng.normal(size=n_rows)),
            "b": np.where(gaps[1], np.nan, rng.integers(3, size=n_rows)),
            "c": np.where(
                gaps[2], None, rng.integers(chooser.choice([2, 9, 70]), size=n_rows).astype(str).astype(object) + "v"
            ),
        }
    )
    score = table.a.fillna(1).gt(0) * 1.0 + table.b.ne(1) + table.c.isin(["1v", None]) + rng.normal(size=n_rows) / 4
    table["y"] = score if seed % 4 == 0 else score.round().astype(int)
    limits = {"max_rules": chooser.choice([0, 1, 3, 50]), "max_conditions": chooser.choice([1, 2, 3])}
    model = rulegen.learn(table, weights=chooser.choice([None, rng.random(n_rows) + 0.01]), seed=seed, **limits)
    assert rulegen.parse(str(model)) == model
    assert model.n_rules <= limits["max_rules"]
    assert all(model.rules.count_tests(rule.condition) <= limits["max_conditions"] for rule in model.rules.rules)
    assert all(rule.counts.rows > 0 for rule in model.rules.rules)


def test_a_budget_gets_its_own_best_list_not_the_start_of_a_longer_one():
    table = planted(4000, noise=0).query("plan == 'a'")
    head = "format 1 input age: number input rate: number target y: category"
    assert errors(rulegen.learn(table, max_rules=1), table) <= min(
        errors(
            rulegen.parse(f'{head} rule a: if {test} then "yes" default "no"'),
            table,
        )
        for test in ("age <= 30", "rate > 0.7 and age > 50")
    )


def rare_class():
    x = np.arange(1000) % 40
    return pd.DataFrame({"x": x, "y": np.where((x == 39) & (np.arange(1000) < 400), "rare", "common")})


def test_a_class_that_is_never_predicted_is_reported_with_the_remedy():
    model = rulegen.learn(rare_class())
    assert model.n_rules == 0
    assert "`rare` is never predicted" in model.notes[-1]
    assert "--balanced" in model.notes[-1]


@pytest.mark.parametrize("method", ["select", "postprune", "paths"])
@pytest.mark.parametrize(
    "remedy",
    [{"balanced": True}, {"costs": {("rare", "common"): 20}}, {"weights": np.where(rare_class().y == "rare", 20.5, 1)}],
)
def test_balancing_costs_and_weights_each_find_the_rare_region(remedy, method):
    model = rulegen.learn(rare_class(), method=method, **remedy)
    assert model.predict({"x": [0, 38, 39]}).tolist() == ["common", "common", "rare"]
    assert bool(model.rules.costs) == ("weights" not in remedy)
    assert sum(decider.counts.rows for decider in model.rules.deciders) == (1195 if "weights" in remedy else 1000)


def test_costs_move_the_default():
    assert rulegen.learn({"y": list("aaab")}, costs="b:a=4").rules.default.outcome == "b"


def test_whole_weights_count_as_rows_and_equal_weights_as_none():
    table = planted(300)
    counts = np.arange(300) % 3 + 1
    assert str(rulegen.learn(table, weights=counts)) == str(rulegen.learn(table.loc[table.index.repeat(counts)]))
    assert conditions(rulegen.learn(table, weights=np.full(300, 3))) == conditions(rulegen.learn(table))


def test_a_sample_of_a_long_table_keeps_a_rare_class_and_all_rows_are_counted(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 3000)
    table = planted(60_000, noise=0)
    table.loc[(table.age == 40) & (table.plan == "c"), "y"] = "rare"
    model = rulegen.learn(table)
    assert model.evaluate(table).recall["rare"] == 1
    assert sum(decider.counts.rows for decider in model.rules.deciders) == 60_000


def test_the_signal_is_found_among_many_columns():
    table = pd.DataFrame(np.random.default_rng(0).integers(10, size=(600, 400))).add_prefix("x")
    table["y"] = (table.x17 > 4) & (table.x333 > 2)
    model = rulegen.learn(table)
    assert (model.n_conditions, errors(model, table)) == (2, 0)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e300])
def test_regression_finds_steps_at_any_scale(unit):
    table = planted(2000).drop(columns="y")
    table["y"] = unit * (10.5 + 20 * (table.age > 40) + 5 * (table.plan == "a"))
    model = rulegen.learn(table, task="regression")
    assert model.n_rules == 3
    assert model.predict(table) == pytest.approx(table.y.to_numpy(), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_rule": 3}, "did you mean `max_rules`"),
        ({"max_conditions": 0}, "at least 1"),
        ({"min_leaf": 5}, "does not apply to `--method select`"),
        ({"algorithm": "id3", "max_rules": 2}, "does not apply to `--method postprune`"),
        ({"task": "regression", "target": "rate", "balanced": True}, "needs a target with classes"),
    ],
)
def test_an_option_that_cannot_apply_is_an_error(options, words):
    with pytest.raises(RulegenError, match=words):
        rulegen.learn(planted(50), **options)


def test_lucky_columns_of_a_wide_table_are_not_taken_for_signal():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((400, 1500))).add_prefix("x").assign(y=rng.choice(["a", "b"], 400))
    assert rulegen.learn(table).n_conditions <= 6


def test_random_classes_are_not_memorised():
    rng = np.random.default_rng(3)
    assert rulegen.learn(pd.DataFrame(rng.random((3000, 6))).assign(y=rng.integers(5, size=3000))).n_conditions < 10


def test_a_small_pattern_is_found_beside_large_ones():
    rng = np.random.default_rng(1)  # not the table's seed, or the shop would follow the age
    table = planted(300_000, noise=0).assign(shop=rng.integers(40, size=300_000).astype(str).astype(object) + "s")
    hidden = table.shop.isin(["3s", "17s"]) & (table.plan == "e") & (table.idle > 0.5)
    table["y"] = ((table.y == "yes") | hidden) ^ (rng.random(len(table)) < 0.05)
    assert rulegen.learn(table, "y").predict(table[hidden]).mean() > 0.95


def test_a_rule_that_overrides_all_others_comes_first():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.random((4000, 5)).round(2), columns=list("abcde"))
    table["y"] = np.where(table.e > 0.955, 0, 80 + 10 * (table.a + table.b + table.c) + rng.normal(size=4000))
    assert conditions(rulegen.learn(table))[0] == "e > 0.955"
