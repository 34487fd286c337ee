import numpy as np
import pytest

import rulegen
from rulegen.engine.counts import recount
from rulegen.engine.run import decide
from rulegen.induction.classic.learner import classic_rules
from rulegen.induction.classic.paths import path_rules
from rulegen.induction.merging import merge_paths
from rulegen.language import expressions as ex
from rulegen.language.printer import expr_text
from rulegen.language.program import Program
from rulegen.tables.training import training_data
from rulegen.trees.fit import fit_tree
from rulegen.trees.options import TreeOptions
from tests.classic.naive import random_table

TREES = [
    {"algorithm": "id3"},
    {"algorithm": "c45"},
    {"algorithm": "cart", "prune": "none"},
    {"algorithm": "cart", "prune": "rep", "subsets": True},
    {"algorithm": "multivariate"},
]


@pytest.mark.parametrize(("options", "regression"), [*((options, False) for options in TREES), (TREES[2], True)])
def test_the_reloaded_rules_give_the_answer_of_the_tree(options, regression):
    frame = random_table(0, 600, regression=regression)
    dataset = training_data(frame, "y")
    training = dataset.take(slice(300))
    tree = fit_tree(training, TreeOptions(**options))
    learned = path_rules(training, tree)
    assert (learned.decide(dataset.table) == decide(Program(learned.rules), dataset.table)).all()
    model = rulegen.parse(str(rulegen.Model(learned.rules)))
    expected = tree.predict(dataset.table)
    expected = expected if regression else np.array(dataset.target.levels)[expected]
    # A binary tree names the side of each gap that it saw.
    rows = frame.notna().all(axis=1) | ((frame.index < 300) & (options.get("prune") == "none"))
    assert (model.predict(frame) == expected)[rows].all()
    assert model.n_rules >= len(tree.paths())
    assert recount(model.rules, training) == model.rules
    for rule in model.rules.rules[: len(tree.paths())]:
        columns = [model.rules.needs([part]).pop() for part in ex.conjuncts(rule.condition)]
        assert len(set(columns)) == len(columns)


@pytest.mark.parametrize(
    ("path", "merged"),
    [
        ('x <= 5 and c = "a" and x > 1 and x <= 3', '1 < x <= 3 and c = "a"'),
        ("x > 1 and 0 < x <= 4 and x > 2", "2 < x <= 4"),
        ('c != "a" and c not in {"b", "a"}', 'c not in {"a", "b"}'),
        ('c != "a" and c = "b"', 'c = "b"'),
        ('c in {"a", "b", "d"} and c != "d" and c in {"b", "d"}', 'c = "b"'),
        ("(x <= 5 or x is missing) and (x > 1 or x is missing)", "1 < x <= 5 or x is missing"),
        ("(x <= 5 or x is missing) and x > 1", "1 < x <= 5"),
        ("(x <= 5 or x is missing) and x is missing", "x is missing"),
        ("(x <= 5 or x is missing) and x is not missing", "x <= 5"),
        ('(c = "a" or c is missing) and (c != "a" or c is missing)', "c is missing"),
    ],
)
def test_merging(path, merged):
    head = "format 1 input x: number input c: category target y: number"
    [rule] = rulegen.parse(f"{head} rule r: if {path} then 1 default 0").rules.rules
    assert expr_text(merge_paths([ex.conjuncts(rule.condition)])[0]) == merged


def test_a_value_that_only_held_out_rows_have_gets_the_answer_of_its_node():
    table = {"p": list("aaaaaaaabbbbb"), "q": list("uuuuuvvvuuuvw"), "y": list("xxxxxxxxzzzxz")}
    dataset = training_data(table, "y")
    tree = fit_tree(dataset.take(slice(12)), TreeOptions(algorithm="id3"))
    model = rulegen.Model(path_rules(dataset, tree).rules)
    assert (tree.n_leaves, model.n_rules, model.predict(table).tolist()) == (3, 4, table["y"])


def test_a_single_leaf_is_the_default():
    rules = classic_rules(training_data({"x": [1, 1], "y": [0.5, 1.5]}, "y"), "paths", TreeOptions()).rules
    assert (rules.rules, rules.default.outcome) == ((), 1)


def test_paths_have_no_level():
    with pytest.raises(rulegen.RulegenError, match="`--level` does not apply"):
        classic_rules(training_data(random_table(0), "y"), "paths", TreeOptions(), level=0.1)
