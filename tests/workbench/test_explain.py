import datetime
import json

import pandas as pd
import pytest

import rulegen
from tests.workbench.churn import CHURN, TABLE

MODEL = rulegen.parse(CHURN)


def one_rule(condition, lets=""):
    inputs = "input x: number input y: number input day: date input c: category"
    return rulegen.parse(f"format 1 {inputs} target t: number {lets} rule r: if {condition} then 1 default 0")


@pytest.fixture
def rules_file(tmp_path):
    (tmp_path / "m.rules").write_text(CHURN)
    return "m.rules"


def test_typed_values(cli, rules_file):
    values = ["tenure=30", "Contract=one year", "monthly_charges=80.5", "support_calls=5", "satisfaction=2", "vip=no"]
    assert cli("explain", rules_file, *(f"--set={value}" for value in values)) == (
        0,
        """churn is "yes", by rule r2.

Rule r2 applies:
  support_calls >= 4  support_calls is 5
  satisfaction <= 2   satisfaction is 2

No earlier rule applies:
  key_accounts  needs vip or lifetime_value >= 5000  but vip is false and lifetime_value is 2415
  r1            needs contract = "Month-to-month"    but contract is "One year"

Derived values:
  lifetime_value = tenure * monthly_charges  is 2415, as tenure is 30 and monthly_charges is 80.5

The smallest change that gives another answer:
  support_calls from 5 to 3 gives "no", by the default
""",
        "",
    )


def test_rows_count_from_one_and_can_be_changed(cli, rules_file):
    table = pd.read_csv(TABLE)
    for number in (1, 4000):
        result = json.loads(cli("explain", rules_file, TABLE, "--row", number, "--json").out)
        assert result == MODEL.explain(table.iloc[number - 1]).to_dict() == MODEL.explain(table, number).to_dict()
        assert result["values"]["monthly_charges"] == table["monthly_charges"][number - 1]
    assert "by rule key_accounts" in cli("explain", rules_file, TABLE, "--row", 1, "--set", "vip=yes").out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no row to explain"),
        ([TABLE], "choose one with `--row N`"),
        ([TABLE, "--row", 0], "rows count from 1"),
        ([TABLE, "--row", 4001], "the table has 4,000 rows"),
        ([TABLE, "--row", 10**30], "the table has 4,000 rows"),
        (["--set", "tenur=3"], "did you mean `tenure`?"),
        (["--set", "tenure"], "NAME=VALUE"),
        (["--set", "tenure=soon"], "`tenure` takes a number"),
        (["--set", "tenure=1", "--set", "tenure=2"], "given twice"),
        (["--set", "lifetime_value=1"], "derived by a `let`"),
    ],
)
def test_bad_input(cli, rules_file, words, message):
    run = cli("explain", rules_file, *words)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_absent_and_unlisted_values_are_noted(cli, rules_file):
    notes = cli("explain", rules_file, "--set", "contract=One yaer").err
    assert "did you mean `One year`?" in notes
    assert "taken as missing: `tenure`" in notes


@pytest.mark.parametrize(
    ("condition", "row", "changes"),
    [
        ("x > 30", {"x": 12}, {"x": 31}),
        ("x > 0.35", {"x": 0.2}, {"x": 0.36}),
        ("x >= 0.35", {"x": 0.2}, {"x": 0.35}),
        ("1 < x < 2", {"x": 5}, {"x": 1.9}),
        ("x > 100 or y > 100", {"x": 10, "y": 90}, {"y": 101}),
        ("(x > 10 and y > 10) or x > 500", {"x": 10, "y": 10}, {"x": 501}),
        ("x > 5 or y is missing", {"x": 1, "y": 1}, {"x": 6}),
        ("y is missing", {"y": 1}, {"y": None}),
        ("x / y > 0.4", {"x": 300, "y": 1000}, {"y": 749}),
        ("x / y > 0.4", {"x": 300, "y": 0}, {"y": 1}),
        ("x * 2 = 7", {"x": 1}, {"x": 3.5}),
        ("day > 2024-02-28", {"day": "2024-01-01"}, {"day": datetime.date(2024, 2, 29)}),
        ("day - 2024-01-01 > 30", {"day": "2024-01-01"}, {"day": datetime.date(2024, 2, 1)}),
        ('c = "a"', {"c": "b"}, {"c": "a"}),
    ],
)
def test_the_smallest_change(condition, row, changes):
    explanation = one_rule(condition).explain(row)
    assert {name: new for name, (_, new) in explanation.counterfactual.changes.items()} == changes
    assert json.dumps(explanation.to_dict(), allow_nan=False)


def test_a_constant_model_has_no_other_answer():
    explanation = rulegen.parse("format 1 input x: number target t: number default 3").explain({"x": 1})
    assert str(explanation) == "t is 3, by the default.\n\nNo change of the inputs gives another answer."


def test_a_derived_value_is_not_rounded_onto_a_threshold():
    model = one_rule("total <= 0.3", "let total = x + y")
    assert "total is 0.30000000000000004" in str(model.explain({"x": 0.1, "y": 0.2}))
    assert "total is 0.8\n" in str(model.explain({"x": 0.1, "y": 0.7}))


def test_a_missing_value_is_unknown_not_false():
    frame = one_rule("x > 1 and y > 1").explain({"x": None, "y": 0}).to_frame()
    assert frame["result"].tolist() == ["unknown", "false"]


def test_the_probability_needs_current_counts():
    counted = MODEL.recount(TABLE)
    explanation = counted.explain(TABLE, 7)
    assert explanation.probability == counted.predict_proba(TABLE)[explanation.prediction][6]
    assert rulegen.parse(str(counted).replace("<= 12", "<= 11")).explain(TABLE, 7).probability is None
