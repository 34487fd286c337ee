import json
import math

import numpy as np
import pytest
from pytest import approx

from rulegen import RulegenError
from rulegen.evaluation.resampling import given_folds
from rulegen.workflows.compare import contenders
from rulegen.workflows.compare.comparison import compare
from tests.classic.naive import random_table
from tests.conftest import ROOT


def book(name):
    return ROOT / "tests" / "textbook" / f"{name}.csv"


def names(**options):
    return [result.name for result in compare(book(options.pop("table", "weather")), folds=2, **options).results]


@pytest.mark.parametrize(
    ("table", "learner", "p", "n_splits", "expected"),
    [
        ("steps", "baseline", 1, 10, 2.359779),
        ("steps", "baseline", 2, 45, 2.389276),
        ("loan", "baseline", 1, 15, 0.4),
        ("loan", "baseline", 2, 105, 0.4),
        ("watermelon2", "baseline", 1, 17, 1.0),
        ("loan", "id3", 1, 15, 3 / 15),
        ("loan", "id3", 2, 105, 43 / 210),
        ("weather", "id3", 1, 14, 3 / 14),
        ("weather", "id3", 2, 91, 50 / 182),
    ],
)
def test_leave_p_out(table, learner, p, n_splits, expected):
    result = compare(book(table), algorithm="cart" if table == "steps" else "id3", prune="none", leave_out=p)
    error = result.to_frame().set_index("name").error[learner]
    assert (result.n_splits, error) == (n_splits, approx(expected, abs=1e-6))


def test_fixed_folds_give_the_mean_of_the_fold_means():
    id3 = compare(book("weather"), algorithm="id3", splits=given_folds(np.arange(14) % 5)).results[1]
    assert id3.errors == approx((1 / 3, 1 / 3, 1, 0, 0))
    assert (id3.error, id3.sd) == approx((1 / 3, np.std(id3.errors, ddof=1)))


@pytest.mark.parametrize(("penalty", "chosen"), [(5 / 56 - 1e-6, "id3"), (5 / 56, "baseline")])
def test_selection_by_structural_risk(penalty, chosen):
    result = compare(book("weather"), algorithm="id3", folds=2, penalty=penalty)
    assert [(r.size, r.training_error) for r in result.results] == [(1, approx(5 / 14)), (5, 0)]
    assert (result.best("training_error").name, result.best("structural_risk").name) == ("id3", chosen)


def test_the_losses_of_the_outlook_stump():
    stump = {"algorithm": "id3", "max_depth": 1, "resampling": "leave-one-out"}
    assert compare(book("weather"), **stump).results[1].training_error == approx(4 / 14)
    assert compare(book("weather"), loss="log", **stump).results[1].training_error == approx(0.480723, abs=1e-6)


def test_an_infinite_log_loss_is_null_in_json_unless_it_is_clipped():
    full = {"algorithm": "id3", "loss": "log", "resampling": "leave-one-out"}
    result = compare(book("weather"), **full)
    assert result.results[1].error == math.inf
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["results"][1]["error"] is None
    assert compare(book("weather"), clip=0.01, **full).results[1].error < math.log(100)


def test_every_split_refits_on_its_training_rows_alone(monkeypatch):
    seen, original = [], contenders.fit_tree
    monkeypatch.setattr(contenders, "fit_tree", lambda d, o: seen.append(d.n_rows) or original(d, o))
    compare(book("loan"), prune="rep", folds=3)
    assert seen == [15, 10, 10, 10] * 2


def test_a_tree_and_its_paths_score_alike_with_weights():
    frame, weights = random_table(0, gaps=0), np.arange(1, 151)
    options = {"algorithm": "cart", "prune": "none", "max_depth": 3, "method": "tree,paths", "folds": 3}
    _, tree, paths = compare(frame, weights=weights, **options).results
    assert (tree.errors, tree.conditions) == (paths.errors, paths.conditions)
    assert tree.errors != compare(frame, **options).results[1].errors


def test_the_contenders():
    assert names() == ["baseline", "id3", "c45 + ebp", "cart + ccp", "multivariate", "c45 + ebp + postprune", "select"]
    assert names(table="steps") == ["baseline", "cart + ccp", "cart + ccp + postprune", "select"]
    assert names(table="steps", prune="all")[1:] == ["cart", "cart + ccp", "cart + rep"]
    assert names(prune=["pep", "EBP"], confidence=0.1)[1:] == ["c45 + pep", "c45 + ebp"]


def test_an_option_reaches_the_contenders_that_can_use_it():
    options = {"algorithm": "id3", "method": "postprune,select", "folds": 2}
    _, pruned, selected = compare(book("weather"), level=0.25, max_rules=0, **options).results
    assert (pruned.training_error, selected.size) == (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "steps", "prune": "pep,rep"}, "needs classes"),
        ({"table": "steps", "loss": "log"}, "log loss does not apply"),
        ({"algorithm": "c4.5"}, "did you mean `c45`"),
        ({"prune": "pep", "confidence": 0.1}, "`--confidence` does not apply"),
        ({"algorithm": "id3", "level": 0.1}, "needs `--method postprune`"),
        ({"algorithm": "id3", "method": "select"}, "takes no `--algorithm`"),
        ({"splits": given_folds([0, 1])}, "`splits` must be"),
        ({"fold": 3}, "did you mean `folds`"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(RulegenError, match=message):
        names(**options)


def test_a_learner_past_its_limit_is_left_out_unless_it_is_the_only_one(monkeypatch):
    monkeypatch.setattr("rulegen.induction.classic.postprune.MOST_LEAVES_TIMES_ROWS", 1)
    found = compare(book("weather"), method="postprune,tree", folds=2)
    assert [result.name for result in found.results] == ["baseline", "c45 + ebp"]
    assert "left out `c45 + ebp + postprune`: 5 leaves times 14 rows" in found.notes[-1]
    with pytest.raises(RulegenError, match="over the limit"):
        compare(book("weather"), method="postprune", folds=2)


def test_the_command(cli, penguins):
    words = ["compare", penguins, "--target", "species", "--algorithm", "id3", "--algorithm", "cart", "--prune", "pep"]
    report = json.loads(cli(*words, "--resampling", "rlt", "--repeats", 3, "--json").out)
    assert [result["name"] for result in report["results"]] == ["baseline", "id3 + pep", "cart + pep"]
    assert all(len(result["errors"]) == 3 and result["error"] < 0.1 for result in report["results"][1:])
    assert "least structural risk" in cli(*words, "--folds", 2).out
    assert "limit of 10,000 splits" in cli(*words, "--leave-out", 3).err
