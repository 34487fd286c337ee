"""The report's content, without a browser."""

import json
import re
import runpy

import pandas as pd
import pytest

import rulegen
from rulegen.language.program import Program
from rulegen.report.html.words import in_words
from tests.conftest import ROOT
from tests.workbench.churn import CHURN, TABLE


def text_of(page):
    return " ".join(re.sub(r"<[^>]*>", "", re.sub(r"(?s)<(style|script).*?</\1>", "", page)).split())


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("x <= 5", "x is at most 5"),
        ("5 < x", "x is above 5"),
        ("x != y", "x is not y"),
        ("1 <= x < 9", "x is at least 1 but below 9"),
        ("day < 2024-01-31", "day is before 2024-01-31"),
        ('c in {"a", "b", "c"}', "c is “a”, “b” or “c”"),
        ('c not in {"a", "b"}', "c is neither “a” nor “b”"),
        ("x is not missing", "x is known"),
        ("x > 1 or x is missing", "x is above 1, or missing"),
        ("not flag", "flag is false"),
        ("x / y > 2 or (flag and y = 1)", "x / y is above 2 or (flag is true and y is 1)"),
        ("not (x > 1 or flag)", "it is false that (x is above 1 or flag is true)"),
    ],
)
def test_conditions_in_words(condition, words):
    inputs = "input x: number input y: number input c: category input day: date input flag: boolean"
    rules = rulegen.parse(f"format 1 {inputs} target t: number rule r: if {condition} then 1 default 0").rules
    assert text_of(in_words(Program(rules), rules.rules[0].condition)) == words


def test_the_page_states_the_figures_of_evaluate():
    model = rulegen.parse(CHURN)
    report, evaluation = model.report(TABLE), model.evaluate(TABLE)
    text = text_of(report.html)
    assert report.evaluation.to_dict() == evaluation.to_dict()
    assert f"Right answers{evaluation.accuracy:.1%}" in text
    for score in evaluation.rules:
        assert f"{score.precision:.1%} {score.low:.1%}–{score.high:.1%}" in text
    for cell in evaluation.confusion.ravel():
        assert f">{cell:,.0f}</td>" in report.html
    assert "Agreed with sales" in text
    assert "rule key_accounts does harm" in text
    assert report.findings == model.check(TABLE)


def test_input_use_follows_a_let_to_its_inputs():
    model = rulegen.parse(CHURN)
    uses = model.report(TABLE).to_frame().set_index("name")
    rules = model.decide(TABLE)["rule"]
    assert uses.loc["tenure", "rules"] == 2
    assert uses.loc["tenure", "deciding"] == pytest.approx(rules.isin(["key_accounts", "r1"]).mean())
    assert uses.loc["satisfaction", "reaching"] == pytest.approx(rules.isin(["r2", "default"]).mean())
    assert uses.loc["satisfaction", "missing"] == pytest.approx(pd.read_csv(TABLE)["satisfaction"].isna().mean())


def test_the_page_says_when_the_table_is_the_one_that_was_counted():
    model, table = rulegen.parse(CHURN).recount(TABLE), pd.read_csv(TABLE)
    assert "worse on new rows" in model.report(table).html
    assert "worse on new rows" not in model.report(table[:1000]).html


def test_regression_shows_means_and_no_confusion_matrix():
    model = rulegen.parse("format 1 input x: number target y: number rule r: if x > 1 then 10 default 2")
    text = text_of(model.report({"x": [0, 0, 2, 2, 2], "y": [1, 3, 8, 12, None]}).html)
    assert "10 ± 2" in text
    assert "left out 1 row" in text
    assert "Confusion" not in text


def test_many_classes_give_a_list_of_mistakes():
    model = rulegen.parse("format 1 input x: number target y: category default 0")
    assert "The commonest mistakes" in model.report({"x": range(40), "y": range(40)}).html


def test_the_command_writes_the_page_and_spares_its_inputs(cli, tmp_path):
    (tmp_path / "m.rules").write_text(CHURN)
    assert cli("report", "m.rules", TABLE, "-o", "m.html", "--title", "Q3 <audit>").code == 0
    assert "<h1>Q3 &lt;audit&gt;</h1>" in (page := (tmp_path / "m.html").read_text(encoding="utf-8"))
    assert str(ROOT) not in page
    assert json.loads(cli("report", "m.rules", TABLE, "--json").out)["evaluation"]["n_rows"] == 4000
    assert cli("report", "m.rules", TABLE, "-o", "m.rules").code == 2
    assert (tmp_path / "m.rules").read_text() == CHURN


def test_a_table_without_the_target_is_an_error():
    with pytest.raises(rulegen.RulegenError, match="no column `churn`"):
        rulegen.parse(CHURN).report(pd.read_csv(TABLE).drop(columns="churn"))


def test_the_notebook_table_escapes_names_and_hides_outdated_counts():
    model = rulegen.parse(CHURN.replace("rule r1", "rule `<b>r1`")).recount(TABLE)
    assert "&lt;b&gt;r1" in model._repr_html_()
    assert f"{model.evaluate(TABLE).rules[1].precision:.1%}" in model._repr_html_()
    assert "%" not in rulegen.parse(str(model).replace("<= 12", "<= 11"))._repr_html_()


def test_the_example_table_is_what_its_script_writes(tmp_path):
    runpy.run_path(ROOT / "examples" / "make_churn.py")["write"](tmp_path / "churn.csv")
    assert (tmp_path / "churn.csv").read_text() == TABLE.read_text()
