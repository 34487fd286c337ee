import json

import pandas as pd
import pytest

import rulegen
from tests.workbench.churn import CHURN, TABLE, pigeonholes

OLD = rulegen.parse(CHURN)


def edit(old, new, text=CHURN):
    assert old in text
    return rulegen.parse(text.replace(old, new))


def test_comments_counts_and_layout_are_no_change():
    result = OLD.diff(edit("# Agreed with sales.", "").recount(TABLE))
    assert (result.changes, result.equivalent) == ((), True)


def test_a_moved_threshold_has_a_witness_between_the_two():
    result = OLD.diff(edit("tenure <= 12", "tenure <= 10"))
    assert "-   and tenure <= 12\n+   and tenure <= 10" in str(result)
    assert result.witness.row["tenure"] in (11, 12)
    assert None not in result.witness.row.values()


def test_renaming_and_moving_are_told_from_changing():
    first, second = (
        CHURN[CHURN.index(a) : CHURN.index(b)] for a, b in [("rule r1", "rule r2"), ("rule r2", "default")]
    )
    result = OLD.diff(edit(first + second, second.replace("r2", "calls") + first))
    assert sorted(change.kind for change in result.changes) == ["moved", "renamed"]
    assert result.equivalent


def test_every_kind_of_statement_is_compared():
    text = CHURN.replace("tenure * ", "2 * ").replace('default "no"', 'default "yes" cost "yes" as "no": 2')
    result = OLD.diff(edit("input vip", "input age: number input vip", text.replace("keep ", "")))
    assert {(change.kind, change.subject) for change in result.changes} == {
        ("added", "input age"),
        ("added", 'cost "yes" as "no"'),
        ("changed", "let lifetime_value"),
        ("changed", "rule key_accounts"),
        ("changed", "the default"),
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tenure <= 12", "not tenure > 12"),
        ("lifetime_value >= 5000", "5000 <= monthly_charges * tenure"),
        ('= "Month-to-month"', 'in {"MONTH-TO-MONTH "}'),
    ],
)
def test_other_wordings_are_equivalent(old, new):
    assert OLD.diff(edit(old, new)).equivalent is True


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("satisfaction <= 2", "(satisfaction <= 2 or satisfaction is missing)"),
        ('= "Month-to-month"', 'not in {"One year", "Two year"}'),
        ("contract: category", "contract: exact category"),
        ("satisfaction: number", "satisfaction: number missing {-1}"),
    ],
)
def test_a_difference_on_odd_rows_alone_is_found_and_named(old, new):
    result = OLD.diff(edit(old, new))
    assert result.equivalent is False
    assert "only on rows with a missing or unlisted value" in str(result)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("lifetime_value >= 5000", "lifetime_value / 2 >= 2500", "arithmetic"),
        ("vip: boolean", 'vip: boolean missing {"n"}', "texts that mark `vip` as missing"),
    ],
)
def test_what_cannot_be_proved_is_undecided(old, new, reason):
    result = OLD.diff(edit(old, new))
    assert result.equivalent is None
    assert reason in result.remark


def one_rule(condition):
    inputs = "input a: number input b: number input start: date input end: date let days = end - start"
    return rulegen.parse(f"format 1 {inputs} target t: number rule r: if {condition} then 1 default 0")


@pytest.mark.parametrize(
    ("old", "new", "equivalent"),
    [
        ("days < 14", "end - start <= 13", True),
        ("days >= 13.5", "days > 13.5", True),
        ("not days > -0.5", "days < 0", True),
        ("days < 14", "days <= 14", False),
        ("a - b < 14", "a - b <= 13", False),
    ],
)
def test_the_days_between_two_dates_are_whole(old, new, equivalent):
    assert one_rule(old).diff(one_rule(new)).equivalent is equivalent


def test_a_division_by_zero_is_not_blamed_on_a_missing_input():
    result = one_rule("a / b > 1").diff(one_rule("a / b > 1 or (b = 0 and a > 0)"))
    assert (result.remark, result.witness.row["b"]) == (None, 0)


def test_a_table_settles_what_the_search_cannot():
    template = "format 1 input x: {} target t: number rule r: if x = {} then 1 default 0"
    old, new = rulegen.parse(template.format("number", 1)), rulegen.parse(template.format("category", '"1"'))
    assert old.diff(new).equivalent is None
    assert old.diff(new, {"x": ["1", "1.0"]}).witness.row == {"x": "1.0"}


def test_a_hard_pair_is_undecided():
    for holes, verdict in (3, True), (11, None):
        assert rulegen.parse(pigeonholes(holes)).diff(rulegen.parse(pigeonholes(holes, False))).equivalent is verdict


def test_flips_agree_with_predict_and_evaluate():
    new, table = edit("<= 12", "<= 20", CHURN + 'cost "yes" as "no": 5'), pd.read_csv(TABLE)
    table.loc[:500, "churn"] = None  # these rows flip too, but are neither fixed nor broken
    data = OLD.diff(new, table).data
    was, now, truth = OLD.predict(table), new.predict(table), table["churn"].fillna("")
    assert data.flipped == (was != now).sum() == data.to_frame()["rows"].sum()
    assert (data.fixed, data.broken) == (((was != now) & (now == truth)).sum(), ((was != now) & (was == truth)).sum())
    scores = [model.evaluate(table, costs="yes:no=5") for model in (OLD, new)]
    assert data.scores["accuracy"] == pytest.approx([score.accuracy for score in scores])
    assert data.scores["cost"] == pytest.approx([score.cost for score in scores])
    assert OLD.diff(new, table.drop(columns="churn")).data.fixed is None


def test_in_regression_a_fixed_row_is_one_that_came_nearer():
    template = "format 1 input x: number target t: number rule r: if x > 0 then {} default 0"
    old, new = (rulegen.parse(template.format(outcome)) for outcome in (10, 14))
    data = old.diff(new, {"x": [1, 1, 1, 0], "t": [14, 13, 10, 0]}).data
    assert (data.fixed, data.broken, data.scores["rmse"][0]) == (2, 1, 2.5)
    with pytest.raises(rulegen.RulegenError, match="classes and the other numbers"):
        old.diff(OLD)


def test_the_command(cli, tmp_path):
    (tmp_path / "a.rules").write_text(CHURN)
    (tmp_path / "b.rules").write_text(CHURN.replace("<= 12", "<= 10"))
    run = cli("diff", "a.rules", "b.rules", "-", stdin=TABLE.read_text())
    assert run.code == 0
    assert "35 of 4,000 rows (0.9%) flipped: 3 fixed, 32 broken." in run.out
    result = json.loads(cli("diff", "a.rules", "b.rules", TABLE, "--json").out)
    assert (result["equivalent"], result["witness"]["old_rule"], result["data"]["flipped"]) == (False, "r1", 35)
