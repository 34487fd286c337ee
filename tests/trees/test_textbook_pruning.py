"""The pruners on the textbook tables, against independently computed values."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from rulegen.evaluation.resampling import given_folds
from rulegen.trees.grower.layout import NODE, Nodes
from rulegen.trees.pruning.cost_complexity import choose
from rulegen.trees.pruning.minimum_error import minimum_error
from rulegen.trees.pruning.pessimistic import pessimistic
from tests.trees.helpers import dataset, fitted, frame, grown, shape, upper_limit, working

Y = {"纹理=清晰": "是(9/2)", "纹理=稍糊": {"触感=硬滑": "否(4)", "触感=软粘": "是(1)"}, "纹理=模糊": "否(3)"}
NAVEL = {"脐部=凹陷": "是(4/1)", "脐部=稍凹": "是(4/2)", "脐部=平坦": "否(2)"}
COLOUR = {"色泽=青绿": "是(4/2)", "色泽=乌黑": "是(4/1)", "色泽=浅白": "否(2)"}


def close(value):
    return approx(value, abs=1e-6)


def zhou(navel_first=True):
    """Zhou's training and validation rows. He breaks a tie at the root in favour of the navel."""
    table = frame("watermelon2")
    if navel_first:
        table.insert(0, "脐部", table.pop("脐部"))
    is_training = np.isin(np.arange(1, 18), [1, 2, 3, 6, 7, 10, 14, 15, 16, 17])
    return dataset(table).take(is_training), dataset(table).take(~is_training)


def from_counts(counts):
    """A table with so many rows of the classes A and B for each combination of values."""
    rows = [
        (*values, label)
        for values, pair in counts.items()
        for label, n in zip("AB", pair, strict=True)
        for _ in range(n)
    ]
    return dataset(pd.DataFrame(rows).rename(columns=lambda at: "PQy"[at] if at < len(rows[0]) - 1 else "y"))


def by_hand(root):
    """A tree from nested tuples, with [A count, B count] for a leaf."""
    parts, records = [root], np.zeros(20, NODE)
    for at, part in enumerate(parts):
        if isinstance(part, tuple):
            records["child"][at], records["n_children"][at] = len(parts), len(part)
            parts.extend(part)

    def counts(part):
        return np.sum(list(map(counts, part)), axis=0) if isinstance(part, tuple) else np.array(part, float)

    values, records = np.array(list(map(counts, parts))), records[: len(parts)]
    records["weight"] = values.sum(axis=1)
    nodes = Nodes(records, values, np.zeros((len(parts), 4), np.uint64))
    return grown(from_counts({"p": (1, 1)})).rebuilt(nodes, records["n_children"] == 0)


def figures(result, *names):
    return working(result)[list(names)].to_numpy()


def test_tree_z():
    texture = {"纹理=清晰": "否(1)", "纹理=稍糊": "是(1)", "纹理=模糊": "是(0)"}
    curled = {
        "根蒂=蜷缩": "否(1)",
        "根蒂=稍蜷": {"色泽=青绿": "是(1)", "色泽=乌黑": texture, "色泽=浅白": "是(0)"},
        "根蒂=硬挺": "是(0)",
    }
    sunken = {"色泽=青绿": "是(1)", "色泽=乌黑": "是(2)", "色泽=浅白": "否(1)"}
    training, validation = zhou()
    assert shape(grown(training)) == {"脐部=凹陷": sunken, "脐部=稍凹": curled, "脐部=平坦": "否(2)"}
    curled["根蒂=稍蜷"]["色泽=乌黑"] = "是(2/1)"
    assert shape(grown(training, pruning=validation, prune="rep", strict=True)) == {**NAVEL, "脐部=稍凹": curled}


@pytest.mark.parametrize(
    ("options", "navel_first", "file_order"),
    [
        ({"max_depth": 0}, (1, 3), (1, 3)),
        ({}, (11, 3), (9, 2)),
        ({"validate": True}, (3, 5), (3, 4)),
        ({"prune": "rep", "strict": True}, (7, 5), (5, 4)),
        ({"prune": "rep"}, (3, 5), (3, 4)),
    ],
)
def test_pruning_by_validation_rows(options, navel_first, file_order):
    for (training, validation), expected, stump in ((zhou(), navel_first, NAVEL), (zhou(False), file_order, COLOUR)):
        tree = grown(training, pruning=validation if options.keys() & {"validate", "prune"} else None, **options)
        assert (tree.n_leaves, (tree.predict(validation.table) == validation.target.data).sum()) == expected
        assert tree.n_leaves != 3 or shape(tree) == stump


@pytest.mark.parametrize("rule", ["1se", "min"])
def test_ccp_with_a_pruning_set(rule):
    result = fitted(*zhou(), prune="ccp", ccp_rule=rule)
    expected = [[0, 11, 0, 4 / 7], [0.025, 7, 0.1, 3 / 7], [0.05, 3, 0.3, 2 / 7], [0.1, 1, 0.5, 4 / 7]]
    assert figures(result, "alpha", "leaves", "training cost", "held-out loss") == close(np.array(expected))
    assert working(result)["standard error"][2] * 7 == close(1.195229)
    assert shape(result.tree) == NAVEL
    by_gini = fitted(*zhou(), prune="ccp", ccp_score="gini")
    assert list(working(by_gini)["held-out loss"]) == close([1.142857, 0.730159, 0.339286, 0.5])


def test_the_one_standard_error_rule_includes_its_limit():
    losses = np.array([25, 20, 22, 24, 31]) / 100
    errors = np.sqrt(losses * (1 - losses) / 100)
    assert (choose(losses, errors, within_error=False), choose(losses, errors, within_error=True)) == (1, 3)


@pytest.mark.parametrize(
    ("name", "algorithm", "cost", "alphas", "leaves"),
    [
        ("loan", "cart", "error", [0, 0.2], [3, 1]),
        ("loan", "cart", "impurity", [0, 0.24], [3, 1]),
        ("weather", "id3", "error", [0, 5 / 56], [5, 1]),
        ("watermelon2", "id3", "error", [0, 1 / 51, 1 / 34, 1 / 17, 5 / 34], [9, 6, 4, 3, 1]),
        ("watermelon2", "id3", "impurity", [0, 0.026144, 0.052288, 0.094118, 0.110573], [9, 6, 4, 3, 1]),
        (
            "steps",
            "cart",
            "error",
            [0, 0.000125, 0.00098, 0.002, 0.003125, 0.0050625, 0.00522667, 0.018375, 0.15810667, 1.71842017],
            range(10, 0, -1),
        ),
    ],
)
def test_alpha_sequences(name, algorithm, cost, alphas, leaves):
    options = {"algorithm": algorithm, "prune": "ccp", "ccp_cost": cost}
    sequence = working(fitted(name, alpha=0, **options))
    assert (list(sequence.alpha), list(sequence.leaves)) == (close(alphas), list(leaves))
    assert [grown(name, alpha=alpha, **options).n_leaves for alpha in sequence.alpha] == list(leaves)


@pytest.mark.parametrize(("rule", "n_leaves"), [("min", 9), ("1se", 3)])
def test_ccp_by_cross_validation(rule, n_leaves):
    result = fitted("steps", folds=given_folds(np.arange(10) % 5), algorithm="cart", prune="ccp", ccp_rule=rule)
    losses = [0.410090, 0.410090, 0.417548, 0.412548, 0.467514, 0.467514, 0.484815, 0.555565, 0.885549, 2.084719]
    assert list(working(result)["held-out loss"]) == close(losses)
    assert (working(result)["standard error"][1], result.tree.n_leaves) == close((0.318298, n_leaves))


def test_pep():
    names = "rows", "as a leaf", "as a subtree", "standard error"
    result = pessimistic(by_hand((([20, 2], [3, 4]), ([1, 14], [5, 1]))))
    assert figures(result, *names) == close(
        np.array([[50, 21.5, 9, 2.716616], [29, 6.5, 6, 2.181426], [21, 6.5, 3, 1.603567]])
    )
    assert list(working(result).verdict) == ["keep", "prune", "keep"]
    result = fitted("watermelon2", prune="pep")
    assert figures(result, *names) == close(
        np.array([[17, 8.5, 4.5, 1.819017], [9, 2.5, 3, 1.414214], [5, 1.5, 1, 0.894427]])
    )
    assert shape(result.tree) == {**Y, "纹理=稍糊": "否(5/1)"}
    assert [grown(name, prune="pep").n_leaves for name in ("loan", "weather")] == [3, 5]


def test_mep_by_hand():
    tree = by_hand((([3, 2], [1, 0]), (([1, 1], [0, 1]), [1, 0])))
    result = minimum_error(tree, m=2)
    expected = [[0.4, 0.444444], [0.375, 0.412698], [0.5, 0.383333], [0.416667, 0.378333]]
    assert figures(result, "static error", "dynamic error") == close(np.array(expected))
    assert result.tree.n_leaves == 3
    assert figures(pessimistic(tree), "as a leaf", "as a subtree", "standard error") == close(
        np.array([[4.5, 5.5, 1.573213]])
    )


@pytest.mark.parametrize(
    ("options", "rows", "errors", "n_leaves"),
    [
        ({}, 17, [0.473684, 0.214566], 9),
        ({"m": 8}, 9, [0.352941, 0.368471], 4),
        ({"m": 8, "priors": "shares"}, 9, [0.366782, 0.378526], 4),
    ],
)
def test_mep(options, rows, errors, n_leaves):
    result = fitted("watermelon2", prune="mep", **options)
    assert list(working(result).set_index("rows").loc[rows, ["static error", "dynamic error"]]) == close(errors)
    assert result.tree.n_leaves == n_leaves
    assert n_leaves == 9 or shape(result.tree) == Y


def test_choosing_m():
    grid = working(fitted("weather", folds=given_folds(np.arange(14) % 5), prune="mep", prune_folds=5), 0)
    assert list(grid["held-out errors"]) == [5, 5, 5, 5, 4, 5, 5, 3, 3]
    assert list(grid.m[grid.chosen]) == [64]


def test_upper_limits():
    cases = [(0, 1), (0, 6), (0, 9), (1, 16), (1, 2), (2, 6), (5, 14), (10, 100), (0.5, 4), (2, 2.4)]
    expected = [0.75, 0.206299, 0.142756, 0.156681, 0.898121, 0.557098, 0.485357, 0.128147, 0.420120, 0.945]
    assert [upper_limit(*case) for case in cases] == close(expected)
    assert upper_limit(1, 16, 0.1) == close(0.228005)


def test_ebp():
    names = "as a leaf", "as a subtree", "largest branch"
    quinlan = fitted(from_counts({"p": (6, 0), "q": (9, 0), "r": (0, 1)}), prune="ebp")
    assert (list(figures(quinlan, *names)[0, :2]), quinlan.tree.n_leaves) == (close([2.506894, 3.272601]), 1)
    weather = fitted("weather", prune="ebp")
    assert (list(figures(weather, *names)[-1]), weather.tree.n_leaves) == (close([6.794993, 5.391810, 6.752978]), 5)
    melon = fitted("watermelon2", prune="ebp")
    by_rows = working(melon).set_index("rows")[list(names)]
    assert by_rows.loc[[3, 9]].to_numpy() == close(
        np.array([[2.056864, 2.25, 2.546241], [3.513481, 4.017573, 3.513481]])
    )
    assert (shape(melon.tree), by_rows["as a subtree"][17]) == (Y, close(6.545173))


def test_grafting():
    data = from_counts(
        {("p1", "q1"): (1, 0), ("p1", "q2"): (6, 0), ("p2", "q1"): (1, 0), ("p2", "q2"): (4, 3), ("p2", "q3"): (3, 6)}
    )
    unpruned = {"P=p1": "A(7)", "P=p2": {"Q=q1": "A(1)", "Q=q2": "A(7/3)", "Q=q3": "B(9/3)"}}
    assert shape(grown(data)) == shape(grown(data, prune="ebp", graft=False)) == unpruned
    result = fitted(data, prune="ebp")
    expected = [[9.907905, 9.674949, 9.907905], [11.192426, 10.932601, 10.238287]]
    assert figures(result, "as a leaf", "as a subtree", "largest branch")[:2] == close(np.array(expected))
    assert shape(result.tree) == {"Q=q1": "A(2)", "Q=q2": "A(13/3)", "Q=q3": "B(9/3)"}
