"""The compiled grower and the pruners, against their naive twins on random tables full of ties and gaps."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from rulegen import textbook as tb
from rulegen.trees.gaps import imputed
from rulegen.trees.pruning import error_based
from tests.trees import naive
from tests.trees.helpers import dataset, fitted, grown, random_table, upper_limit, working

CRITERIA = {"id3": "gain", "c45": "gain_ratio", "cart": "gini"}


def rows_of(table, weights=None):
    table = table.assign(weight=1.0 if weights is None else weights)
    return table.astype(object).where(table.notna(), None).to_dict("records")


def twin(table, algorithm, weights=None, **limits):
    levels = {
        name: None if cells.dtype.kind == "f" else list(cells.dropna().unique())
        for name, cells in table.iloc[:, :-1].items()
    }
    criterion = "variance" if table.y.dtype.kind == "f" else CRITERIA[algorithm]
    return naive.grow(
        rows_of(table, weights),
        levels,
        criterion,
        algorithm != "cart",
        lightest=1 if weights is None else weights.min(),
        **limits,
    )


def outline(tree):
    columns = tree.nodes.records["column"]
    return [
        (None if branch.n_leaves else tree.features[columns[branch.node]].name, approx(branch.weight, abs=1e-6))
        for branch in tree.outline
        if branch.weight
    ]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("algorithm", "on_missing", "n_classes"),
    [
        ("id3", "fractional", 3),
        ("c45", "fractional", 2),
        ("c45", "fractional", 5),
        ("cart", "fractional", 3),
        ("cart", "side", 2),
        ("cart", "side", 5),
        ("c45", "fractional", 20),
        ("cart", "side", 20),
        ("cart", "side", 0),
        ("cart", "fractional", 0),
    ],
)
def test_growth(seed, algorithm, on_missing, n_classes):
    table = random_table(seed, 50, gaps=0.12 * (seed % 4 > 0), n_classes=n_classes)
    weights = np.random.default_rng(seed).choice([0.5, 1, 2.25], 50) if seed % 2 else None
    min_leaf = 3 * (seed % 3 == 0)
    tree = grown(dataset(table, weights), algorithm=algorithm, on_missing=on_missing, min_leaf=min_leaf, max_depth=6)
    assert outline(tree) == naive.outline(
        twin(table, algorithm, weights, side=on_missing == "side", min_leaf=min_leaf, depth=6)
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_best_subset_is_found(seed, n_classes):
    table = random_table(seed, 60, gaps=0.1, n_classes=n_classes)[["b", "y"]]
    rows, criterion = rows_of(table), "gini" if n_classes else "variance"
    costs = []
    for size in range(1, 4):
        for subset in itertools.combinations({row["b"] for row in rows}, size):
            sides = [[row for row in rows if (row["b"] in subset) == inside] for inside in (True, False)]
            costs.append(sum(len(side) * naive.impurity(side, criterion) for side in sides))
    tree = grown(dataset(table), algorithm="cart", subsets=True, max_depth=1)
    assert tree.weights[1:] @ tree.nodes.records["impurity"][1:] == approx(min(costs))


@pytest.mark.parametrize("seed", range(10))
def test_equal_width_breakpoints(seed):
    table, count = random_table(seed, 30)[["c", "y"]], 1 + 3 * seed
    points = [table.c.min() + j * (table.c.max() - table.c.min()) / (count + 1) for j in range(1, count + 1)]
    best = max(points, key=lambda point: round(tb.gain(table.c, table.y, point), 9))
    assert grown(dataset(table), breakpoints=count).nodes.records["threshold"][0] == approx(best)


@pytest.mark.parametrize("seed", range(8))
def test_multivariate_choice(seed):
    table = random_table(seed, 25, gaps=0.1).drop(columns=["c", "same"]).astype("string")
    columns = list(table)[:-1]
    first = max(
        columns, key=lambda c: (round(tb.dependency(table[c], table.y), 9), -round(tb.dispersion(table[c], table.y), 9))
    )
    pairs = [[first]] + [[first, column] for column in columns if column != first]
    best = min(
        pairs, key=lambda pair: (round(tb.dispersion(table[pair], table.y), 9), len(table[pair].drop_duplicates()))
    )
    tree = grown(dataset(table), algorithm="multivariate", max_depth=1)
    assert {item.name for item in tree.inputs} == set(best)
    assert sorted(tree.weights[1:]) == sorted(table.groupby(best, dropna=False).size())
    assert list(np.bincount(tree.arrivals(dataset(table).table).node)[1:]) == list(tree.weights[1:])


@pytest.mark.parametrize("seed", range(4))
def test_most_similar_rows(seed):
    table = random_table(seed, 40, gaps=0.15)
    rows = rows_of(table)
    spans = {
        name: cells.max() - cells.min() if cells.dtype.kind == "f" else None
        for name, cells in table.iloc[:, :-1].items()
    }
    for column in imputed(dataset(table)).features:
        expected = [row if row[column.name] is not None else naive.donor(rows, row, column.name, spans) for row in rows]
        assert [column.value(at) for at in range(40)] == [row[column.name] for row in expected]
        filled = table.assign(**{column.name: pd.Series([row[column.name] for row in expected])})
        stump = fitted(dataset(table), on_missing="similar", max_depth=1).tree
        if stump.inputs == [column.input]:
            arrived = stump.arrivals(dataset(filled).table).node
            assert list(np.bincount(arrived, minlength=stump.n_nodes)[1:]) == list(stump.weights[1:])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_alpha_sequence(seed, algorithm):
    table = random_table(seed, 70)
    sequence = working(fitted(dataset(table), algorithm=algorithm, prune="ccp", alpha=0, min_leaf=2))
    expected = naive.alpha_sequence(twin(table, algorithm, min_leaf=2))
    assert sequence[["alpha", "leaves"]].to_numpy() == approx(np.array(expected))


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_error_based_pruning(algorithm, monkeypatch):
    monkeypatch.setattr(error_based, "_FIRST_ROOM", 1)
    n_grafts = 0
    for seed in range(8):
        table = random_table(seed, 150, n_classes=2)
        result = fitted(dataset(table), algorithm=algorithm, prune="ebp")
        expected = naive.error_based(twin(table, algorithm), upper_limit)
        assert (outline(result.tree), result.tree.n_leaves) == (naive.outline(expected), len(naive.leaves(expected)))
        n_grafts += (working(result).verdict == "graft").sum()
    assert n_grafts > 5
