import json
import subprocess
import sys

import pandas as pd
import pytest

import rulegen
from tests.workbench.churn import CHURN, HEAD, TABLE, pigeonholes

INPUTS = """format 1
input x: number missing {-999}
input y: number
input day: date
input c: category {"red", "blue"} missing {"?"}
input flag: boolean
target t: category
let double = x * 2
"""


def check(*conditions):
    """Each rule concludes a class of its own, so none is redundant for its outcome."""
    rules = "".join(f"rule r{i}: if {condition} then {i}\n" for i, condition in enumerate(conditions, 1))
    return rulegen.parse(f"{INPUTS}{rules}default 0").check()


def found(result):
    return [(finding.kind, finding.rule) for finding in result.findings]


@pytest.mark.parametrize(
    "condition",
    [
        "x > 5 and x < 2",
        "x is missing and x != 5",
        "x is missing and not x > 5",
        "x = -999",
        "1 < y < 1.0000000000000002",
        "y > 1.7976931348623157e308",
        "2024-01-01 < day < 2024-01-02",
        'c = "red" and c = " BLUE"',
        "double > 5 and x * 2 < 5",
        "double > 5 and x is missing",
        "x < y and y < x",
        "y > 1 / 0",
        "false",
    ],
)
def test_a_rule_that_no_row_meets(condition):
    assert found(check(condition)) == [("never-fires", "r1")]


@pytest.mark.parametrize(
    "conditions",
    [
        ["1 < y < 2"],
        ["1 < y < 1.0000000000000004"],
        ["x > 5", "x <= 5", "flag"],  # x may be missing
        ["x > 5", "x <= 5 and flag"],  # so the bound still keeps rows out
        ['c = "red"', 'c = "blue"', "c is not missing"],  # c may be unlisted
        ["flag", "not flag", "y > 0"],
        ["x / y > 0.4 and y > 10", "double = 7", "x < y and y < 3"],
    ],
)
def test_sound_rules_are_clean(conditions):
    result = check(*conditions)
    assert (result.ok, result.undecided) == (True, ())


def test_a_contradiction_names_only_the_conditions_at_fault():
    (finding,) = check("x > 5 and flag and x < 2").findings
    assert finding.message == "rule r1 can never fire: no row meets both `x > 5` and `x < 2`"


def test_shadowing_names_the_rules_at_fault():
    assert "rule r2 takes all its rows" in check("flag", "x > 1", "x > 2").findings[0].message
    assert "rules r1 and r3 together take" in check("x <= 5", "flag", "x > 5", "1 < x < 9").findings[0].message


@pytest.mark.parametrize(
    ("conditions", "part"),
    [
        (["x > 5 and x > 3"], "x > 3"),
        (["x > 5 and x > 5"], "x > 5"),
        (["1 < x < 9 and x > 3"], "1 < x"),
        (["flag and (x > 5 or x > 7)"], "x > 7"),
        (["x > 5 or x is missing", "x <= 5 and flag"], "x <= 5"),
    ],
)
def test_a_redundant_condition_is_underlined(conditions, part):
    (finding,) = check(*conditions).findings
    place = finding.place
    assert (finding.kind, place.text[place.column - 1 :][: place.width]) == ("redundant-condition", part)


def test_of_two_equal_rules_only_one_is_reported():
    twice = 'rule a: if vip then "yes" rule b: if vip then "yes" rule c: if tenure > 3 then "no" default "no"'
    assert found(rulegen.parse(HEAD + twice).check()) == [("shadowed", "b"), ("redundant-rule", "c")]


def test_a_default_that_no_row_reaches_still_takes_over_from_a_deleted_rule():
    rules = 'rule a: if vip then "yes" rule b: if not vip or vip is missing then "no" rule c: if vip then "yes"'
    assert found(rulegen.parse(f'{HEAD}{rules} default "no"').check()) == [("redundant-rule", "b"), ("shadowed", "c")]


def test_arithmetic_is_admitted_to_and_is_no_finding():
    result = check("x > 10 and double < 5")
    assert result.ok
    assert "whether rule r1 can fire: that depends on the arithmetic in `double`" in result.undecided[0].message


def test_misspelt_values_get_one_message_each():
    result = rulegen.parse(HEAD + 'rule r: if contract = "One yaer" then "yse" default "no"').check(TABLE)
    assert [(f.kind, f.help) for f in result.findings] == [
        ("unknown-category", 'did you mean "One year"?'),
        ("unknown-class", 'did you mean "yes"?'),
    ]
    assert "help: write `c is missing`" in str(check('c = "?"'))


def test_without_a_list_of_values_the_table_shows_a_misspelling():
    model = rulegen.parse(CHURN.replace(' {"Month-to-month", "One year", "Two year"}', "").replace("-to-", " to "))
    assert model.check().ok
    assert 'did you mean "Month-to-month"?' in str(model.check(TABLE))


def test_another_code_is_not_a_misspelling():
    model = rulegen.parse('format 1 input zip: category target t: number rule r: if zip = "10014" then 1 default 0')
    assert found(model.check({"zip": ["10012", "10013"]})) == [("no-rows", "r")]


@pytest.mark.parametrize("test", ["x < {0}", 'c = "v{0}" and x > 5'])
def test_thousands_of_rules_are_all_decided(test):
    rules = " ".join(f"rule r{i}: if {test.format(i)} then {i + 1}" for i in range(2000))
    late = f"rule late: if {test.format(1234)} then 0"
    model = rulegen.parse(f"format 1 input x: number input c: category target t: number {rules} {late} default 0")
    result = model.check()
    assert (found(result), result.undecided) == ([("shadowed", "late")], ())


def test_a_long_lookup_table_is_decided_down_to_its_last_condition():
    rules = " ".join(f'rule r{i}: if c = "v{i}" and x > {i % 97} then {i + 1}' for i in range(6000))
    late = 'rule late: if c = "w" and x > 2 and x > 1 then 1'
    model = rulegen.parse(f"format 1 input x: number input c: category target t: number {rules} {late} default 0")
    result = model.check()
    assert (found(result), result.undecided) == ([("redundant-condition", "late")], ())


def test_a_class_that_only_a_dead_rule_concludes_is_never_concluded():
    result = rulegen.parse(HEAD + 'rule r: if vip and not vip then "yes" default "no"').check()
    assert found(result) == [("class-never-concluded", None), ("never-fires", "r")]


def test_counts_do_not_outlive_an_edit():
    counted = rulegen.parse(CHURN).recount(TABLE)
    assert counted.check().ok
    assert found(rulegen.parse(str(counted).replace("<= 12", "<= 11")).check()) == [("outdated-counts", None)]


def test_harm_is_what_deleting_the_rule_would_gain():
    model, without = rulegen.parse(CHURN), rulegen.parse(HEAD + CHURN[CHURN.index("rule r1") :])
    (finding,) = model.check(TABLE).findings
    wrong, spared = map(int, (word for word in finding.message.split(" get ")[1].split() if word.isdigit()))
    assert (finding.kind, finding.rule) == ("harmful", "key_accounts")
    assert wrong - spared == round(4000 * (without.evaluate(TABLE).accuracy - model.evaluate(TABLE).accuracy))


def test_harm_follows_costs_weights_and_squared_error():
    text = 'format 1 input x: number target t: category {"a", "b"} rule r: if x > 0 then "b" default "a"'
    table = {"x": [1, 1, 1, 0], "t": ["a", "a", "b", "a"], "w": [1, 1, 3, 1]}
    assert found(rulegen.parse(text).check(table)) == [("harmful", "r")]
    assert rulegen.parse(text).check(table, weights="w").ok
    assert rulegen.parse(text + ' cost "b" as "a": 5').check(table).ok
    numbers = rulegen.parse("format 1 input x: number target t: number rule r: if x > 0 then 9 default 2")
    assert found(numbers.check({"x": [1, 0], "t": [3, 2]})) == [("harmful", "r")]


def test_a_table_without_the_target_shows_idle_rules_unseen_values_and_drift():
    model, table = rulegen.parse(CHURN).recount(TABLE), pd.read_csv(TABLE).drop(columns="churn")
    assert model.check(table[::3]).ok
    result = model.check(table.assign(contract="Weekly"))
    assert found(result) == [("unseen-category", None), ("no-rows", "r1"), ("drift", "default")]
    assert "no column `churn`" in result.notes[0]


def test_a_hard_file_is_undecided_and_an_easy_one_of_its_kind_is_not():
    assert found(rulegen.parse(pigeonholes(3)).check()) == [("shadowed", "seated")]
    result = rulegen.parse(pigeonholes(11)).check()
    assert result.ok
    assert "whether rule seated can fire: the search reached its limit" in str(result)


def test_the_command(cli, tmp_path):
    (tmp_path / "m.rules").write_text(CHURN)
    assert cli("check", "m.rules")[:2] == (0, "Checked 3 rules: no findings.\n")
    (tmp_path / "m.rules").write_text(CHURN.replace("satisfaction <= 2", "support_calls > 1"))
    assert cli("check", "m.rules")[:2] == (
        1,
        "warning[redundant-condition]: the condition `support_calls > 1` in rule r2 is redundant:"
        " the other conditions imply it\n"
        "  --> m.rules:27:7\n"
        "  27 |   and support_calls > 1\n"
        "     |       ^^^^^^^^^^^^^^^^^\n"
        "help: delete it; no prediction changes\n\n"
        "Checked 3 rules: 1 finding.\n",
    )
    assert json.loads(cli("check", "m.rules", "--json").out)["findings"][0]["line"] == 27
    assert rulegen.load("m.rules").check().to_frame()["rule"].tolist() == ["r2"]


@pytest.mark.parametrize("words", [["check", "m.rules"], ["fmt", "m.rules"], ["diff", "m.rules", "m.rules"]])
def test_without_data_numpy_is_not_imported(words, tmp_path):
    (tmp_path / "m.rules").write_text(CHURN)
    command = [sys.executable, "-X", "importtime", "-m", "rulegen", *words]
    assert "numpy" not in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
