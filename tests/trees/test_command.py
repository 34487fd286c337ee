import json
import shutil
from pathlib import Path

from rulegen.trees import candidates
from tests.trees.helpers import TEXTBOOK

WEATHER = TEXTBOOK / "weather.csv"


def test_the_tree_as_text(cli):
    run = cli("tree", WEATHER, "--algorithm", "id3")
    assert run.out.splitlines() == [
        "ID3 tree for play: 5 leaves, depth 2, unpruned",
        "",
        'all rows  ["no": 5, "yes": 9]',
        '├─ outlook = "sunny"  ["no": 3, "yes": 2]',
        '│  ├─ humidity = "high" → "no"  ["no": 3]',
        '│  └─ humidity = "normal" → "yes"  ["yes": 2]',
        '├─ outlook = "overcast" → "yes"  ["yes": 4]',
        '└─ outlook = "rainy"  ["no": 2, "yes": 3]',
        '   ├─ windy = false → "yes"  ["yes": 3]',
        '   └─ windy = true → "no"  ["no": 2]',
    ]
    assert "the target is the last column" in run.err


def test_scores_say_why_a_higher_ratio_lost(cli):
    lines = [
        " ".join(line.split()) for line in cli("tree", TEXTBOOK / "weather_numeric.csv", "--scores").out.splitlines()
    ]
    assert "outlook 0.246750 1.577406 0.156428 chosen" in lines
    assert "temperature <= 84 0.113401 0.371232 0.305471 below average gain" in lines
    assert (
        "temperature <= 84" in cli("tree", TEXTBOOK / "weather_numeric.csv", "--no-gain-filter", "--prune", "none").out
    )


def test_each_test_of_the_tree_is_marked_once_among_the_scores(cli, penguins):
    options = "--target", "sex", "--subsets", "--prune", "none", "--max-depth", 4, "--scores", "--json"
    result = json.loads(cli("tree", penguins, *options).out)
    chosen = [score["test"] for score in result["scores"] if score["verdict"] == "chosen"]
    assert chosen == [result["nodes"][node["node"] + 1]["condition"] for node in result["nodes"] if not node["leaf"]]


def test_the_alpha_sequence_as_json(cli):
    result = json.loads(cli("tree", TEXTBOOK / "steps.csv", "--steps", "--json").out)
    assert [row["leaves"] for row in result["steps"][0]["rows"] if row["chosen"]] == [result["n_leaves"]] == [3]


def test_a_pruning_set_is_read_or_split_off(cli):
    assert "5 leaves, depth 2" in cli("tree", WEATHER, "--prune", "rep", "--pruning", WEATHER).out
    assert "split off 5 rows" in cli("tree", WEATHER, "--prune", "rep").err


def test_the_file_name_asks_for_a_picture(cli):
    assert cli("tree", WEATHER, "-o", "tree.svg").out == ""
    assert Path("tree.svg").read_text(encoding="utf-8") == cli("tree", WEATHER, "--svg").out


def test_bad_requests(cli, monkeypatch):
    shutil.copy(WEATHER, "data.csv")
    monkeypatch.setattr(candidates, "MOST_CANDIDATES", 3)
    for arguments, message in [
        (["--svg", "--json"], "a picture cannot hold"),
        (["-o", "data.csv"], "would overwrite"),
        (["-o", "new.rules"], "--method paths"),
        (["--scores"], "more than 3 candidate tests"),
        (["--algorithm", "c4.5"], "did you mean `c45`"),
    ]:
        run = cli("tree", "data.csv", *arguments)
        assert (run.code, message in run.err) == (2, True)
