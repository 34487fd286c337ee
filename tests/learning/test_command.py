import json
from pathlib import Path

import pandas as pd
import pytest

import rulegen
from tests.conftest import ROOT

CHURN = ROOT / "examples" / "churn.csv"
START = """format 1

input tenure: number  # months
input monthly_charges: number
input vip: boolean
target churn: category {"no", "yes"}

let revenue = tenure * monthly_charges

# Agreed with sales.
keep rule r1: if vip and tenure > 3 then "no"
rule guess: if tenure = 7 then "yes"
default "no"
"""


def test_learn_shows_the_rules_its_decisions_and_a_held_out_accuracy(cli, penguins):
    code, out, err = cli("learn", penguins, "--target", "species")
    assert (code, out) == (0, str(rulegen.learn(penguins, "species")))
    assert "classification: `species` has 3 classes" in err
    assert "held-out accuracy 9" in err
    assert "baseline of 44.2%" in err
    assert "held-out" not in cli("learn", penguins, "--target", "species", "--no-held-out").err


def test_the_held_out_accuracy_is_honest_and_only_on_request():
    table = pd.DataFrame(
        {"x": [(i * 7919) % 307 / 7 for i in range(300)], "y": [(i * i * i) % 101 % 2 for i in range(300)]}
    )
    model = rulegen.learn(table, method="paths", algorithm="id3", held_out=True)
    assert model.evaluate(table).accuracy == 1
    assert model.held_out.score < 0.65
    assert rulegen.learn(table).held_out is None


def test_json_and_regression(cli, penguins):
    result = json.loads(cli("learn", penguins, "--target", "body_mass_g", "--json").out)
    assert result["held_out"]["measure"] == "R²"
    assert result["held_out"]["score"] > 0.75
    assert rulegen.parse(result["text"]).n_rules == result["n_rules"]


def test_only_an_unedited_file_is_overwritten_unasked(cli):
    learn, path = ("learn", CHURN, "--no-held-out", "-o", "a.rules"), Path("a.rules")
    assert (cli(*learn).code, cli(*learn, "--max-rules", "1").code) == (0, 0)
    path.write_text(edited := path.read_text() + "# mine\n")
    refusal = cli(*learn)
    assert (refusal.code, path.read_text()) == (2, edited)
    assert "--force" in refusal.err
    assert cli(*learn, "--force").code == 0
    assert "# mine" not in path.read_text()


def test_not_even_force_overwrites_the_data_and_a_curve_is_no_excuse(cli):
    Path("t.csv").write_text("x,y\n1,a\n")
    Path("a.rules").write_text(START)
    assert cli("learn", "t.csv", "-o", "t.csv", "--force").code == 2
    assert cli("learn", CHURN, "--curve", "-o", "a.rules").code == 2
    assert (Path("t.csv").read_text(), Path("a.rules").read_text()) == ("x,y\n1,a\n", START)


def test_an_edited_threshold_shows_in_evaluate(cli):
    cli("learn", CHURN, "--no-held-out", "-o", "a.rules")
    before = json.loads(cli("evaluate", "a.rules", CHURN, "--json").out)
    Path("a.rules").write_text(Path("a.rules").read_text().replace("tenure <= 12", "tenure <= 40"))
    after = json.loads(cli("evaluate", "a.rules", CHURN, "--json").out)
    assert after["accuracy"] < before["accuracy"] - 0.03
    assert (before["counts"], after["counts"]) == ("current", "outdated")


def test_relearning_keeps_kept_rules_and_guards_the_result(cli):
    Path("start.rules").write_text(START)
    assert cli("learn", CHURN, "--start-from", "start.rules", "-o", "a.rules", "--max-rules", "3").code == 0
    model = rulegen.load("a.rules")
    assert [(rule.name, rule.keep) for rule in model.rules.rules] == [("r1", True), ("r2", False), ("r3", False)]
    assert "# Agreed with sales.\nkeep rule r1:\n  if vip\n  and tenure > 3" in str(model)
    assert "input tenure: number  # months" in str(model)
    assert model.recount(CHURN) == model
    assert cli("learn", CHURN, "-o", "a.rules").code == 2


def test_relearning_uses_let_values():
    table = pd.read_csv(CHURN)
    table["churn"] = (table.tenure * table.monthly_charges > 2000).map({True: "yes", False: "no"})
    model = rulegen.learn(table, start_from=rulegen.parse(START))
    assert model.n_conditions == 3
    assert "if revenue" in str(model)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "vip"}, "predict `churn`"),
        ({"max_rules": 0}, "keeps 1 rule"),
        ({"max_conditions": 1}, "has more conditions"),
        ({"ignore": "vip"}, "need the column `vip`"),
    ],
)
def test_a_start_that_cannot_be_honoured_is_an_error(options, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        rulegen.learn(CHURN, start_from=rulegen.parse(START), **options)


def test_the_curve_rises_with_the_budget(cli):
    frame = rulegen.curve(CHURN).to_frame()
    assert frame["rules"].tolist()[:2] == [1, 2]
    assert frame["score"][0] < frame["score"][1] < frame["score"].iloc[-1]
    assert "--max-rules" in cli("learn", CHURN, "--curve").out
