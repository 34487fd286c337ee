"""Criteria and unpruned trees on the textbook tables, against independently computed values."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from rulegen import textbook as tb
from rulegen.trees.gaps import imputed
from tests.trees.helpers import dataset, fitted, frame, grown, shape, textbook

WEATHER = {
    "outlook=sunny": {"humidity=high": "no(3)", "humidity=normal": "yes(2)"},
    "outlook=overcast": "yes(4)",
    "outlook=rainy": {"windy=false": "yes(3)", "windy=true": "no(2)"},
}
STUMP = {"outlook=sunny": "no(5/2)", "outlook=overcast": "yes(4)", "outlook=rainy": "yes(5/2)"}
BLURRED = {"纹理=稍糊": {"触感=硬滑": "否(4)", "触感=软粘": "是(1)"}, "纹理=模糊": "否(3)"}


def close(value):
    return approx(value, abs=1e-6)


def root_scores(data, figure, **options):
    result = fitted(data, scores=True, max_depth=1, **options)
    return {each.test.replace('"', ""): each.figures[figure] for each in result.candidates}


@pytest.mark.parametrize(
    ("name", "entropy", "gini"),
    [("loan", 0.970951, 0.48), ("watermelon2", 0.997503, 0.498270), ("weather", 0.940286, 0.459184)],
)
def test_impurity_of_the_root(name, entropy, gini):
    labels = frame(name).iloc[:, -1]
    assert (tb.entropy(labels), tb.gini(labels)) == close((entropy, gini))
    assert [grown(name, algorithm=a).nodes.records["impurity"][0] for a in ("id3", "cart")] == close([entropy, gini])


@pytest.mark.parametrize(
    ("name", "column", "gain", "information", "ratio", "multiway", "binary"),
    [
        ("loan", "年龄", 0.083007, 1.584963, 0.052372, 0.426667, {"青年": 0.44, "中年": 0.48, "老年": 0.44}),
        ("loan", "有工作", 0.323650, 0.918296, 0.352447, 0.32, {"是": 0.32}),
        ("loan", "有自己的房子", 0.419973, 0.970951, 0.432538, 0.266667, {"是": 0.266667}),
        (
            "loan",
            "信贷情况",
            0.362990,
            1.565596,
            0.231854,
            0.284444,
            {"一般": 0.32, "好": 0.474074, "非常好": 0.363636},
        ),
        (
            "watermelon2",
            "色泽",
            0.108125,
            1.579863,
            0.068440,
            0.427451,
            {"青绿": 0.497326, "乌黑": 0.456328, "浅白": 0.437255},
        ),
        (
            "watermelon2",
            "根蒂",
            0.142675,
            1.402081,
            0.101759,
            0.422269,
            {"蜷缩": 0.455882, "稍蜷": 0.495798, "硬挺": 0.439216},
        ),
        (
            "watermelon2",
            "敲声",
            0.140781,
            1.332820,
            0.105627,
            0.423529,
            {"浊响": 0.450420, "沉闷": 0.494118, "清脆": 0.439216},
        ),
        (
            "watermelon2",
            "纹理",
            0.380592,
            1.446648,
            0.263085,
            0.277124,
            {"清晰": 0.285948, "稍糊": 0.437255, "模糊": 0.403361},
        ),
        (
            "watermelon2",
            "脐部",
            0.289159,
            1.548565,
            0.186727,
            0.344538,
            {"凹陷": 0.415126, "稍凹": 0.497326, "平坦": 0.361991},
        ),
        ("watermelon2", "触感", 0.006046, 0.873981, 0.006918, 0.494118, {"硬滑": 0.494118}),
        (
            "weather",
            "outlook",
            0.246750,
            1.577406,
            0.156428,
            0.342857,
            {"sunny": 0.393651, "overcast": 0.357143, "rainy": 0.457143},
        ),
        (
            "weather",
            "temperature",
            0.029223,
            1.556657,
            0.018773,
            0.440476,
            {"hot": 0.442857, "mild": 0.458333, "cool": 0.45},
        ),
        ("weather", "humidity", 0.151836, 1, 0.151836, 0.367347, {"high": 0.367347}),
        ("weather", "windy", 0.048127, 0.985228, 0.048849, 0.428571, {False: 0.428571}),
    ],
)
def test_scores_of_a_category(name, column, gain, information, ratio, multiway, binary):
    values, labels = frame(name)[column], frame(name).iloc[:, -1]
    public = tb.gain(values, labels), tb.split_information(values), tb.gain_ratio(values, labels)
    compiled = [root_scores(name, f, algorithm="c45")[column] for f in ("gain", "split information", "gain ratio")]
    assert [*public, *compiled] == close([gain, information, ratio] * 2)
    assert tb.conditional_entropy(values, labels) == close(tb.entropy(labels) - gain)
    assert tb.gini_index(values, labels) == close(multiway)
    assert root_scores(name, "gini index", criterion="gini")[column] == close(multiway)
    for value, expected in binary.items():
        assert tb.gini_index(values == value, labels) == close(expected)
        assert root_scores(name, "gini index", algorithm="cart")[f"{column} = {str(value).lower()}"] == close(expected)


@pytest.mark.parametrize(
    ("name", "column", "by_gain", "ratio", "by_gini", "by_four", "by_nine"),
    [
        (
            "watermelon3",
            "密度",
            (0.3815, 0.262439),
            0.333414,
            (0.3815, 0.361991),
            (0.3492, 0.186138),
            (0.4023, 0.262439),
        ),
        (
            "watermelon3",
            "含糖率",
            (0.126, 0.349294),
            0.399658,
            (0.2045, 0.285948),
            (0.1256, 0.349294),
            (0.1256, 0.349294),
        ),
        (
            "weather_numeric",
            "temperature",
            (84, 0.113401),
            0.305471,
            (84, 0.395604),
            (76.6, 0.025078),
            (70.3, 0.045334),
        ),
        (
            "weather_numeric",
            "humidity",
            (82.5, 0.151836),
            0.151836,
            (82.5, 0.367347),
            (83.6, 0.151836),
            (80.5, 0.151836),
        ),
    ],
)
def test_best_threshold(name, column, by_gain, ratio, by_gini, by_four, by_nine):
    table = frame(name)[[column, frame(name).columns[-1]]]

    def best(figure, **options):
        result = fitted(dataset(table), scores=True, max_depth=1, **options)
        [chosen] = [each for each in result.candidates if each.verdict == "chosen"]
        return result.tree.nodes.records["threshold"][0], chosen.figures[figure]

    assert best("gain") == close(by_gain)
    assert best("gain ratio", algorithm="c45") == close((by_gain[0], ratio))
    assert best("gini index", algorithm="cart") == close(by_gini)
    assert best("gain", breakpoints=4) == close(by_four)
    assert best("gain", numeric="equal-width") == close(by_nine)
    assert tb.gain_ratio(table[column], table.iloc[:, -1], by_gain[0]) == close(ratio)


def test_gini_coefficient():
    assert [tb.gini_coefficient(incomes) for incomes in ([3, 1, 2, 4], [0, 0, 0, 1])] == close([0.25, 0.75])


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_loan_and_weather(algorithm):
    loan = {"有自己的房子=是": "是(6)", "有自己的房子=否": {"有工作=是": "是(3)", "有工作=否": "否(6)"}}
    assert shape(grown("loan", algorithm=algorithm)) == loan
    assert shape(grown("weather", algorithm=algorithm)) == WEATHER


def test_cart_trees():
    loan = {"有自己的房子!=否": "是(6)", "有自己的房子=否": {"有工作!=否": "是(3)", "有工作=否": "否(6)"}}
    assert shape(grown("loan", algorithm="cart")) == loan
    high = {"outlook=sunny": "no(3)", "outlook!=sunny": {"windy=false": "yes(1)", "windy=true": "no(1)"}}
    normal = {"windy=false": "yes(3)", "windy=true": {"outlook=sunny": "yes(1)", "outlook!=sunny": "no(1)"}}
    weather = {"outlook=overcast": "yes(4)", "outlook!=overcast": {"humidity=high": high, "humidity!=high": normal}}
    assert shape(grown("weather", algorithm="cart")) == weather
    soft = {"色泽=青绿": {"根蒂=稍蜷": "是(1)", "根蒂!=稍蜷": "否(1)"}, "色泽!=青绿": "否(1)"}
    assert shape(grown("watermelon2", algorithm="cart")) == {
        "纹理=清晰": {"触感=硬滑": "是(6)", "触感!=硬滑": soft},
        "纹理!=清晰": {"色泽=乌黑": {"敲声=浊响": "是(1)", "敲声!=浊响": "否(1)"}, "色泽!=乌黑": "否(6)"},
    }


def test_the_average_gain_filter():
    expected = {**WEATHER, "outlook=sunny": {"humidity<=77.5": "yes(2)", "humidity>77.5": "no(3)"}}
    assert shape(grown("weather_numeric")) == shape(grown("weather_numeric", algorithm="c45")) == expected
    plain = grown("weather_numeric", algorithm="c45", gain_filter=False)
    assert (next(iter(shape(plain))), plain.n_leaves) == ("temperature<=84", 9)


def test_watermelon_by_id3():
    colour = {"色泽=青绿": "是(1)", "色泽=乌黑": {"触感=硬滑": "是(1)", "触感=软粘": "否(1)"}, "色泽=浅白": "是(0)"}
    clear = {"根蒂=蜷缩": "是(5)", "根蒂=稍蜷": colour, "根蒂=硬挺": "否(1)"}
    assert shape(grown("watermelon2")) == {"纹理=清晰": clear, **BLURRED}
    tied = [c.test for c in fitted("watermelon2", scores=True).candidates if c.figures["gain"] == close(0.458106)]
    assert tied == ["根蒂", "脐部", "触感"]
    assert shape(grown("watermelon3")) == {"纹理=清晰": {"密度<=0.3815": "否(2)", "密度>0.3815": "是(7)"}, **BLURRED}


@pytest.mark.parametrize("gain_filter", [True, False])
def test_watermelon_by_c45(gain_filter):
    green = {"根蒂=蜷缩": "是(0)", "根蒂=稍蜷": "是(1)", "根蒂=硬挺": "否(1)"}
    clear = {"触感=硬滑": "是(6)", "触感=软粘": {"色泽=青绿": green, "色泽=乌黑": "否(1)", "色泽=浅白": "否(0)"}}
    assert shape(grown("watermelon2", algorithm="c45", gain_filter=gain_filter)) == {"纹理=清晰": clear, **BLURRED}
    assert "含糖率<=0.126" in shape(grown("watermelon3", algorithm="c45", gain_filter=gain_filter))


def test_regression():
    errors = [15.723089, 12.083388, 8.365638, 5.775475, 3.911320, 1.930008, 8.009810, 11.735400, 15.738600]
    assert root_scores("steps", "squared error", algorithm="cart") == close(
        {f"x <= {at + 1.5}": e for at, e in enumerate(errors)}
    )
    assert shape(grown("steps", algorithm="cart", max_depth=1)) == {"x<=6.5": 6.236667, "x>6.5": 8.9125}
    tree = grown("steps", algorithm="cart", max_depth=2)
    assert shape(tree) == {"x<=6.5": {"x<=3.5": 5.723333, "x>3.5": 6.75}, "x>6.5": {"x<=8.5": 8.8, "x>8.5": 9.025}}
    assert (tree.outcomes[0], tree.errors[0], tree.errors[tree.is_leaf].sum()) == close((7.307, 19.11421, 0.298317))


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({"max_depth": 1}, STUMP),
        ({"min_split": 6}, STUMP),
        ({"min_leaf": 3}, STUMP),
        ({"max_depth": 0}, "yes(14/5)"),
        ({"min_impurity": 0.95}, "yes(14/5)"),
        ({"min_gain": 0.25}, "yes(14/5)"),
        ({"min_split": 5}, WEATHER),
        ({"min_impurity": 0.9}, WEATHER),
        ({"min_gain": 0.24}, WEATHER),
    ],
)
def test_pre_pruning(limit, expected):
    assert shape(grown("weather", **limit)) == expected


def test_leaves_give_distributions():
    rows = pd.DataFrame({"outlook": [None, "sunny", "foggy"], "humidity": ["high", None, "high"], "windy": False})
    assert list(tb.grow_tree(frame("weather"), algorithm="id3").predict_proba(rows)["yes"]) == close(
        [9 / 14, 0.4, 9 / 14]
    )
    assert tb.grow_tree(frame("weather"), algorithm="id3", max_depth=1).predict_proba(rows)["yes"][1] == close(0.4)


@pytest.mark.parametrize(
    ("figure", "function", "expected"),
    [
        ("gain", tb.gain, [0.251966, 0.171178, 0.144803, 0.423560, 0.288825, 0.005713]),
        (
            "split information",
            lambda v, _: tb.split_information(v),
            [1.954247, 1.783859, 1.757484, 1.851227, 1.872670, 1.332820],
        ),
        ("gain ratio", tb.gain_ratio, [0.128932, 0.095960, 0.082392, 0.228800, 0.154232, 0.004286]),
    ],
)
def test_scores_with_gaps(figure, function, expected):
    *columns, labels = (cells for _, cells in frame("watermelon2a").items())
    assert [function(cells, labels) for cells in columns] == close(expected)
    assert list(root_scores("watermelon2a", figure, algorithm="c45").values()) == close(expected)


def test_one_blank_outlook():
    table = frame("weather")
    table.loc[11, "outlook"] = ""
    scores = tb.grow_tree(table, scores=True).scores().iloc[0]
    assert list(scores[["gain", "split information", "gain ratio"]]) == close([0.199041, 1.809200, 0.110016])
    assert tb.gain_ratio(table.outlook, table.play) == close(0.110016)


def test_fractional_weights():
    tree = grown("watermelon2a")
    assert list(tree.weights[tree.children[0]]) == close([7.933333, 5.666667, 3.4])
    assert {text: next(iter(below))[:2] for text, below in shape(tree).items()} == {
        "纹理=清晰": "根蒂",
        "纹理=稍糊": "敲声",
        "纹理=模糊": "色泽",
    }
    assert tree.n_leaves == 14
    row, _, share = grown("watermelon2a", max_depth=1).arrivals(textbook("watermelon2a").table)
    assert sorted(share[row == 7]) == sorted(share[row == 9]) == close([3 / 15, 5 / 15, 7 / 15])


def test_dropping_rows():
    assert shape(grown("watermelon2a", on_missing="drop")) == {
        "色泽=青绿": "是(1)",
        "色泽=乌黑": "是(1)",
        "色泽=浅白": "否(2)",
    }


def test_filling_in_while_growing():
    colour = {"色泽=乌黑": "否(1)", "色泽=青绿": "是(1)", "色泽=浅白": "是(0)"}
    navel = {"脐部=凹陷": "否(1)", "脐部=稍凹": "是(2)", "脐部=平坦": "是(0)"}
    assert shape(grown("watermelon2a", on_missing="fill")) == {
        "纹理=清晰": {"根蒂=蜷缩": "是(5)", "根蒂=稍蜷": colour, "根蒂=硬挺": "是(0)"},
        "纹理=稍糊": {"敲声=浊响": navel, "敲声=沉闷": "否(3)", "敲声=清脆": "否(0)"},
        "纹理=模糊": "否(4)",
    }


def test_filling_in_a_whole_table():
    before = textbook("watermelon2a")
    pairs = zip(before.features, imputed(before).features, strict=True)
    filled = {row + 1: new.value(row) for old, new in pairs for row in np.flatnonzero(old.missing())}
    rows, values = (
        [1, 2, 3, 5, 6, 8, 9, 10, 11, 12, 13, 15, 17],
        "乌黑 硬滑 浊响 乌黑 稍凹 稍糊 稍蜷 模糊 软粘 浊响 浅白 稍凹 稍蜷",
    )
    assert filled == dict(zip(rows, values.split(), strict=True))


@pytest.mark.parametrize(
    ("name", "pure_rows", "first", "pairs", "second", "n_leaves"),
    [
        (
            "loan",
            [0, 5, 6, 4],
            "有自己的房子",
            {"年龄": (0.188889, 8), "有工作": (0, 15), "信贷情况": (0.133333, 11)},
            "有工作",
            4,
        ),
        (
            "weather",
            [4, 0, 0, 0],
            "outlook",
            {"temperature": (0.238095, 7), "humidity": (0.166667, 9), "windy": (0.166667, 9)},
            "humidity",
            8,
        ),
        (
            "watermelon2",
            [0, 2, 2, 3, 4, 0],
            "脐部",
            {
                "色泽": (0.313725, 6),
                "根蒂": (0.141176, 12),
                "敲声": (0.254902, 6),
                "纹理": (0.156863, 11),
                "触感": (0.324930, 4),
            },
            "根蒂",
            10,
        ),
    ],
)
def test_multivariate_trees(name, pure_rows, first, pairs, second, n_leaves):
    table, result = frame(name), fitted(name, algorithm="multivariate", scores=True)
    labels, at_root = table.iloc[:, -1], {each.test: each for each in result.candidates if each.node == 0}
    for column, rows in zip(table, pure_rows, strict=False):
        assert [tb.dependency(table[column], labels), at_root[column].figures["dependency"]] == close(
            [rows / len(table)] * 2
        )
    for column, (dispersion, rows) in pairs.items():
        expected = close([rows / len(table), dispersion])
        assert [measure(table[[first, column]], labels) for measure in (tb.dependency, tb.dispersion)] == expected
        assert list(at_root[f"{first}, {column}"].figures.values()) == expected
    assert at_root[f"{first}, {second}"].verdict == "chosen"
    assert result.tree.n_leaves == n_leaves
    assert list(tb.grow_tree(table, algorithm="multivariate").predict(table)) == list(labels)
