"""What must hold for every tree, and the ways in which trees are known to go wrong."""

import datetime
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import rulegen
from rulegen import textbook as tb
from rulegen.errors import RulegenError
from rulegen.textbook import grow_tree
from rulegen.trees import gaps
from tests.trees.helpers import dataset, frame, grown, random_table, shape

ALGORITHMS = ["id3", "c45", "cart", "multivariate"]
PRUNERS = ["none", "ccp", "rep", "pep", "mep", "ebp"]
VARIANTS = [
    *({"algorithm": algorithm, "prune": prune} for algorithm in ALGORITHMS for prune in PRUNERS),
    *({"on_missing": way} for way in ("drop", "fill", "similar", "impute")),
    {"algorithm": "cart", "on_missing": "fill", "prune": "ebp"},
    {"subsets": True, "prune": "ebp"},
    {"numeric": "equal-width"},
    {"max_bins": 8},
    {"validate": True},
    {"algorithm": "cart", "validate": True, "prune_folds": 3},
    {"prune": "mep", "prune_folds": 3},
    {"prune": "mep", "pruning_share": 0.3},
]


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_every_variant_is_a_consistent_tree(options):
    table, fresh = random_table(0, 300, gaps=0.08), random_table(1, 200)
    model = grow_tree(table, **options)
    tree = model.fitted.tree
    for node in np.flatnonzero(~tree.is_leaf):
        assert tree.nodes.values[tree.children[node]].sum(axis=0) == approx(tree.nodes.values[node])
    shares = model.predict_proba(random_table(2, 200, gaps=0.3).replace("p", "unseen"))
    assert shares.sum(axis=1).to_numpy() == approx(1)
    if options.get("algorithm") != "multivariate":  # where a pair of seen values may have no branch
        assert list(rulegen.learn(table, target="y", method="paths", **options).predict(fresh)) == list(
            model.predict(fresh)
        )
    assert json.loads(json.dumps(model.to_dict(steps=True), allow_nan=False))["n_leaves"] == model.n_leaves
    assert sum(branch.n_leaves for branch in tree.outline) == model.n_leaves
    assert model.text(steps=True).count("→") == model.to_frame().leaf.sum() == len(tree.paths())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("prune", ["none", "pep", "mep", "ebp"])
def test_a_weight_is_as_good_as_copies(algorithm, prune):
    table = random_table(5, 80, gaps=0.1).drop(columns=["a", "c"] if algorithm == "multivariate" else [])
    copies = np.arange(80) % 3 + 1
    weighted = grown(dataset(table, copies.astype(float)), algorithm=algorithm, prune=prune)
    assert shape(weighted) == shape(
        grown(dataset(table.loc[table.index.repeat(copies)]), algorithm=algorithm, prune=prune)
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e30, 0), (1, 1e9)])
def test_the_unit_of_a_regression_target_does_not_matter(scale, shift):
    table = random_table(6, 200, n_classes=0).eval("y = y * 10 // 1")
    plain, moved = (grow_tree(rows, task="regression") for rows in (table, table.assign(y=table.y * scale + shift)))
    assert list(plain.to_frame().condition) == list(moved.to_frame().condition)
    assert plain.n_leaves > 2


@pytest.mark.parametrize("numeric", ["midpoints", "equal-width"])
@pytest.mark.parametrize(
    "values", [(2e-6, 3e-6), (1e308, 1.7e308), (-1.7e308, 1.7e308), (0.1 + 0.2, 0.3 + 1e-15), (1.0, 1 + 2**-52)]
)
def test_the_printed_threshold_separates_close_or_huge_values(values, numeric):
    table = pd.DataFrame({"x": values * 2, "y": ["a", "b"] * 2})
    tree = grow_tree(table, algorithm="id3", numeric=numeric)
    assert values[0] <= float(tree.to_frame().condition[1].split()[-1]) < values[1]
    assert list(tree.predict(table)) == list(table.y)


def test_cart_finds_the_signal_in_missingness():
    income = np.where(np.arange(60) % 3, np.arange(60) % 7, np.nan)
    table = pd.DataFrame({"income": income, "y": np.where(np.isnan(income), "yes", "no")})
    assert shape(grow_tree(table, algorithm="cart").fitted.tree) == {
        "incomeisnotmissing": "no(40)",
        "incomeismissing": "yes(20)",
    }


def test_many_gaps_do_not_multiply_the_leaves():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 12))).add_prefix("x").mask(rng.random((500, 12)) < 0.5)
    assert grow_tree(table.assign(y=rng.choice(["a", "b"], 500)), prune="none").n_leaves <= 500


def test_dates_and_booleans():
    days = [datetime.date(2024, 1, day) for day in (1, 2, 5, 9)] * 2
    table = pd.DataFrame({"day": days, "vip": [True] * 4 + [False] * 4, "y": [2, 2, 5, 5, 2, 2, 2, 2]})
    tree = grow_tree(table, algorithm="cart", prune="none")
    assert list(tree.to_frame().condition[1:]) == ["day <= 2024-01-03", "day > 2024-01-03", "vip = true", "vip = false"]
    assert tree.predict(table).tolist() == list(table.y)


@pytest.mark.parametrize("labels", [[True, False], ["1.0", "1"], [7, -2]])
def test_classes_keep_their_identity(labels):
    table = pd.DataFrame({"x": ["a", "b"] * 3, "y": labels * 3})
    answers = grow_tree(table, algorithm="id3").predict(table[:2]).tolist()
    assert [(answer, type(answer)) for answer in answers] == [(label, type(label)) for label in labels]


def test_the_answer_does_not_depend_on_the_batch_or_the_column_order():
    table = random_table(7, 300, gaps=0.1)
    tree = grow_tree(table)
    together = tree.predict_proba(table)
    assert tree.predict_proba(table.iloc[::-1, ::-1].astype({"b": "category"})).sort_index().equals(together)
    assert all(tree.predict_proba(table.loc[[row]]).equals(together.loc[[row]]) for row in range(10))
    assert len(tree.predict(table[:0])) == 0


def test_results_do_not_depend_on_the_threads(monkeypatch):
    table, texts = random_table(8, 400, gaps=0.1), set()
    for threads in "14":
        monkeypatch.setenv("RULEGEN_THREADS", threads)
        texts.add(grow_tree(table, algorithm="cart", on_missing="impute").text(steps=True))
    assert len(texts) == 1


@pytest.mark.parametrize("options", [options for options in VARIANTS if "pruning_share" not in options], ids=str)
def test_degenerate_tables(options):
    one_class, constant = pd.DataFrame({"x": [1.5, 2.5, 1.5], "y": "a"}), pd.DataFrame({"x": 1.5, "y": [*"aaabaa"]})
    for table in (one_class, constant, constant[["y"]]):
        tree = grow_tree(table, scores=True, **options)
        assert (tree.n_leaves, list(tree.predict(table))) == (1, ["a"] * len(table))
        assert "a" in tree.text(steps=True)
        assert "a" in tree.svg()


@pytest.mark.parametrize("prune", ["none", "ccp", "pep", "mep", "ebp"])
def test_a_tree_deeper_than_the_recursion_limit(prune):
    table = pd.DataFrame({"x": np.arange(1200) + 0.5, "y": ["a", "b"] * 600})
    model = grow_tree(table, algorithm="cart", prune=prune, **({"alpha": 0} if prune == "ccp" else {}))
    assert model.fitted.unpruned.depth == 1199
    assert len(model.fitted.tree.paths()) == str(model).count("→") == model.svg().count("→") == model.n_leaves


def test_counts_and_labels():
    assert tb.entropy(counts=[9, 5]) == tb.entropy([0] * 9 + [1] * 5) == approx(0.940286, abs=1e-6)
    assert tb.gini(counts={"yes": 1, "no": 3}) == 0.375
    assert (tb.gini(counts=[0.5, 0.5]), tb.entropy(labels=[9, 5]), tb.entropy([0, 1])) == (0.5, 1, 1)


def test_empty_leaves_are_counted_but_take_one_line_and_no_node():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: [f"v{value}" for value in rng.integers(200, size=3000)] for name in "pq"})
    table["y"] = rng.choice(["a", "b"], 3000)
    model = grow_tree(table, algorithm="id3")
    assert model.n_leaves == 199 * 200 + 1  # one value of the first column has a single class
    assert model.fitted.tree.n_nodes < 3200
    assert str(model).count("[no rows in ") == model.svg().count("no rows in ") == 199
    rules, fresh = rulegen.learn(table, method="paths", algorithm="id3"), table.assign(q=table.q[::-1].to_numpy())
    assert rules.n_rules < 3200
    assert list(rules.predict(fresh)) == list(model.predict(fresh))


def test_a_graft_keeps_the_pair_of_values_that_leads_to_its_node():
    rng = np.random.default_rng(57)
    table = pd.DataFrame(rng.choice(list("ab"), (300, 7), p=[0.85, 0.15]), columns=list("pqrstuv"))
    table["y"] = np.where(((table.iloc[:, :4] == "a").sum(axis=1) + (rng.random(300) < 0.2)) % 2, "x", "z")
    model = grow_tree(table, algorithm="multivariate", prune="ebp")
    tree = model.fitted.tree
    assert "graft" in list(model.steps()[0].verdict)
    assert (model.predict(table) != table.y).sum() == tree.errors[tree.is_leaf].sum()


def test_a_subset_of_very_many_values_is_stated_as_it_runs():
    values = np.arange(4000) % 400
    table = pd.DataFrame({"c": [f"v{value}" for value in values], "y": np.where(values % 3, "a", "b")})
    options = {"subsets": True, "prune": "none"}
    assert list(rulegen.learn(table, target="y", method="paths", **options).predict(table)) == list(
        grow_tree(table, **options).predict(table)
    )


def test_a_pruning_set_may_have_other_values_and_classes():
    held_out = frame("weather").iloc[::-1].replace({"overcast": "foggy"})
    held_out.loc[0, "play"] = "maybe"
    [steps] = grow_tree(frame("weather"), algorithm="id3", prune="rep", pruning=held_out).steps()
    assert list(steps.iloc[-1][["as a leaf", "as a subtree"]]) == [5, 1]


def test_hostile_names_stay_text_in_the_picture():
    table = pd.DataFrame({"<script>&": ["</text>\x00\x1b", "a\nb"] * 2, 'y"<': ["<b>", "&amp;"] * 2})
    picture = ElementTree.fromstring(grow_tree(table, algorithm="id3").svg())
    assert {element.tag.partition("}")[2] for element in picture.iter()} == {"svg", "title", "rect", "text", "path"}
    assert '"&amp;"' in picture.itertext()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("steps", {"prune": "pep"}, "needs classes"),
        ("steps", {"algorithm": "id3"}, "--algorithm cart"),
        ("steps", {"criterion": "gini"}, "needs classes"),
        ("steps", {"ccp_score": "gini"}, "needs classes"),
        ("weather", {"alpha": 0.1}, "use `--prune ccp`"),
        ("weather", {"prune": "ccp", "alpha": 0.1, "prune_folds": 3}, "exclude each other"),
        ("weather", {"pruning": frame("weather")}, "of no use"),
        ("weather", {"prune": "rep", "pruning_share": 1}, "both sides"),
        ("weather", {"algorithm": "id3", "subsets": True}, "binary tests"),
        ("weather", {"algorithm": "id3", "gain_filter": True}, "gain ratio"),
        ("weather", {"algorithm": "multivariate", "breakpoints": 3}, "multivariate"),
        ("weather", {"algorithm": "multivariate", "on_missing": "fill"}, "multivariate"),
        ("weather", {"max_bins": 4, "breakpoints": 3}, "only one"),
        ("weather", {"max_dept": 2}, "did you mean `max_depth`"),
    ],
)
def test_an_option_that_cannot_apply(name, options, message):
    with pytest.raises(RulegenError, match=message):
        grow_tree(frame(name), **options)


def test_tables_that_a_method_cannot_take(monkeypatch):
    with pytest.raises(RulegenError, match="leaves none"):
        grow_tree(pd.DataFrame({"a": [1.5, None], "b": [None, 2.5], "y": ["p", "q"]}), on_missing="drop")
    with pytest.raises(RulegenError, match="change its unit"):
        grow_tree(frame("steps").eval("y = y * 1e200"), task="regression")
    monkeypatch.setattr(gaps, "MOST_COMPARISONS", 1000)
    with pytest.raises(RulegenError, match="--on-missing fractional"):
        grow_tree(frame("watermelon2a"), on_missing="fill")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tb.gain([1, 2], ["a", "b"], "1.5"), "threshold must be a number"),
        (lambda: tb.gain(np.ones((2, 1)), ["a", "b"]), "one column"),
        (lambda: tb.dependency("colour", ["a", "b"]), "some columns"),
        (lambda: tb.compare({"x": [1, 2], "y": ["a", "b"]}, algorithm="id3").best("eror"), "did you mean `error`"),
        (lambda: tb.entropy([]), "no rows"),
        (lambda: tb.entropy([9, 5]), "`counts=`"),
        (lambda: tb.gini([0.5, 0.5]), "`counts=`"),
        (lambda: tb.entropy({"yes": 9, "no": 5}), "`counts=`"),
        (lambda: tb.entropy(["a"], counts=[1]), "either"),
        (lambda: tb.entropy(["a", None]), "row 2 has no class"),
        (lambda: tb.gain([1, 2], [*"aba"]), "2 values for 3 labels"),
        (lambda: tb.gain("outlook", "play"), "cells of one column"),
        (lambda: tb.gain(["x", 2], [*"ab"], 1.5), "'x' is not one"),
        (lambda: tb.gini([*"ab"], weights=[1, -1]), "none negative"),
    ],
)
def test_bad_input_to_a_criterion(call, message):
    with pytest.raises(RulegenError, match=message):
        call()
