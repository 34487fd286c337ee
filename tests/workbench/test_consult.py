import json

import pytest

import rulegen
from tests.workbench.churn import CHURN

JOBS = """format 1
input job: category {"unknown", "clerk"}
target t: category
rule stated: if job = "unknown" then "listed"
rule gap: if job is missing then "missing"
rule clerk: if job = "clerk" then "clerk"
default "unlisted"
"""


@pytest.fixture
def consult(cli, tmp_path):
    def run(lines, *words, text=CHURN):
        (tmp_path / "m.rules").write_text(text)
        return cli("consult", "m.rules", *words, stdin="".join(f"{line}\n" for line in lines))

    return run


def test_one_answer_can_be_enough(consult):
    run = consult(["yes"])
    assert (run.code, run.out.count("?")) == (0, 1)
    assert 'churn is "no", by rule key_accounts.\n  # Agreed with sales.' in run.out


def test_why_back_unknown_and_bad_answers(consult):
    lines = ["back", "maybe", "", "no", "why", "3", "back", "unknown", "lots", "5", "1"]
    run = consult(lines)
    for text in (
        "there is no answer to take back",
        "`vip` takes yes or no",
        "type an answer",
        'To try rule key_accounts, which concludes that churn is "no"',
        "where lifetime_value = tenure * monthly_charges",
        "`support_calls` takes a number",
        'churn is "yes", by rule r2',
        "but tenure is missing",
    ):
        assert text in run.out
    values = json.loads(consult(lines, "--json").out)["values"]
    assert values == {"vip": False, "tenure": None, "support_calls": 5, "satisfaction": 1}


def test_answers_that_end_early_are_an_error(consult):
    run = consult(["no"])
    assert run.code == 2
    assert "`tenure` is still needed" in run.err


@pytest.mark.parametrize(
    ("lines", "prediction"),
    [
        (["unknown"], "listed"),
        (["?"], "missing"),
        (["/unknown"], "missing"),
        (["clerc", " CLERK\r"], "clerk"),
        (['"clerc"'], "unlisted"),
    ],
)
def test_listed_values_come_before_commands_and_typos_are_asked_again(consult, lines, prediction):
    assert json.loads(consult(lines, "--json", text=JOBS).out)["prediction"] == prediction


def test_an_input_that_changes_only_the_rule_is_not_asked_for():
    rules = "rule a: if x > 1 and y > 1 then 1 rule b: if y > 1 then 1 default 0"
    consultation = rulegen.parse(f"format 1 input x: number input y: number target t: number {rules}").consult()
    assert (consultation.question.name, consultation.conclusion) == ("y", None)
    consultation.answer(2)
    assert consultation.question is None
    assert "x was not asked for" in str(consultation.conclusion)
    with pytest.raises(rulegen.RulegenError, match="reached its conclusion"):
        consultation.answer(1)
    consultation.back()
    assert (consultation.question.name, consultation.answers) == ("y", {})
