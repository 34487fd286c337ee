import csv
import io
from pathlib import Path

import pandas as pd
import pytest

RULES = """format 1
input x: number
input c: category {"u", "v"}
target y: category {"+", "=1+1", "a,b"}
rule high: if x > 5 then "=1+1"
rule odd: if c = "u" then "a,b"
default "+"
"""


@pytest.fixture
def predict(cli):
    Path("m.rules").write_text(RULES)

    def run(table, *options):
        return cli("predict", "m.rules", "-", *options, stdin=table)

    return run


def rows(run):
    assert run.code == 0, run.err
    return list(csv.reader(io.StringIO(run.out)))


def test_one_line_for_each_row_in_order(predict, small_blocks):
    run = predict("C;X\n" + "u;5,5\nu;\nv;1\n" * 200)
    assert rows(run) == [["prediction", "rule"], *[["'=1+1", "high"], ["a,b", "odd"], ["+", "default"]] * 200]
    assert "decimal commas" in run.err


def test_a_row_of_missing_values_is_answered(predict):
    frame = pd.DataFrame({"x": [9, None, None], "c": [None, None, "u"]})
    for table in (frame.to_csv(index=False), frame.to_parquet(), frame.to_json(orient="records", lines=True)):
        assert [line[1] for line in rows(predict(table))[1:]] == ["high", "default", "odd"]


def test_a_column_with_no_values_is_pointed_out(predict, small_blocks):
    assert "`c` is missing in every row" in predict("x,c\n" + "1,\n" * 500).err
    assert "missing in every row" not in predict("x,c\n" + "1,\n" * 500 + "1,u\n").err


def test_no_rows_give_only_the_header(predict):
    assert predict("x,c\n", "--carry", "x").out == "x,prediction,rule\n"


def test_carried_text_never_becomes_a_formula(predict):
    safe = ["-5", "+1.5e3", "-1,5", "-", "007", "a=b", 'say "hi"\nthere', ""]
    risky = ["=cmd()", "@SUM(A1)", "-1+1", "+A1", " =1", "\t1"]
    table = pd.DataFrame({"x": 1, "c": "v", "=rule": safe + risky, "rule": "r"}).to_csv(index=False)
    header, *lines = rows(predict(table, "--carry", "=rule", "--carry", "rule"))
    assert header == ["'=rule", "rule", "prediction", "rule_"]
    assert [line[0] for line in lines] == safe + [f"'{text}" for text in risky]


def test_typed_columns_can_be_carried(predict):
    frame = pd.DataFrame(
        {"x": [0.1, None], "c": pd.Categorical(["u", None]), "d": pd.to_datetime(["2024-01-31", None])}
    )
    lines = rows(predict(frame.to_parquet(), "--carry", "x", "--carry", "c", "--carry", "d"))
    assert [line[:3] for line in lines[1:]] == [["0.1", "u", "2024-01-31"], ["", "", ""]]


def test_unlisted_values_are_counted(predict):
    assert 'in 2 rows, `c` has a value that the rule file does not list, such as "w"' in predict("x,c\n1,w\n1,z\n").err


def test_probabilities_need_counts(predict):
    assert "evaluate --update" in predict("x,c\n1,u\n", "--probabilities").err
    Path("m.rules").write_text("format 1\ntarget y: category {0, 1}\ndefault 1 [0: 1, 1: 3]\n")
    assert rows(predict("x\n1\n", "--probabilities")) == [
        ["prediction", "rule", "p_0", "p_1"],
        ["1", "default", "0.25", "0.75"],
    ]


def test_a_late_error_leaves_the_old_output_whole(predict, small_blocks):
    Path("out.csv").write_text("old")
    run = predict("x,c\n" + "1,u\n" * 999 + "oops,u\n", "-o", "out.csv")
    assert (run.code, Path("out.csv").read_text()) == (2, "old")
    assert "<stdin>:1001" in run.err
    assert sorted(path.name for path in Path().iterdir()) == ["m.rules", "out.csv"]


def test_the_output_is_neither_an_input_nor_misnamed(predict, cli):
    Path("t.csv").write_text("x,c\n1,u\n")
    assert "overwrite" in cli("predict", "m.rules", "t.csv", "-o", "t.csv").err
    assert "as CSV" in cli("predict", "m.rules", "t.csv", "-o", "t.json").err
