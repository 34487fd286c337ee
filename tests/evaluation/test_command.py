import json
from pathlib import Path

import pytest

import rulegen
from rulegen.evaluation import metrics
from rulegen.workflows import watch

RULES = """format 1
input x: number
target y: category {"no", "yes"}
# Agreed with sales.
keep rule zebra: if x > 2 then "yes"  # beside
rule apple: if x < 0 then "yes"
default "no"
"""
DATA = "x,y,w\n1,no,1\n2,no,1\n3,no,7\n4,yes,1\n"


@pytest.fixture
def run(cli):
    Path("a.rules").write_text(RULES)
    Path("a.csv").write_text(DATA)
    return lambda *options: cli("evaluate", "a.rules", "a.csv", *options)


def edit(old, new):
    Path("a.rules").write_text(Path("a.rules").read_text().replace(old, new))


def test_an_edited_threshold_shows_in_the_result(run):
    assert json.loads(run("--json").out)["accuracy"] == 0.75
    edit("x > 2", "x > 3")
    assert json.loads(run("--json").out)["accuracy"] == 1
    assert "accuracy           100.0%" in run().out


def test_weights_costs_and_standard_input(run, cli):
    done = cli("evaluate", "a.rules", "-", "--weights", "w", "--costs", "no:yes=2", "--json", stdin=DATA)
    assert [json.loads(done.out)[name] for name in ("accuracy", "cost")] == [0.3, 1.4]


@pytest.mark.parametrize(("least", "code"), [("0.75", 0), ("0.76", 1), ("75%", 0), ("76", 1), ("1.01", 1), ("nan", 2)])
def test_fail_under(run, least, code):
    assert run("--fail-under", least).code == code


def test_update_writes_counts_and_nothing_else(run):
    assert json.loads(run("--update", "--json", "--costs", "no:yes=2").out)["counts"] == "current"
    text = Path("a.rules").read_text()
    assert '# Agreed with sales.\nkeep rule zebra:\n  if x > 2\n  then "yes"  ["no": 1, "yes": 1]  # beside' in text
    assert text.index("zebra") < text.index("apple")
    assert "cost" not in text
    assert rulegen.parse(text).predict_proba({"x": [3]})["yes"][0] == 0.375
    assert "up to date" in run("--update").err


def test_update_keeps_an_edit_that_was_saved_meanwhile(run, monkeypatch):
    original = metrics.decide
    monkeypatch.setattr(metrics, "decide", lambda *arguments: edit("x > 2", "x > 3") or original(*arguments))
    done = run("--update")
    assert (done.code, Path("a.rules").read_text()) == (2, RULES.replace("x > 2", "x > 3"))
    assert "changed meanwhile" in done.err
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "a.rules"]


def test_update_leaves_the_file_alone_when_the_table_is_bad(run):
    Path("a.csv").write_text(DATA + "about 12,yes,1\n")
    assert (run("--update").code, Path("a.rules").read_text()) == (2, RULES)


def test_watch_shows_each_change_and_survives_mistakes(run, monkeypatch):
    def saves():
        edit("x > 2", "x > > 3")
        yield from range(3)
        Path("a.rules").unlink()
        yield from range(3)
        Path("a.rules").write_text(RULES.replace("x > 2", "x > 3"))
        yield from range(6)
        raise KeyboardInterrupt

    script = saves()
    monkeypatch.setattr(watch.time, "sleep", lambda _: next(script))
    done = run("--watch")
    assert (done.code, done.err.count("error:"), done.out.count("baseline")) == (0, 2, 2)
    assert "75.0%  ->  100.0%  +25.00 points" in done.out
    assert "2 rows, 50.0% right" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-", "--watch"], "read again"),
        (["a.csv", "--watch", "--update"], "cannot be used with"),
        (["a.csv", "-o", "a.rules"], "would overwrite"),
        (["a.csv", "--weights", "v"], "`v`"),
    ],
)
def test_refusals(run, cli, arguments, message):
    done = cli("evaluate", "a.rules", *arguments)
    assert (done.code, message in done.err) == (2, True)
