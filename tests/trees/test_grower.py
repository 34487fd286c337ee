"""The encoding, and the grower as the default learner calls it."""

import numpy as np
import pytest
from pytest import approx

from rulegen.errors import RulegenError
from rulegen.trees.encoding import encode, midpoints
from rulegen.trees.grower import grow as growing
from rulegen.trees.grower.grow import grow, route
from rulegen.trees.grower.layout import EQUAL, GAIN_RATIO, GINI, SUBSET, Settings
from tests.trees.helpers import column, dataset, grown, random_table


@pytest.mark.parametrize("n_rows", [1, 300, 60_000])
@pytest.mark.parametrize("max_bins", [3, 255, None])
def test_codes_follow_the_cuts(n_rows, max_bins):
    rng = np.random.default_rng(n_rows)
    values = np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows).round(3))
    encoding = encode([column("x", values), column("blank", values * np.nan)], max_bins)
    expected = np.where(np.isnan(values), 0, 1 + np.searchsorted(encoding.scales[0].cuts, values))
    assert np.array_equal(encoding.codes, [expected, np.zeros(n_rows)])
    assert encoding.codes.max() < encoding.n_codes[0] <= (max_bins or n_rows + 1)


def test_a_value_too_rare_for_the_sample_gets_its_own_code():
    values = np.arange(400_000.0) % 2
    values[np.arange(5) * 1001] = [0.1, 0.2, 0.3, 7, -1]
    assert list(encode([column("x", values)]).scales[0].lows) == [-1, 0, 0.1, 0.2, 0.3, 1, 7]


def test_a_common_value_leaves_the_bins_to_the_others():
    values = np.append(np.zeros(9000), np.arange(1.0, 1001))
    assert np.bincount(encode([column("x", values)], 101).codes[0])[2:].max() <= 12


def test_the_rarest_categories_share_a_code():
    encoding = encode([column("c", [*"abbbcddeeee", None])], 5)
    assert (list(encoding.codes[0]), encoding.scales[0].other) == ([4, 1, 1, 1, 4, 2, 2, 3, 3, 3, 3, 0], 4)


def test_midpoints_separate_any_two_doubles():
    below = np.array([1e308, -1.7e308, 1.0, 0.0, 5e-324, np.nextafter(1.0, 2)])
    above = np.array([1.7e308, 1.7e308, np.nextafter(1.0, 2), 5e-324, 1e-323, np.nextafter(1.0, 2) + 2**-52])
    assert ((below <= midpoints(below, above)) & (midpoints(below, above) < above)).all()


@pytest.mark.parametrize(
    "settings", [Settings(GINI, SUBSET, column_share=0.5), Settings(GAIN_RATIO, EQUAL, min_leaf=3)]
)
def test_rows_are_routed_to_the_leaves_that_counted_them(settings):
    data, rng = dataset(random_table(0, 3000, gaps=0.1, n_classes=4)), np.random.default_rng(0)
    encoding, rows, weights = encode(data.features, 32), rng.integers(3000, size=2500), rng.random(3000) + 0.5
    nodes = grow(encoding, data.target.data, 4, settings, weights=weights, rows=rows)
    counts = np.zeros_like(nodes.values)
    np.add.at(counts, (route(nodes, encoding.codes, rows), data.target.data[rows]), weights[rows])
    assert np.allclose(counts, nodes.values * (nodes.records["column"] < 0)[:, None])
    assert nodes.records["weight"].min() >= settings.min_leaf


@pytest.mark.parametrize("column_share", [1, 0.5])
def test_inherited_histograms_change_nothing(column_share):
    data = dataset(random_table(1, 30_000, gaps=0.1))
    encoding, settings = encode(data.features), Settings(column_share=column_share, max_depth=9)
    inherited, recounted = (grow(encoding, data.target.data, 3, settings, weights=w) for w in (None, np.ones(30_000)))
    assert all(map(np.array_equal, inherited, recounted))


def test_the_seed_decides_which_columns_are_tried():
    data = dataset(random_table(2, 200))
    encoding, settings = encode(data.features), Settings(column_share=0.2, max_depth=1)

    def roots():
        return [grow(encoding, data.target.data, 3, settings, seed=seed).records["column"][0] for seed in range(40)]

    assert roots() == roots()
    assert set(roots()) == {0, 1, 2, 3}  # a constant column never leaves the root a leaf


def test_binned_and_exact_growth_agree_while_the_values_fit():
    data = dataset(random_table(3, 400, gaps=0.1, n_classes=0))
    binned = grow(encode(data.features), data.target.data, 0, Settings(categories=EQUAL, max_depth=4))
    assert binned.values == approx(grown(data, algorithm="cart", max_depth=4).nodes.values)


def test_a_tree_or_a_histogram_past_the_limit_is_refused(monkeypatch):
    data = dataset(random_table(4, 3000))
    monkeypatch.setattr(growing, "MOST_CELLS", 5000)
    with pytest.raises(RulegenError, match="--max-depth"):
        grown(data)
    monkeypatch.setattr(growing, "MOST_CELLS", 50)
    with pytest.raises(RulegenError, match="--max-bins"):
        grown(data)
