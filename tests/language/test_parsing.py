import random
import re
from importlib import resources

import pytest
from hypothesis import given, settings

import rulegen
from rulegen import RulegenError
from rulegen.language import expressions as ex
from rulegen.language.fingerprints import counts_state, is_unedited, with_counted, with_learned
from rulegen.language.limits import MOST_BYTES
from rulegen.language.parser import load, parse
from rulegen.language.printer import expr_text, to_text
from rulegen.language.probabilities import probabilities
from rulegen.language.words import KEYWORDS
from tests.conftest import ROOT
from tests.strategies import random_rules, rule_sets

HEAD = """format 1

input age: number
input tier: category {"basic", "VIP"}
input signup: date
input vip: boolean
target churn: category {"no", "yes"}

"""
STORED = sorted((ROOT / "tests" / "language" / "format_1").glob("*.rules"))


def with_condition(text):
    return f'{HEAD}rule r1:\n  if {text}\n  then "yes"\n\ndefault "no"\n'


def error_of(text):
    with pytest.raises(RulegenError) as caught:
        parse(text, "f.rules")
    return caught.value


@settings(max_examples=300)
@given(rule_sets())
def test_print_then_parse_is_the_identity(rules):
    text = to_text(rules)
    assert parse(text) == rules
    assert to_text(parse(text)) == text


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_stored_files_keep_their_text_and_their_fingerprints(path):
    rules = load(path)
    assert to_text(rules) == path.read_text(encoding="utf-8")
    assert counts_state(rules) == "current"
    assert is_unedited(to_text(rules)) == (rules.learned is not None)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("age<-2", "age < -2"),
        ("age > 1e-05", "age > 1e-05"),
        ("age > .5", "age > 0.5"),
        ("age >= 30.0", "age >= 30"),
        ("18<=age<65", "18 <= age < 65"),
        ("(age - 1) - (2 - age) * 3 > 0", "age - 1 - (2 - age) * 3 > 0"),
        ("age - (1 - 2) > 2024 - 1 - 1", "age - (1 - 2) > 2024 - 1 - 1"),
        ("NOT age > 5 OR vip AND age Is Not Missing", "not (age > 5) or (vip and age is not missing)"),
        ("`age` > 1", "age > 1"),
        (r'tier = "\u00e9\u202e\n"', r'tier = "é\u202e\n"'),
        ("signup - 2024-01-31 > 7", "signup - 2024-01-31 > 7"),
    ],
)
def test_conditions_have_one_standard_form(written, printed):
    assert expr_text(parse(with_condition(written)).rules[0].condition) == printed


@pytest.mark.parametrize(
    ("condition", "marked", "words"),
    [
        ("agee > 30", "agee", "did you mean `age`"),
        ("tier > 3", "tier > 3", "no order"),
        ("tier = VIP", "VIP", '"VIP"'),
        ("tier = 3", "tier = 3", "holds text"),
        ("tier = tier", "tier = tier", "only with a written value"),
        ("age > 1,000", ",0", "comma"),
        ("age in {1,000}", "000", "thousands"),
        ("age > 007", "007", "zero"),
        ("age > 1e999", "1e999", "too large"),
        ("signup > 2024-13-01", "2024-13-01", "not a date"),
        ("age > 5-1-1", "5-1-1", "subtraction"),
        ('signup > "2024-01-01"', 'signup > "2024-01-01"', "without quotes"),
        ("signup + 1 > 3", "signup", "a date minus a date"),
        ("tier = “VIP”", "“", "curly quotes"),
        ("tier = 'VIP'", "'", "single quotes"),
        (r'tier = "C:\Users"', r'"C:\Users"', "escape"),
        ("tier in {}", "}", "empty"),
        ("age == 3", "=", "write `=`"),
        ("age is null", "null", "is missing"),
        ("65 > age > 18", "65 > age > 18", "rises"),
        ("date > 3", "date", "backticks"),
        ("monthly charges > 3", "charges", "`monthly charges`"),
        ('tier = "basic" or "VIP"', '"VIP"', "not a condition"),
        ('churn = "no"', "churn", "is the target"),
        ("age > 3 and < 9", "<", "lacks a name"),
        ("age > 3 // old", "/", "write `#`"),
        ("age\u200b > 3", "\u200b", "zero width space"),
    ],
)
def test_a_mistake_is_located_and_explained(condition, marked, words):
    error = error_of(with_condition(condition))
    place = error.place
    assert (place.file, place.line) == ("f.rules", 10)
    assert place.text[place.column - 1 :][: place.width] == marked
    assert words in str(error)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "starts with its format"),
        ("age,tier,churn\n30,basic,no\n", "not a rule file"),
        ("formt 1", "did you mean `format`"),
        ("format 1 input tier: text", "is a `category`"),
        (HEAD + 'if vip then "no" default "no"', "has no name"),
        (HEAD + 'rule a: if vip then churn = "no" default "no"', "only a value"),
        (HEAD + 'default "no";', "no closing `;`"),
        (HEAD + 'default "no" -- why', "write `#`"),
        ("format 2", "unknown format 2"),
        (HEAD, "no `default`"),
        (HEAD + "default 3", "holds text"),
        (HEAD + "default no", 'double quotes: "no"'),
        (HEAD + 'default "no" default "no"', "only one"),
        (HEAD + 'default "no" rule a: if vip then "no"', "after the default"),
        (HEAD + 'rule a: if vip then "no" rule a: if vip then "no" default "no"', "used twice"),
        (HEAD + 'rule a: if vip then "no" keep rule b: if vip then "no" default "no"', "kept rules come before"),
        (HEAD + 'let a = b let b = age default "no"', "before its `let`"),
        (HEAD + 'default "no" [rows: 3, sd: 1]', "do not fit"),
        (HEAD + 'default "no" ["no": -1]', "zero or more"),
        (HEAD + 'rul a: if vip then "no" default "no"', "did you mean `rule`"),
        ("format 1 target y: number cost 1 as 2: 3 default 1", "costs need"),
        ('format 1 input c: category {1, "a"} target y: number default 1', "whole numbers"),
    ],
)
def test_statements_are_checked_against_each_other(text, words):
    assert words in str(error_of(text))


def test_the_caret_stands_under_the_mistake_also_after_wide_letters():
    assert str(error_of(with_condition('tier = "纹理" and agee > 3'))) == (
        "unknown name `agee`\n"
        "  --> f.rules:10:22\n"
        '  10 |   if tier = "纹理" and agee > 3\n'
        "     |                        ^^^^\n"
        "help: did you mean `age`?"
    )


def test_comments_stay_on_their_lines():
    text = (
        f"# top\n{HEAD}# above\nrule r1:  # head\n  if vip  # first\n  # between\n  and age > 3\n"
        '  then "yes"  # why\n\ndefault "no"  # last\n\n# end\n'
    )
    assert to_text(parse(text)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_load_as_editors_save_them(tmp_path, encoding, ending):
    text = with_condition("vip  # why\n  and age > 3")
    saved = re.sub(r"\b(rule|if|and|then|input|default|number)\b", lambda word: word[0].upper(), text)
    (tmp_path / "a.rules").write_bytes(f"\ufeff{saved}".replace("  ", "\t").replace("\n", ending).encode(encoding))
    assert load(tmp_path / "a.rules") == parse(text)
    assert error_of(with_condition("agee > 3").replace("\n", ending)).place.line == 10


def test_names_may_be_any_identifier_or_anything_in_backticks():
    rules = parse("format 1 input उम्र: number input `a``b\nc`: number input rows: number target y: number default 1")
    assert [item.name for item in rules.inputs] == ["उम्र", "a`b\nc", "rows"]


def test_the_keywords_are_those_of_the_grammar():
    grammar = resources.files("rulegen.grammar").joinpath("rules.lark").read_text()
    assert set(re.findall(r'"([a-z]+)"i', grammar)) == set(KEYWORDS)


def test_a_class_has_one_spelling_and_keeps_its_type():
    assert parse(HEAD + 'default "YES "').default.outcome == "yes"
    assert [type(parse(f"format 1 target y: category default {v}").default.outcome) for v in ("1", "true", '"1"')] == [
        int,
        bool,
        str,
    ]
    assert ex.Literal(True) != ex.Literal(1)


def test_conditions_are_counted_with_let_facts_expanded():
    rules = parse(
        HEAD + "let grown = 18 <= age < 65 let twice = age * 2\n"
        'rule a: if grown and (twice > 3 or age is missing) and not vip and tier in {"basic", "VIP"}'
        ' then "yes" default "no"'
    )
    assert rules.n_conditions == 6


@pytest.mark.parametrize(
    "text",
    [
        with_condition("not " * 5000 + "vip"),
        with_condition("age" + " + 1" * 5000 + " > 1"),
        HEAD + "let a0 = age " + " ".join(f"let a{i + 1} = a{i} + a{i}" for i in range(40)) + ' default "no"',
        " " * (MOST_BYTES + 1),
    ],
    ids=["deep", "long sum", "doubling lets", "huge"],
)
def test_input_past_a_limit_is_refused(text):
    assert "limit" in error_of(text).message


@pytest.mark.parametrize("opening", ["(", "not ", "-", "age + "])
def test_endless_nesting_is_refused_before_the_rest_is_read(opening):
    assert "limit" in error_of(with_condition(opening * 5000 + "'a syntax error'")).message


def test_the_deepest_nesting_within_the_limit_parses():
    assert len(parse(with_condition("vip or not (vip and (" * 32 + "age > 1" + "))" * 32)).rules) == 1


def test_a_message_does_not_repeat_an_endless_name():
    assert len(str(error_of(with_condition("x" * 100_000 + " > 1")))) < 2000


def test_damaged_text_parses_or_gives_a_located_error():
    rng = random.Random(0)
    pieces = [*KEYWORDS, *'(){}[]"`#\\,:=<>-*\n\r\0é“😀', "1e", "2024-01-01", "1.5", "x", '"a"', "\ud800"]
    outcomes = set()
    for _ in range(1500):
        words = to_text(random_rules(rng, most_rules=2)).split(" ")
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(words))
            words[at : at + rng.randint(0, 2)] = [rng.choice(rng.choice([pieces, words]))]
        try:
            rules = parse(" ".join(words))
        except RulegenError as error:
            assert error.place.line > 0, str(error)
            outcomes.add("error")
        else:
            assert parse(to_text(rules)) == rules
            outcomes.add("parsed")
    assert outcomes == {"error", "parsed"}


COUNTED = HEAD + 'rule r1: if age > 3 then "yes" ["no": 1, "yes": 3] default "no" ["no": 14, "yes": 2]'


def test_probabilities_are_counts_smoothed_by_two_rows_at_the_overall_shares():
    assert probabilities(parse(COUNTED))[0] == pytest.approx([(1 + 1.5) / 6, (3 + 0.5) / 6])


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("> 3", "> 4", "outdated"),
        ("age: number", "age: number missing {0}", "outdated"),
        ("r1:", "old: # why", "current"),
    ],
)
def test_counts_outlive_only_edits_that_leave_the_logic_alone(old, new, state):
    edited = parse(to_text(with_counted(parse(COUNTED))).replace(old, new))
    assert counts_state(edited) == state
    if state == "outdated":
        with pytest.raises(RulegenError, match="evaluate --update"):
            probabilities(edited)


def test_any_edit_but_line_endings_breaks_the_learned_mark():
    text = to_text(with_learned(parse(COUNTED)))
    assert is_unedited(text)
    assert is_unedited(text.replace("\n", "\r\n"))
    assert not is_unedited(text + "# mine\n")
    assert not is_unedited(to_text(parse(COUNTED)))


def test_a_file_that_could_not_be_opened_again_is_not_saved(tmp_path, monkeypatch):
    model = rulegen.parse(COUNTED)
    monkeypatch.setattr("rulegen.language.parser.MOST_BYTES", 100)
    with pytest.raises(RulegenError, match="limit"):
        model.save(tmp_path / "a.rules")
    assert not list(tmp_path.iterdir())
