"""What holds for every command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rulegen.files import write_text

RULES = 'format 1\ninput x: number\ntarget y: category\nrule low: if x < 2 then "a"\ndefault "b"\n'
TABLE = "x,y\n" + "1,a\n2,b\n" * 6


@pytest.fixture(autouse=True)
def files(cli):
    Path("t.csv").write_text(TABLE)
    Path("a.rules").write_text(RULES)
    Path("mine.rules").write_text(RULES + "# mine\n")


@pytest.mark.parametrize(
    "command",
    [
        "learn t.csv",
        "learn t.csv --curve --force",
        "predict a.rules t.csv",
        "evaluate a.rules t.csv",
        "emit a.rules --to python",
        "verify a.rules --to python",
        "simplify a.rules t.csv",
        "report a.rules t.csv",
        "tree t.csv",
        "compare t.csv",
    ],
)
def test_no_result_replaces_a_hand_written_rule_file(cli, command):
    run = cli(*command.split(), "-o", "mine.rules")
    assert (run.code, Path("mine.rules").read_text()) == (2, RULES + "# mine\n")
    assert "overwrit" in run.err


def test_simplify_replaces_another_file_when_forced(cli):
    assert cli("simplify", "a.rules", "t.csv", "-o", "mine.rules", "--force").code == 0
    assert "# mine" not in Path("mine.rules").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="standard input has no path there")
def test_a_table_on_standard_input_is_not_overwritten():
    with Path("t.csv").open() as table:
        command = [sys.executable, "-m", "rulegen", "predict", "a.rules", "-", "-o", "t.csv"]
        assert subprocess.run(command, stdin=table, capture_output=True, check=False).returncode == 2
    assert Path("t.csv").read_text() == TABLE


@pytest.mark.parametrize(
    "command", ["tree t.csv -o a.png", "report a.rules t.csv -o a.PDF", "predict a.rules t.csv -o a.xlsx"]
)
def test_text_is_not_written_under_the_name_of_another_format(cli, command):
    run = cli(*command.split())
    assert (run.code, Path(command.split()[-1]).exists()) == (2, False)
    assert "does not write" in run.err


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("learn --algorithm c", ["c45", "cart"]),
        ("compare --prune r", ["rep"]),
        ("emit --to s", ["sqlite", "spark"]),
        ("learn --task r", ["regression"]),
    ],
)
def test_the_shell_completes_the_values_of_options(typed, offered):
    asking = {"_RULEGEN_COMPLETE": "complete_bash", "COMP_WORDS": f"rulegen {typed}", "COMP_CWORD": "3"}
    run = subprocess.run([sys.executable, "-m", "rulegen"], env=os.environ | asking, capture_output=True, check=True)
    assert run.stdout.decode().split() == offered


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("learn t.csv --max-rules -1", "`--max-rules` must be at least 0"),
        ("predict t.csv a.rules", "not a rule file"),
        ("check a.rules --weights w", "needs a table"),
        ("diff a.rules a.rules --weights w", "needs a table"),
    ],
)
def test_a_slip_on_the_command_line_is_named(cli, command, words):
    run = cli(*command.split())
    assert (run.code, words in run.err) == (2, True)


def test_a_task_that_contradicts_the_file_to_start_from_is_refused(cli):
    run = cli("learn", "t.csv", "--start-from", "a.rules", "--task", "regression")
    assert (run.code, "for classification, not regression" in run.err) == (2, True)
    assert cli("learn", "t.csv", "--start-from", "a.rules", "--task", "classification").code == 0


def test_every_repeat_of_costs_reaches_the_learned_file(cli):
    text = cli("learn", "t.csv", "--costs", "a:b=2", "--costs", "b:a=3").out
    assert 'cost "a" as "b": 2\ncost "b" as "a": 3\n' in text


def test_output_to_a_descriptor_adds_to_what_the_shell_opened(tmp_path):
    (log := tmp_path / "log").write_text("before\n")
    with log.open("a") as opened:
        write_text(f"/dev/fd/{opened.fileno()}", "after\n")
    assert log.read_text() == "before\nafter\n"
