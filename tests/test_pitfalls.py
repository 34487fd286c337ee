"""Ways in which tools like this one go wrong between their stages, so each test runs from a table to an answer."""

import csv
import html
import io
import itertools
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rulegen
from tests.embedding.helpers import module_of, one_test

METHODS = ["select", "postprune", "paths"]
TARGETS = ["python", "sqlite", "duckdb"]  # those that need no server


def reloaded(model):
    return rulegen.parse(str(model))


@pytest.mark.parametrize("threshold", [838.203913, 0.1 + 0.2, 1e-6, 2.0**53, 1.7e308, 123456.78901234567])
def test_the_printed_threshold_runs_in_the_engine_and_in_python(threshold):
    model = reloaded(one_test("number", f"x <= {threshold!r}"))
    cells = [math.nextafter(threshold, 0), threshold, math.nextafter(threshold, math.inf)]
    predict = module_of(model)["predict"]
    assert model.predict({"x": cells}).tolist() == [predict({"x": cell}) for cell in cells] == [1, 1, 0]


@pytest.mark.parametrize("labels", [[2, 5], [True, False], ["1.0", "1"]])
def test_classes_keep_their_value_and_type_after_reloading_and_in_python(labels):
    model = reloaded(rulegen.learn({"x": [0.5, 1.5] * 10, "y": labels * 10}))
    predict = module_of(model)["predict"]
    for answers in model.predict({"x": [0.5, 1.5]}).tolist(), [predict({"x": x}) for x in (0.5, 1.5)]:
        assert list(map(repr, answers)) == list(map(repr, labels))


@pytest.mark.parametrize("name", ["if", "a b", 'x"y', "[k]", "纹理"])
def test_awkward_names_and_values_stay_text_from_the_table_to_every_output(cli, name):
    values = ["O'Brien", "a,b", "50%", "two\nlines"] * 10
    classes = [f"<{value}>" for value in values]
    pd.DataFrame({name: values, "y": classes}).to_csv("t.csv", index=False)
    assert cli("learn", "t.csv", "-o", "a.rules").code == 0
    assert cli("fmt", "--check", "a.rules").code == 0
    predictions = csv.DictReader(io.StringIO(cli("predict", "a.rules", "t.csv", "--carry", name).out))
    assert [(row[name], row["prediction"]) for row in predictions] == list(zip(values, classes, strict=True))
    assert [cli("verify", "a.rules", "t.csv", "--to", target).code for target in TARGETS] == [0] * len(TARGETS)
    page = cli("report", "a.rules", "t.csv").out
    assert "<a,b>" not in page and "<a,b>" in html.unescape(page)


def test_a_limit_on_conditions_holds_on_a_table_that_needs_more():
    table = pd.DataFrame([*itertools.product([False, True], repeat=4)] * 20, columns=list("abcd"))
    table["y"] = table.all(axis=1)
    for limit in (None, 2):
        rules = reloaded(rulegen.learn(table, max_conditions=limit)).rules
        longest = max(rules.count_tests(rule.condition) for rule in rules.rules)
        assert longest <= limit if limit else longest == 4


def test_ties_do_not_depend_on_the_hash_seed(tmp_path):
    rng = np.random.default_rng(0)
    shop, x = rng.choice(list("abcdefgh"), 300), rng.integers(4, size=300)
    y = np.where(np.isin(shop, list("ace")), "p", np.where(x > 1, "q", "r"))
    pd.DataFrame({"shop": shop, "twin": shop, "x": x, "copy": x, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    script = f"""import rulegen
for method in {METHODS}:
    model = rulegen.learn("t.csv", method=method)
    print(model, *map(model.emit, {TARGETS}), model.check("t.csv"), model.explain("t.csv", 1), model.report("t.csv"))"""

    def output(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed, "PYTHONUTF8": "1"}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)

    assert output("1") == output("2")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "table", [{"x": [1, 2, 3], "y": ["a"] * 3}, {"x": [1], "y": ["a"]}, {"x": [7] * 5, "y": list("aaabb")}]
)
def test_a_degenerate_table_gives_a_constant_classifier_in_every_target(table, target):
    model = reloaded(rulegen.learn(table))
    assert set(model.predict(table)) == {"a"}
    assert model.verify(table, target, probabilities=True).ok


@pytest.mark.parametrize("target", TARGETS)
def test_a_file_whose_rules_were_all_deleted_is_a_constant_classifier(penguins, target):
    parts = str(rulegen.learn(penguins, "species")).split("\n\n")
    model = rulegen.parse("\n\n".join(part for part in parts if not part.startswith("rule ")))
    assert set(model.predict(penguins)) == {model.rules.default.outcome}
    assert model.verify(penguins, target).ok


@pytest.mark.parametrize(("counts", "likelier"), [('"a": 5, "b": 5', False), ('"a": 9, "b": 1', True)])
def test_the_label_is_the_rules_even_in_a_tie_or_against_the_odds(cli, counts, likelier):
    head = 'format 1 input x: number target y: category {"a", "b"} cost "b" as "a": 20'
    Path("a.rules").write_text(f'{head} rule r: if x > 0 then "b" [{counts}] default "a" ["a": 5, "b": 5]')
    (row,) = csv.DictReader(io.StringIO(cli("predict", "a.rules", "-", "--probabilities", stdin="x\n1\n").out))
    assert (row["prediction"], float(row["p_a"]) > float(row["p_b"])) == ("b", likelier)
    model = rulegen.load("a.rules")
    assert (model.explain({"x": 1}).prediction, model.explain({"x": 1}).probability) == ("b", float(row["p_b"]))
    assert all(model.verify({"x": [1]}, target, probabilities=True).ok for target in TARGETS)
