import random

import pytest

import rulegen
from rulegen.language.printer import to_text
from tests.embedding.differential import compare, compare_rows
from tests.embedding.helpers import module_of
from tests.strategies import awkward_rows, random_rules, reference


def test_random_rule_files_agree_with_the_engine(target):
    for seed in range(4 if target["to"] == "spark" else 30):
        result = compare(target["to"], target["url"], seed, n_rows=100)
        assert result.ok, f"seed {seed}: {result}"
        assert result.n_generated > 0


@pytest.mark.parametrize("form", ["view", "expression", "dbt"])
def test_every_form_agrees_with_the_engine(database, form):
    for seed in range(100, 101 if database.dialect.name == "spark" else 105):
        result = compare(database.dialect.name, database.connection, seed, n_rows=60, form=form)
        assert result.ok, f"seed {seed}: {result}"


def test_python_agrees_with_the_reference_evaluator():
    for seed in range(200, 260):
        rules = random_rules(rng := random.Random(seed))
        decide = module_of(rulegen.parse(to_text(rules)))["decide"]
        for row in awkward_rows(rng, rules, 60):
            expected = rules.deciders[reference(rules, row)]
            assert decide(row) == (expected.outcome, expected.name), f"seed {seed}"
            assert type(decide(row)[0]) is type(expected.outcome)


def test_two_thousand_rules_run(target):
    tests = (f'rule r{i}: if {i} <= x < {i}.5 and c != "v{i % 7}" then "k{i % 26}"' for i in range(2000))
    model = rulegen.parse(
        f'format 1 input x: number input c: category target y: category {" ".join(tests)} default "z"'
    )
    rows = [{"x": i + 0.25, "c": "V3"} for i in range(0, 2100, 37)]
    result = compare_rows(model.program, target["to"], target["url"], rows)
    assert result.ok, str(result)
    assert "r1961" not in result.unreached


def test_a_long_chain_of_lets_runs(target):
    lets = " ".join(f"let v{i + 1} = v{i} + 1" for i in range(30))
    model = rulegen.parse(f"format 1 input v0: number target y: category {lets} rule r: if v30 > 35 then 1 default 0")
    result = compare_rows(model.program, target["to"], target["url"], [{"v0": 5.0}, {"v0": 6.0}, {"v0": None}])
    assert result.ok, str(result)
    assert not result.unreached
