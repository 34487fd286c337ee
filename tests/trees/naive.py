"""Slow, obvious twins of the grower and the pruners. They share no code with the package.

A row is a dict with the keys `y` and `weight` besides its columns, and None for a missing value.
"""

import itertools
import math
from dataclasses import dataclass, field

TIE = 1e-9


@dataclass
class Node:
    rows: list
    column: str | None = None
    branch_of: object = None  # from a value to a position among the children, or None for all of them
    children: list = field(default_factory=list)


def weight(rows):
    return sum(row["weight"] for row in rows)


def class_weights(rows):
    return [weight([row for row in rows if row["y"] == label]) for label in {row["y"] for row in rows}]


def entropy_of(weights):
    return -sum(part / sum(weights) * math.log2(part / sum(weights)) for part in weights if part)


def impurity(rows, criterion):
    if criterion == "variance":
        mean = sum(row["weight"] * row["y"] for row in rows) / weight(rows)
        return sum(row["weight"] * (row["y"] - mean) ** 2 for row in rows) / weight(rows)
    if criterion == "gini":
        return 1 - sum((part / weight(rows)) ** 2 for part in class_weights(rows))
    return entropy_of(class_weights(rows))


def errors(rows):
    return weight(rows) - max(class_weights(rows), default=0)


def candidates(rows, column, levels, multiway, side):
    """Pairs of a number of branches and a function from a value to its branch."""
    values = {row[column] for row in rows}
    gaps = [1, 0] if side and None in values else [None]
    if levels is None:
        rising = sorted(values - {None})
        cuts = [(low + high) / 2 for low, high in itertools.pairwise(rising)]
        for gap in gaps:
            for cut in cuts + [math.inf] * (gap == 1):
                yield 2, lambda value, cut=cut, gap=gap: gap if value is None else int(value > cut)
    elif multiway:
        yield len(levels), lambda value: None if value is None else levels.index(value)
    else:
        for level in [None] * side + levels:
            yield 2, lambda value, level=level: None if value is None and not side else int(value != level)


def grow(rows, levels, criterion, multiway, side=False, min_leaf=0, depth=math.inf, lightest=0):
    """`levels` has for each column its values in the order seen, or None for a number."""
    node, bests = Node(rows), []
    if len({row["y"] for row in rows}) < 2 or not depth or weight(rows) < lightest - TIE:
        return node
    tie = TIE * (impurity(rows, criterion) if criterion == "variance" else 1)
    for column in levels:
        best = None
        for n_branches, branch_of in candidates(rows, column, levels[column], multiway, side):
            parts = [[row for row in rows if branch_of(row[column]) == branch] for branch in range(n_branches)]
            filled, known = [part for part in parts if part], [row for part in parts for row in part]
            if len(filled) < 2 or min(map(weight, filled)) < min_leaf - TIE:
                continue
            if not (multiway and levels[column]) and min(map(weight, filled)) < lightest - TIE:
                continue
            after = sum(weight(part) * impurity(part, criterion) for part in filled)
            gain = (weight(known) * impurity(known, criterion) - after) / weight(rows)
            information = entropy_of([*map(weight, filled), max(0, weight(rows) - weight(known))])
            if best is None or gain > best[0] + tie:
                best = gain, gain / information if criterion == "gain_ratio" else gain, column, branch_of, n_branches
        bests += [best] if best else []
    if criterion == "gain_ratio":
        bests = [best for best in bests if best[0] >= sum(other[0] for other in bests) / len(bests) - tie]
    if bests:
        highest = max(best[1] for best in bests)
        *_, node.column, node.branch_of, n_branches = next(best for best in bests if best[1] >= highest - tie)
        node.children = [
            grow(part, levels, criterion, multiway, side, min_leaf, depth - 1, lightest)
            for part in divide(node, rows, n_branches)
        ]
    return node


def divide(node, rows, n_branches):
    parts = [[row for row in rows if node.branch_of(row[node.column]) == branch] for branch in range(n_branches)]
    gaps, known = [row for row in rows if node.branch_of(row[node.column]) is None], sum(map(weight, parts))
    return [part and part + [{**row, "weight": row["weight"] * weight(part) / known} for row in gaps] for part in parts]


def outline(node):
    """The tested column and the weight of each node that has rows, in reading order."""
    return [(node.column if node.children else None, round(weight(node.rows), 6))] + [
        line for child in node.children if child.rows for line in outline(child)
    ]


def leaves(node):
    return [leaf for child in node.children for leaf in leaves(child)] or [node]


def inner(node):
    return [node, *(below for child in node.children for below in inner(child))] if node.children else []


def alpha_sequence(root):
    """Pairs of alpha and the number of leaves, by cutting the weakest links again and again."""

    def link(node):
        added = errors(node.rows) - sum(errors(leaf.rows) for leaf in leaves(node))
        return added / weight(root.rows) / (len(leaves(node)) - 1)

    alpha, sequence = 0, []
    while True:
        for node in [node for node in inner(root) if link(node) <= alpha + TIE]:
            node.children = []
        sequence.append((alpha, len(leaves(root))))
        if not root.children:
            return sequence
        alpha = min(map(link, inner(root)))


def recounted(node, rows):
    parts = divide(node, rows, len(node.children)) if node.children else []
    return Node(rows, node.column, node.branch_of, list(map(recounted, node.children, parts)))


def error_based(node, limit):
    def charge(top):
        return sum(weight(leaf.rows) * limit(errors(leaf.rows), weight(leaf.rows)) for leaf in leaves(top) if leaf.rows)

    if not node.children:
        return node
    node.children = [error_based(child, limit) for child in node.children]
    leaf, branch = Node(node.rows), recounted(max(node.children, key=lambda child: weight(child.rows)), node.rows)
    if charge(leaf) <= min(charge(node), charge(branch)) + 0.1:
        return leaf
    return error_based(branch, limit) if charge(branch) <= charge(node) + 0.1 else node


def donor(rows, row, column, spans):
    """The most similar row that has the column. `spans` has the range of each number, and None for a category."""

    def similarity(other):
        shared = [name for name in spans if row[name] is not None and other[name] is not None]
        return sum(row[n] == other[n] if not spans[n] else 1 - abs(row[n] - other[n]) / spans[n] for n in shared)

    known = [other for other in rows if other[column] is not None]
    return max(known, key=lambda other: (round(similarity(other), 9), other["y"] == row["y"]))
