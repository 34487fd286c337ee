"""Unpruned CART and its cost-complexity path are scikit-learn's, wherever that does not hang on its random ties."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rulegen.textbook import grow_tree


def problem(seed, task, n_rows, n_columns):
    rng = np.random.default_rng(seed)
    # scikit-learn splits in single precision.
    numbers = rng.normal(size=(n_rows + 500, n_columns)).astype(np.float32).astype(float)
    signal = numbers[:, 0] * numbers[:, -1] + np.sin(2 * numbers[:, 0]) + rng.normal(size=len(numbers)) / 2
    table = (
        pd.DataFrame(numbers)
        .add_prefix("x")
        .assign(y=signal if task == "regression" else np.digitize(signal, [-0.5, 0.5]))
    )
    return table[:n_rows], table[n_rows:], rng.integers(1, 64, n_rows) / 16  # with rounded sums, they split pure nodes


@pytest.mark.parametrize(
    ("task", "peer"), [("classification", DecisionTreeClassifier), ("regression", DecisionTreeRegressor)]
)
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "limits", "their_limits"),
    [
        (300, 1, {}, {}),
        (6000, 4, {"max_depth": 4}, {"max_depth": 4}),
        (600, 3, {"min_leaf": 25}, {"min_samples_leaf": 25}),
    ],
)
def test_same_tree_and_path(task, peer, n_rows, n_columns, limits, their_limits):
    n_compared = 0
    for seed in range(4):
        table, fresh, weights = problem(seed, task, n_rows, n_columns)
        weights = None if "min_leaf" in limits else weights  # their minimum counts rows, and ours weights
        x, y, new = table.iloc[:, :-1], table.y, fresh.iloc[:, :-1]
        first, *others = (peer(random_state=state, **their_limits).fit(x, y, weights) for state in range(5))
        if not all(np.array_equal(first.apply(new), other.apply(new)) for other in others):
            continue
        n_compared += 1
        options = {"task": task, "algorithm": "cart", "weights": weights, **limits}
        tree = grow_tree(table, prune="none", **options)
        assert tree.n_leaves == first.get_n_leaves()
        assert tree.predict(fresh) == approx(first.predict(new))
        if task == "classification":
            assert tree.predict_proba(fresh).to_numpy() == approx(first.predict_proba(new))
        path = first.cost_complexity_pruning_path(x, y, weights)
        is_last = np.append(np.diff(path.ccp_alphas) > 1e-9 * path.ccp_alphas[1:], True)  # they list ties one by one
        [steps] = grow_tree(table, ccp_cost="impurity", alpha=0, **options).steps()
        assert list(steps["alpha"]) == approx(path.ccp_alphas[is_last], abs=1e-12)
        assert list(steps["training cost"]) == approx(path.impurities[is_last], abs=1e-12)
    assert n_compared >= 2
