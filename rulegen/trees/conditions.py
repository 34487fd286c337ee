"""The branches of a test, as conditions of the rule language."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rulegen.language.contract import from_days
from rulegen.language.expressions import Between, Compare, Expr, IsMissing, Literal, Member, Name, Or
from rulegen.trees.features import Feature
from rulegen.trees.grower.layout import EQUAL, MISSING, MULTIWAY, PAIR, THRESHOLD, Nodes, Record

Sides = tuple[Expr, Expr]


def branch_conditions(nodes: Nodes, index: int, features: Sequence[Feature], spreads: bool) -> list[tuple[Expr, ...]]:
    """What leads to each child: one condition, or two in a multivariate tree."""
    node = nodes.records[index]
    feature = features[node["column"]]
    if node["kind"] not in (MULTIWAY, PAIR):
        return [(side,) for side in binary_conditions(node, nodes.members[index], feature, spreads)]
    tested = [feature, features[node["cut"]]] if node["kind"] == PAIR and node["cut"] >= 0 else [feature]
    children = nodes.records[node["child"] : node["child"] + node["n_children"]]
    codes = zip(children["code"].tolist(), children["second_code"].tolist(), strict=True)
    return [tuple(map(_has_code, tested, pair)) for pair in codes]


def other_values(feature: Feature, codes: Sequence[int]) -> Expr:
    """The condition for having none of the codes. It lists either those or the rest, whichever are fewer."""
    if len(feature.groups) > 2 * len(codes):
        return _among(feature, codes)[1]
    rest = sorted(set(range(1, len(feature.groups) + 1)).difference(codes))
    return _among(feature, rest)[0] if len(rest) > 1 else _has_code(feature, rest[0])


def binary_conditions(test: Record, members: NDArray[np.uint64], feature: Feature, spreads: bool) -> Sides:
    """The left and the right side. One of them names the missing rows if training rows showed where those belong."""
    name = Name(feature.name)
    if test["kind"] == THRESHOLD:
        if test["above"] == MISSING:
            return IsMissing(name, negated=True), IsMissing(name)
        bound = _bound(feature, test["threshold"])
        sides: Sides = Compare(name, "<=", bound), Compare(name, ">", bound)
    else:
        codes = [test["cut"]] if test["kind"] == EQUAL else _bits(members)
        codes = [code for code in codes if code != MISSING]
        if not codes:
            return IsMissing(name), IsMissing(name, negated=True)
        sides = _among(feature, codes)
    left, right = sides
    if spreads or not test["has_gaps"]:
        return left, right
    return (Or((left, IsMissing(name))), right) if test["missing_left"] else (left, Or((right, IsMissing(name))))


def _bits(words: NDArray[np.uint64]) -> list[int]:
    return np.flatnonzero(words[:, None] >> np.arange(64, dtype=np.uint64) & 1).tolist()


def _among(feature: Feature, codes: Sequence[int]) -> Sides:
    name, values = Name(feature.name), tuple(value for code in codes for value in feature.groups[code - 1])
    if len(values) > 1:
        return Member(name, values), Member(name, values, negated=True)
    if feature.input.kind == "boolean":
        return Compare(name, "=", Literal(values[0])), Compare(name, "=", Literal(not values[0]))
    return Compare(name, "=", Literal(values[0])), Compare(name, "!=", Literal(values[0]))


def _has_code(feature: Feature, code: int) -> Expr:
    """A large tree has each of these thousands of times, so they are made once."""
    if code not in feature.conditions:
        feature.conditions[code] = _code_condition(feature, code)
    return feature.conditions[code]


def _code_condition(feature: Feature, code: int) -> Expr:
    name, cuts = Name(feature.name), feature.cuts
    if code == MISSING:
        return IsMissing(name)
    if cuts is None:
        return _among(feature, [code])[0]
    if not len(cuts):
        return IsMissing(name, negated=True)
    if code == 1:
        return Compare(name, "<=", _bound(feature, cuts[0]))
    if code > len(cuts):
        return Compare(name, ">", _bound(feature, cuts[-1]))
    return Between(_bound(feature, cuts[code - 2]), "<", name, "<=", _bound(feature, cuts[code - 1]))


def _bound(feature: Feature, threshold: float) -> Literal:
    return Literal(from_days(math.floor(threshold)) if feature.input.kind == "date" else float(threshold))
