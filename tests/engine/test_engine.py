import math
import random

import numpy as np
import pandas as pd
import pytest

import rulegen
from rulegen.engine import run
from tests.strategies import awkward_rows, random_rules, reference


@pytest.mark.parametrize("seed", range(4))
def test_the_engine_agrees_with_the_reference(seed):
    rng = random.Random(seed)
    for _ in range(50):
        rules = random_rules(rng)
        rows = awkward_rows(rng, rules, 60)
        expected = [rules.deciders[reference(rules, row)].name for row in rows]
        assert rulegen.Model(rules).decide(rows)["rule"].tolist() == expected


def test_the_answer_does_not_depend_on_blocks_or_on_the_number_of_rules(monkeypatch):
    monkeypatch.setattr(run, "_BLOCK_ROWS", 37)
    listed = " ".join(f"rule r{i}: if x <= {i} then {i}" for i in range(300))
    model = rulegen.parse(f"format 1 input x: number target y: number {listed} default -1")
    assert model.predict({"x": np.arange(302)}).tolist() == [*range(300), -1, -1]


def test_a_long_set_is_looked_up():
    listed = ", ".join(f'"v{i}"' for i in range(0, 100, 2))
    model = rulegen.parse(
        f"format 1 input c: category target y: number rule a: if c not in {{{listed}}} then 1 default 0"
    )
    assert model.predict({"c": ["V2", "v3", None, "other"]}).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "condition", ["x != 5", 'c not in {"a"}', "not x > 5", "x / 0 != 1", "not (x * 1e308 * 10 = 0)"]
)
def test_no_test_fires_on_a_missing_value(condition):
    model = rulegen.parse(
        f"format 1 input x: number input c: category target y: number rule a: if {condition} then 1 default 0"
    )
    assert not model.predict({"x": [None, math.nan, math.inf], "c": [None, "", " "]}).any()


def test_results_keep_the_frames_index_and_the_classes_type():
    model = rulegen.parse(
        "format 1 input x: number target y: category {2, 5} rule a: if x > 0 then 5 [5: 3] default 2 [2: 1]"
    )
    frame = pd.DataFrame({"x": [1, -1]}, index=["p", "q"])
    assert model.predict(frame).dtype.kind == "i"
    assert model.decide(frame).to_dict("index") == {
        "p": {"prediction": 5, "rule": "a"},
        "q": {"prediction": 2, "rule": "default"},
    }
    assert model.predict_proba(frame).loc["p", 5] == pytest.approx(4.5 / 5)
    assert len(model.predict(frame[:0])) == 0
