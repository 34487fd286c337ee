import numpy as np
import pandas as pd
import pytest

from rulegen import RulegenError
from rulegen.evaluation.costs import cost_matrix, stated_costs
from rulegen.language.ruleset import Input


def matrix(given, classes=("no", "yes"), kind="category"):
    return cost_matrix(stated_costs(given, Input("y", kind), classes), classes).tolist()


@pytest.mark.parametrize(
    "given",
    [
        "yes:no=5",
        " YES : No = 5.0 ",
        '"yes":"no"=5; no:yes=1',
        ["yes:no=5", "no:no=0"],
        {("yes", "no"): 5},
        {"yes": {"no": 5}},
        [[0, 1], [5, 0]],
        np.array([[0, 1], [5, 0]]),
        pd.DataFrame([[0, 5], [1, 0]], ["yes", "no"], ["yes", "no"]),
        pd.DataFrame({"no": {"yes": 5}, "yes": {"no": None}}),
    ],
)
def test_every_form_gives_the_same_matrix(given):
    assert matrix(given) == [[0, 1], [5, 0]]


@pytest.mark.parametrize(
    "text", [",no,yes\nno,0,1\nyes,2.5,0\n", "actual;yes;no\r\nyes;;2,5\r\n", "\ufeffactual,no\nYes,2.5"]
)
def test_a_file(text, tmp_path):
    (path := tmp_path / "costs.csv").write_bytes(text.encode())
    assert matrix(path) == matrix(str(path)) == [[0, 1], [2.5, 0]]


def test_a_file_of_numbered_classes(tmp_path):
    (path := tmp_path / "costs.csv").write_text(",0,1\n0,0,1\n1,5,0\n")
    assert matrix(path, (0, 1)) == [[0, 1], [5, 0]]


@pytest.mark.parametrize(
    ("given", "classes"),
    [
        (">50K:<=50K=5,<=50K:>50K=1", ("<=50K", ">50K")),
        ("b:c:a,b=5", ("a,b", "b:c")),
        ("5:2=5", (2, 5)),
        ({(np.int64(5), 2.0): 5}, (2, 5)),
        ("true:FALSE=5", (False, True)),
        ({(1, 0): 5}, (False, True)),
    ],
)
def test_classes_keep_their_identity(given, classes):
    assert matrix(given, classes) == [[0, 1], [5, 0]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("yess:no=5", "did you mean `yes`"),
        ("yes=5", "cannot read the costs"),
        ("absent.csv", "no file of costs"),
        ("yes:no=-1", "from 0 to"),
        ("yes:no=1,yes:no=2", "given twice"),
        ({"yes": 5}, "which class is predicted"),
        ({("yes", "no"): "high"}, "must be a number"),
        ([[0, 1, 2], [1, 0]], "must be 2 by 2"),
        (7, "must be 2 by 2"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(RulegenError, match=message):
        matrix(given)


def test_regression_has_no_costs():
    with pytest.raises(RulegenError, match="need a target with classes"):
        matrix("a:b=1", (), "number")
