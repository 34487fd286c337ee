import json
import re

import pytest

from rulegen.cli.colour import coloured
from rulegen.language.words import KEYWORDS
from tests.conftest import ROOT
from tests.workbench.churn import CHURN

GRAMMAR = json.loads((ROOT / "grammar" / "rules.tmLanguage.json").read_text())
STYLE = re.compile(r"\x1b\[[0-9;]*m")


def test_each_token_is_coloured_once_and_whole():
    line = 'IF `a # if` > 1e-05 and x2 = "or # \\"" then true ["a]": 3]  # if'
    styled = re.findall(r"\x1b\[[0-9;]+m(.*?)\x1b\[0m", coloured(line))
    assert styled == ["IF", "1e-05", "and", '"or # \\""', "then", "true", '["a]": 3]', "# if"]


@pytest.mark.parametrize(
    "words", [["fmt", "--stdout", "a.rules"], ["check", "b.rules"], ["diff", "a.rules", "b.rules"]]
)
def test_only_a_terminal_without_no_color_gets_colour(cli, tmp_path, monkeypatch, words):
    (tmp_path / "a.rules").write_text(CHURN)
    (tmp_path / "b.rules").write_text(CHURN.replace("satisfaction <= 2", "support_calls > 1"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    plain = cli(*words).out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    on_terminal = cli(*words).out
    assert on_terminal != plain == STYLE.sub("", on_terminal)
    monkeypatch.setenv("NO_COLOR", "1")
    assert cli(*words).out == plain


def test_a_comment_cannot_steer_the_terminal(cli, tmp_path, monkeypatch):
    (tmp_path / "m.rules").write_text(CHURN.replace("Agreed", "\x1b[2J"))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "\x1b" not in STYLE.sub("", cli("fmt", "--stdout", "m.rules").out)


def test_the_editor_grammar_has_exactly_the_keywords_of_the_language():
    lists = (re.fullmatch(r"\(\?i\)\\b\(\?:([a-z|]+)\)\\b", rule.get("match", "")) for rule in GRAMMAR["patterns"])
    assert sorted(word for found in lists if found for word in found[1].split("|")) == sorted(KEYWORDS)


@pytest.mark.parametrize(
    ("token", "scope"),
    [
        ("THEN", "keyword.control.rules"),
        ("2024-01-31", "constant.numeric.date.rules"),
        (".5e-3", "constant.numeric.rules"),
        ("<=", "keyword.operator.rules"),
        ("# if", "comment.line.number-sign.rules"),
        ("income", None),
    ],
)
def test_the_editor_grammar_scopes_tokens(token, scope):
    matching = (rule.get("name") for rule in GRAMMAR["patterns"] if re.match(rule.get("match", "(?!)"), token))
    assert next(matching, None) == scope
