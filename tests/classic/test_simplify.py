import json
import random
from pathlib import Path

import pandas as pd
import pytest

import rulegen
from rulegen.induction.classic.editing import edited, parts_of
from rulegen.language import expressions as ex
from tests.strategies import awkward_rows, random_rules

HEAD = 'format 1 input x: number input z: number target y: category {"no", "yes"}\n'
TABLE = pd.DataFrame([(x, z, "yes" if x > 5 else "no") for x in range(10) for z in range(4)], columns=["x", "z", "y"])
WRITTEN = f"""{HEAD}
let wide = z > 100
# Agreed with sales.
keep rule pinned: if wide and x > -1 then "no"
# A guess.
rule harmful: if x > 3 and z = 0 then "no"
rule main:  # the real one
  if z < 3  # noise
  and 5 < x < 1000  # the range
  then "yes"  # end
rule never: if x > 1000 then "yes"
default "no"
"""


def simplified(rules, table=TABLE, **options):
    return rulegen.parse(HEAD + rules).simplify(table, **options)


def test_order_names_comments_lets_and_kept_rules_stay():
    model = rulegen.parse(WRITTEN).simplify(TABLE)
    assert str(model).partition('{"no", "yes"}\n\n')[2] == (
        "let wide = z > 100\n\n"
        '# Agreed with sales.\nkeep rule pinned:\n  if wide\n  and x > -1\n  then "no"  ["no": 0, "yes": 0]\n\n'
        "# (on the dropped rule harmful) A guess.\n"
        "# (on the dropped condition z < 3) noise\n"
        'rule main:  # the real one\n  if x > 5  # the range\n  then "yes"  ["no": 0, "yes": 16]  # end\n\n'
        'default "no"  ["no": 24, "yes": 0]\n'
    )
    assert model.trace.to_frame()[["rule", "reason"]].to_numpy().tolist() == [
        ["harmful", "errors down by 4 without it"],
        ["never", "it matches no row"],
        ["main", "errors down by 4 without it; the rule gains 4 rows"],
        ["main", "the rule decides the same rows without it"],
    ]


def test_a_rule_is_judged_on_the_rows_that_reach_it():
    model = simplified('keep rule a: if x <= 5 then "no" rule b: if z >= 0 and x > 5 then "yes" default "no"')
    assert (model.n_conditions, model.evaluate(TABLE).accuracy) == (2, 1)


def test_of_two_rules_that_say_the_same_the_first_stays():
    model = simplified('rule a: if x > 5 then "yes" rule b: if x >= 6 then "yes" default "no"')
    assert [(step.rule, step.reason) for step in model.trace.steps] == [("b", "earlier rules take all of its rows")]


def test_a_list_that_needs_everything_is_returned_as_it_is():
    model = rulegen.parse(HEAD + 'rule a: if x > 5 then "yes" default "no"')
    assert model.simplify(TABLE) == model
    assert "nothing to drop" in str(model.simplify(TABLE).trace)


def test_tolerance_costs_and_weights_move_the_verdict():
    rules = 'rule a: if x = 9 then "yes" default "no"'
    assert [simplified(rules, tolerance=errors).n_rules for errors in (3.9, 4)] == [1, 0]
    rules = 'rule a: if z = 0 then "yes" default "no"'
    assert simplified(rules).n_rules == 0
    assert simplified(rules, costs="yes:no=2").n_rules == 1
    assert simplified(rules, weights=1 + (TABLE.y == "yes")).n_rules == 1
    with pytest.raises(rulegen.RulegenError, match="at least 0"):
        simplified(rules, tolerance=-1)


@pytest.mark.parametrize("seed", range(60))
def test_the_result_is_no_worse_and_has_nothing_left_to_drop(seed):
    rng = random.Random(seed)
    model = rulegen.Model(random_rules(rng, most_rules=8, regression=False))
    table = pd.DataFrame(awkward_rows(rng, model.rules, 70), dtype=object)
    answers = model.predict(table).tolist()
    table[model.rules.target.name] = [rng.choice(model.classes) if rng.random() < 0.3 else y for y in answers]
    simpler = model.simplify(table)
    accuracy = simpler.evaluate(table).accuracy
    assert accuracy >= model.evaluate(table).accuracy
    assert rulegen.parse(str(simpler)) == simpler
    assert str(simpler).count("#") >= str(model).count("#")
    whole = {at: parts_of(rule) for at, rule in enumerate(simpler.rules.rules)}
    for at, parts in whole.items():
        if not simpler.rules.rules[at].keep:
            trials = [whole | {at: parts[:i] + parts[i + 1 :]} for i in range(len(parts)) if len(parts) > 1]
            for trial in [*trials, {other: own for other, own in whole.items() if other != at}]:
                assert rulegen.Model(edited(simpler.rules, trial)).evaluate(table).accuracy < accuracy


def test_regression():
    text = "format 1 input x: number input z: number target y: number rule a: if x > 5 and z < 3 then 10 default 0"
    model = rulegen.parse(text).simplify(TABLE.assign(y=10.0 * (TABLE.x > 5)))
    assert model.rules.rules[0].condition == ex.Compare(ex.Name("x"), ">", ex.Literal(5))
    assert model.trace.steps[0].value == pytest.approx(-400)


def test_a_wild_conclusion_does_not_drown_the_other_rules():
    rules = "rule a: if x > 5 then 10 rule wild: if z < 2 and x >= 0 then 1e308 rule b: if x < 1 then 1 default 0"
    table = TABLE.assign(y=10.0 * (TABLE.x > 5) + (TABLE.x < 1))
    model = rulegen.parse(f"format 1 input x: number input z: number target y: number {rules}").simplify(table)
    assert [rule.name for rule in model.rules.rules] == ["a", "b"]


def test_the_command_changes_the_file_only_when_told_to(cli):
    Path("a.rules").write_text(WRITTEN)
    TABLE.to_csv("a.csv", index=False)
    done = cli("simplify", "a.rules", "a.csv")
    assert (rulegen.parse(done.out).n_rules, Path("a.rules").read_text()) == (2, WRITTEN)
    assert "errors down by 4" in done.err
    report = json.loads(cli("simplify", "a.rules", "a.csv", "--json").out)
    assert (report["before"]["accuracy"], report["after"]["accuracy"], report["text"]) == (0.8, 1, done.out)
    assert cli("simplify", "a.rules", "a.csv", "-o", "a.csv").code == 2
    assert cli("simplify", "a.rules", "a.csv", "-o", "a.rules").out == ""
    assert Path("a.rules").read_text() == done.out
