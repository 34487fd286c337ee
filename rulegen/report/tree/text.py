"""A tree as text, with the scores of its candidate tests and the working of its pruner."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from rulegen import layout
from rulegen.language.expressions import Expr, Value, all_of
from rulegen.language.printer import expr_text
from rulegen.language.words import constant_text, name_text
from rulegen.trees.fit import Fitted
from rulegen.trees.pruning.sums import Working
from rulegen.trees.tree import Branch, Tree

_ALGORITHMS = {"id3": "ID3", "c45": "C4.5", "cart": "CART", "multivariate": "Multivariate"}
_IMPURITIES = {"gain": "entropy", "gain_ratio": "entropy", "gini": "Gini", None: "variance"}
_MOST_CLASSES = 6  # a node with more shows its largest ones
_MOST_STEPS = 6  # a longer path to a node is shown by its end
_DIGITS = 6


def heading(fitted: Fitted) -> str:
    tree, options = fitted.tree, fitted.options
    ways = ["validation"] * options.validate + [str(options.prune).upper()] * (options.prune != "none")
    pruning = f"pruned by {' and '.join(ways)} from {_leaves(fitted.unpruned)}" if ways else "unpruned"
    name = layout.one_line(name_text(tree.target.name))
    return f"{_ALGORITHMS[str(options.algorithm)]} tree for {name}: {_leaves(tree)}, depth {tree.depth}, {pruning}"


def tree_text(tree: Tree) -> str:
    """A line for each branch: the way there, the answer if it is a leaf, and its training rows."""
    lines, margins = [], [""] * (tree.depth + 2)
    last_child = {branch.parent: at for at, branch in enumerate(tree.outline)}
    for at, branch in enumerate(tree.outline):
        joint, below = ("", "") if not at else ("└─ ", "   ") if at == last_child[branch.parent] else ("├─ ", "│  ")
        margins[branch.depth + 1] = margins[branch.depth] + below
        answer = f" → {answer_text(tree, branch.node)}" if branch.n_leaves else ""
        rows = rows_text(tree, branch.node) if branch.weight else empty_text(branch)
        lines.append(f"{margins[branch.depth]}{joint}{branch_text(branch.conditions)}{answer}  [{rows}]")
    return "\n".join(lines)


def empty_text(branch: Branch) -> str:
    return "no rows" if branch.n_leaves == 1 else f"no rows in {branch.n_leaves:,} leaves"


def branch_text(conditions: Sequence[Expr]) -> str:
    return layout.one_line(expr_text(all_of(conditions))) if conditions else "all rows"


def answer_text(tree: Tree, node: int) -> str:
    outcome = tree.outcomes[node]
    return layout.figure(outcome, _DIGITS) if isinstance(outcome, float) else class_text(outcome)


@functools.lru_cache(maxsize=4096, typed=True)
def class_text(label: Value) -> str:
    return layout.one_line(constant_text(label))


def rows_text(tree: Tree, node: int) -> str:
    """The node's class counts, or its size and spread, much as a rule file gives them."""
    if tree.is_regression:
        spread = tree.nodes.records["impurity"][node] ** 0.5
        return f"rows: {layout.figure(tree.weights[node])}, sd: {layout.figure(spread)}"
    weights = tree.nodes.values[node]
    counts = [(class_text(tree.target.levels[at]), weights.item(at)) for at in weights.nonzero()[0].tolist()]
    if len(counts) > _MOST_CLASSES:
        counts.sort(key=lambda item: -item[1])
        counts[_MOST_CLASSES - 1 :] = [("others", sum(count for _, count in counts[_MOST_CLASSES - 1 :]))]
    return ", ".join([f"{label}: {layout.figure(count)}" for label, count in counts])


def node_names(tree: Tree) -> dict[int, str]:
    """Each node by the conditions that lead to it."""
    trails: list[tuple[Expr, ...]] = []
    for branch in tree.outline:
        trails.append(((trails[branch.parent] if trails else ()) + branch.conditions)[-_MOST_STEPS - 1 :])
    return {
        branch.node: "... " * (len(trail) > _MOST_STEPS) + branch_text(trail[-_MOST_STEPS:])
        for branch, trail in zip(tree.outline, trails, strict=True)
        if branch.weight
    }


def scores_text(fitted: Fitted) -> str:
    tree, names, sections = fitted.unpruned, node_names(fitted.unpruned), []
    for node, group in itertools.groupby(fitted.candidates, lambda candidate: candidate.node):
        candidates = list(group)
        impurity = f"{_IMPURITIES[fitted.options.criterion]} {_cells([tree.nodes.records['impurity'][node]])[0]}"
        columns: dict[str, Sequence[Any]] = {"test": [candidate.test for candidate in candidates]}
        columns |= {name: [candidate.figures[name] for candidate in candidates] for name in candidates[0].figures}
        columns[""] = [candidate.verdict for candidate in candidates]
        sections.append(f"At {names[node]}  [{rows_text(tree, node)}], {impurity}\n{_table(columns)}")
    return "\n\n".join(sections) or "No test was weighed: the root is a leaf."


def working_columns(working: Working) -> dict[str, list[Any]]:
    """The working with its nodes named, and last since their names are long."""
    columns = {name: values.tolist() for name, values in working.columns.items()}
    if "node" in columns:
        columns["node"] = list(map(node_names(working.tree).get, columns.pop("node")))
    return columns


def working_text(working: Working) -> str:
    return f"{working.title}\n{_table(working_columns(working))}"


def _table(columns: dict[str, Any]) -> str:
    align = "".join("<" if cells and isinstance(cells[0], str | bool) else ">" for cells in columns.values())
    return layout.table(list(columns), zip(*map(_cells, columns.values()), strict=True), align)


def _cells(values: Iterable[Any]) -> list[str]:
    """Numbers to six decimals, as textbooks give them, unless they are all whole or that would hide their digits."""
    cells = list(values)
    if not any(isinstance(cell, float) for cell in cells):
        return [("*" if cell else "") if isinstance(cell, bool) else str(cell) for cell in cells]
    if all(cell % 1 == 0 and abs(cell) < 1e15 for cell in cells):
        return [f"{cell:,.0f}" for cell in cells]
    is_plain = all(abs(cell) < 1e-12 or 1e-4 <= abs(cell) < 1e9 for cell in cells) and max(map(abs, cells)) >= 1e-4
    return [layout.NOTHING if cell == float("inf") else f"{cell:.6f}" if is_plain else f"{cell:.6g}" for cell in cells]


def _leaves(tree: Tree) -> str:
    return layout.counted(tree.n_leaves, "leaf", "leaves")
