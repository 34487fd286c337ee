"""The tests that the grower weighed at each node, for checking a calculation by hand."""

import itertools
from dataclasses import dataclass

import numpy as np

from rulegen.errors import RulegenError
from rulegen.language.printer import expr_text
from rulegen.language.words import name_text
from rulegen.trees.conditions import binary_conditions
from rulegen.trees.grower.layout import MULTIWAY, PAIR, SPLIT, SUBSET, THRESHOLD, TIE, Log, Record, Records
from rulegen.trees.options import TreeOptions
from rulegen.trees.tree import Tree

MOST_CANDIDATES = 200_000


@dataclass(frozen=True)
class Candidate:
    node: int
    test: str  # a condition; or for a branch per value, the column or columns
    figures: dict[str, float]
    verdict: str


def empty_log(room: int) -> Log:
    return Log(np.zeros(room, SPLIT), np.zeros((room, 4), np.uint64), np.zeros(1, np.int64))


def read_log(log: Log, tree: Tree, options: TreeOptions) -> tuple[Candidate, ...]:
    """The candidates, with the nodes in reading order."""
    entries = range(log.length[0])
    if len(entries) > MOST_CANDIDATES:
        raise RulegenError(
            f"there are more than {MOST_CANDIDATES:,} candidate tests to show",
            help="look at the top of the tree with `--max-depth`, or try fewer thresholds with `--max-bins`",
        )
    by_node = {node: list(group) for node, group in itertools.groupby(entries, log.tests["node"].tolist().__getitem__)}
    candidates = []
    for node in (branch.node for branch in tree.outline if branch.weight and branch.node in by_node):
        tests, subsets = log.tests[by_node[node]], log.members[by_node[node]]
        for test, members, verdict in zip(tests, subsets, _verdicts(tests, subsets, tree, node, options), strict=True):
            figures = _figures(test, tree.nodes.records[node], options)
            candidates.append(Candidate(node, _text(test, members, tree), figures, verdict))
    return tuple(candidates)


def _text(test: Record, members: Records, tree: Tree) -> str:
    feature = tree.features[test["column"]]
    if test["kind"] == PAIR and test["cut"] >= 0:
        return f"{name_text(feature.name)}, {name_text(tree.features[test['cut']].name)}"
    if test["kind"] in (MULTIWAY, PAIR):
        return name_text(feature.name)
    return expr_text(binary_conditions(test, members, feature, tree.spreads)[0])


def _figures(test: Record, node: Record, options: TreeOptions) -> dict[str, float]:
    gain, score = max(0.0, float(test["gain"])), max(0.0, float(test["score"]))
    left = max(0.0, float(node["impurity"]) - gain)
    if test["kind"] == PAIR:
        return {"dependency": score, "dispersion": left}
    match options.criterion:
        case "gain":
            return {"conditional entropy": left, "gain": gain}
        case "gain_ratio":
            return {"gain": gain, "split information": float(test["information"]), "gain ratio": score}
        case "gini":
            return {"gini index": left, "fall": gain}
    return {"squared error": left * float(node["weight"]), "fall in variance": gain}


def _verdicts(tests: Records, subsets: Records, tree: Tree, index: int, options: TreeOptions) -> list[str]:
    """Marks the chosen test, and under the gain ratio says why a test of a higher ratio lost."""
    node = tree.nodes.records[index]
    verdicts = np.full(len(tests), "", object)
    if options.criterion == "gain_ratio":
        bests = []
        for column in np.unique(tests["column"]):
            own = np.flatnonzero(tests["column"] == column)
            bests.append(own[(tests["gain"][own] >= tests["gain"][own].max() - TIE).argmax()])
            verdicts[bests[-1]] = "best gain of its column" if len(own) > 1 else ""
        gains = tests["gain"][bests]
        if options.gain_filter:
            verdicts[np.compress(gains < gains.mean() - TIE, bests)] = "below average gain"
    is_chosen = (tests["column"] == node["column"]) & (tests["kind"] == node["kind"])
    if node["kind"] == SUBSET:
        is_chosen &= (subsets == tree.nodes.members[index]).all(axis=1)
    elif node["kind"] != MULTIWAY:
        is_chosen &= tests["cut"] == node["cut"]
    if node["kind"] == THRESHOLD:
        is_chosen &= tests["missing_left"] == node["missing_left"]
    verdicts[is_chosen] = "chosen"
    return list(verdicts)
