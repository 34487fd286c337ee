import datetime
import random
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import rulegen
from rulegen.language.printer import to_text
from tests.embedding.helpers import CHURN, module_of, one_test
from tests.strategies import random_rules

ROWS = "tenure,contract,monthly charges,signup,vip,region\n3,One Year,,2024-02-01,no,2\n9,Two year,600,,,\n9,x,1,,0,2\n"
GAPS = [None, float("nan"), np.float32("nan"), Decimal("NaN"), pd.NA, pd.NaT, np.datetime64("NaT"), "", "  ", np.inf]


def run(tmp_path, model, text, **options):
    (tmp_path / "model.py").write_text(model.emit("python", **options), encoding="utf-8")
    command = [sys.executable, "-I", "-S", tmp_path / "model.py"]  # with no site packages
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    "test",
    [
        ("number", "x != 5"),
        ("category", 'x not in {"a"}'),
        ("exact category", 'x != "a"'),
        ("category {1}", "x != 1"),
        ("boolean", "x"),
        ("date", "x > 2024-01-01"),
    ],
)
def test_no_test_holds_or_fails_on_a_missing_value(test):
    predict = module_of(one_test(*test))["predict"]
    assert [predict({"x": gap}) for gap in GAPS] == [-1] * len(GAPS)


@pytest.mark.parametrize(
    ("test", "cells"),
    [
        (
            ("number", "x <= 0.1"),
            [0.1, "0.1", " 1e-1 ", Decimal("0.1"), np.float32(0.1), np.int64(0), True, np.False_, "NA", "1e999"],
        ),
        (
            ("category {1, 2}", "x = 1"),
            [1, 1.0, "1", "01", "1.0", np.int8(1), np.float32(1), Decimal("1.0"), 1.5, "NA"],
        ),
        (('category {"1", "true"}', 'x in {"1", "true"}'), [1, 1.0, "1", "1.0", True, np.True_, False, 1.5, "None"]),
        (("boolean", "x"), [True, np.True_, "TRUE", "yes", 1, 1.0, "1", 0, "False", np.float32(0)]),
        (("category {true, false}", "x = true"), [True, False, "TRUE", 0]),
        (("category", 'x = "istanbul οδοσ"'), [" İSTANBUL ΟΔΟΣ ", "istanbul οδος"]),
        (
            ("date", "x <= 2024-01-31"),
            [
                datetime.date(2024, 1, 31),
                datetime.datetime(2024, 1, 31, 23, 59),
                pd.Timestamp("2024-01-31 23:00", tz="America/New_York"),
                np.datetime64("2024-02-01T00:00:01"),
                "2024-01-31T23:00:00Z",
            ],
        ),
    ],
)
def test_any_type_of_cell_gives_the_engines_answer(test, cells):
    model = one_test(*test)
    predict = module_of(model)["predict"]
    assert [predict({"x": cell}) for cell in cells] == [model.predict({"x": [cell]})[0] for cell in cells]


@pytest.mark.parametrize(
    ("test", "cell"),
    [
        *((("number", "x > 1"), cell) for cell in ("about 12", "1_000", "１２", "true", datetime.date(2024, 1, 1))),
        *((("date", "x > 2024-01-01"), cell) for cell in ("01/02/2024", "2024-02-30", "2024-W01-1", 20240101)),
        *((("boolean", "x"), cell) for cell in ("maybe", 2)),
    ],
)
def test_an_unreadable_value_or_absent_column_is_an_error(test, cell):
    predict = module_of(one_test(*test))["predict"]
    with pytest.raises(ValueError, match="in column 'x' is not"):
        predict({"x": cell})
    with pytest.raises(ValueError, match="no column 'x'"):
        predict({"y": cell})


def test_probabilities_are_the_models_and_need_current_counts():
    model, row = rulegen.parse(CHURN), dict(zip(*(line.split(",") for line in ROWS.splitlines()[:2]), strict=True))
    assert module_of(model)["predict_proba"](row) == model.predict_proba([row]).iloc[0].to_dict()
    with pytest.raises(ValueError, match="evaluate --update"):
        module_of(one_test("number", "x > 1"))["predict_proba"]({"x": 1})


def test_names_that_python_confuses_stay_apart():
    names = ["fi", "ﬁ", "Fi", "row", "math", "class", "1st", "%", "_number", "a b", "a_b"]
    inputs = " ".join(f"input `{name}`: number" for name in names)
    tests = " ".join(f"rule r{i}: if `{name}` != 0 then {i}" for i, name in enumerate(names))
    predict = module_of(rulegen.parse(f"format 1 {inputs} target y: category {tests} default -1"))["predict"]
    assert [predict(dict.fromkeys(names, 0) | {name: 1}) for name in names] == list(range(len(names)))


@pytest.mark.parametrize("options", [{}, {"probabilities": True}])
def test_the_filter_writes_what_predict_writes(cli, tmp_path, options):
    text = CHURN.replace('"yes"', '"=1+1"').replace('"no"', '"-"')
    (tmp_path / "m.rules").write_text(text)
    expected = cli("predict", "m.rules", "-", *(f"--{name}" for name in options), stdin=ROWS).out
    assert run(tmp_path, rulegen.parse(text), "\ufeff" + ROWS.replace("\n", "\r\n"), **options).stdout == expected
    assert "'=1+1,r1" in expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y\n", "line 1: expected exactly one column 'x'"),
        ("x,z\n1,2\n1,2,3\n", "line 3: expected 2 cells, not 3"),
        ("x\n1\nabc\n", "line 3: 'abc' in column 'x' is not a number"),
    ],
)
def test_the_filter_names_a_bad_line(tmp_path, text, message):
    result = run(tmp_path, one_test("number", "x > 1"), text)
    assert (result.returncode, result.stderr) == (2, f"error: {message}\n")


def test_the_file_is_clean_under_ruff_and_mypy(tmp_path):
    for tool in "ruff", "mypy":
        pytest.importorskip(tool)
    texts = [CHURN, "format 1 # type: nonsense\ntarget y: boolean default true"]
    texts += [to_text(random_rules(random.Random(seed))) for seed in range(25)]
    for i, text in enumerate(texts):
        (tmp_path / f"m{i}.py").write_text(rulegen.parse(text).emit("python"), encoding="utf-8")
    for command in (
        ["ruff", "check", "--isolated", "--ignore", "PLR0124", "."],
        ["ruff", "format", "--isolated", "--diff", "m0.py", "m1.py"],
        ["mypy", "--strict", "."],
    ):
        result = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout
