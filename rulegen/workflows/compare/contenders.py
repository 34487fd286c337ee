"""The learners that a comparison runs, each behind the same face."""

import dataclasses
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import RulegenError
from rulegen.induction.assemble import bare_rules
from rulegen.induction.learn import learn_rules
from rulegen.induction.merging import merge_paths
from rulegen.induction.options import LearnOptions
from rulegen.language.probabilities import probabilities
from rulegen.options import flag, hints
from rulegen.tables.columns import Dataset, Table
from rulegen.trees.fit import fit_tree
from rulegen.trees.options import TreeOptions
from rulegen.trees.plan import settle
from rulegen.trees.tree import Tree
from rulegen.workflows.compare.options import ALL, CHOICES, CompareOptions

_METHOD_OF = {"level": "postprune", "max_rules": "select", "max_conditions": "select"}


class Fit(NamedTuple):
    """`predict` gives class positions or numbers, and `estimate` the probability of each class."""

    size: int  # leaves, or rules with the default
    conditions: Callable[[], int]
    predict: Callable[[Dataset], NDArray[Any]]
    estimate: Callable[[Table], NDArray[Any]]


@dataclass(frozen=True)
class Contender:
    method: str
    algorithm: str | None
    prune: str | None
    growing: TreeOptions
    learning: LearnOptions | None = None  # None for a bare tree

    @property
    def name(self) -> str:
        tree = f"{self.algorithm} + {self.prune}".removesuffix(" + none")
        return self.method if self.algorithm is None else tree if self.method == "tree" else f"{tree} + {self.method}"

    def fit(self, dataset: Dataset) -> Fit:
        if self.learning is None:
            tree = fit_tree(dataset, self.growing)
            return Fit(tree.n_leaves, lambda: _n_conditions(tree), lambda rows: tree.predict(rows.table), tree.estimate)
        learned = learn_rules(dataset, self.learning, self.growing)
        rules = learned.rules

        def estimate(table: Table) -> NDArray[Any]:
            position = {label: at for at, label in enumerate(dataset.target.levels)}
            shares = np.zeros((len(rules.deciders), len(position)))
            shares[:, [position[label] for label in rules.classes]] = probabilities(rules)
            return shares.take(learned.decide(table), axis=0)

        return Fit(len(rules.deciders), lambda: rules.n_conditions, learned.predict, estimate)


def _n_conditions(tree: Tree) -> int:
    """Counted on the tree's rules, so that trees and lists are measured alike."""
    conditions = merge_paths(path.conditions for path in tree.paths())
    return sum(map(bare_rules(tree.inputs, tree.target.input).count_tests, conditions))


def contenders(options: CompareOptions, is_regression: bool) -> list[Contender]:
    """The constant answer, and then every combination that the options name."""
    given = {name: getattr(options, name) for name in options.given() if name not in CHOICES}
    details = {name: value for name, value in given.items() if name in hints(TreeOptions) or name in _METHOD_OF}
    found = [Contender("baseline", None, None, TreeOptions(prune="none", max_depth=0))]
    refusals: dict[str, RulegenError] = {}
    taken = set()
    for method, algorithm, prune in _combinations(options, is_regression):
        tree = TreeOptions(algorithm, prune)
        own = {name: value for name, value in details.items() if _METHOD_OF.get(name) == method}
        for name, value in details.items():
            if refusal := _refusal(method, tree, name, value, is_regression):
                refusals.setdefault(name, refusal)
                continue
            taken.add(name)
            tree = tree if name in own else dataclasses.replace(tree, **{name: value})
        learning = None if method == "tree" else LearnOptions(method=method, **own)
        found.append(Contender(method, algorithm, prune, tree, learning))
    for name in details:
        if name not in taken:
            raise refusals[name]
    return found


def _combinations(options: CompareOptions, is_regression: bool) -> list[tuple[Any, Any, Any]]:
    """What `all` stands for is passed over where it cannot apply. What is named must apply."""
    if not (options.algorithm or options.prune or options.method):
        trees = dataclasses.replace(options, algorithm=(ALL,))
        rules = dataclasses.replace(options, method=("postprune", "select"))
        return _combinations(trees, is_regression) + _combinations(rules, is_regression)
    named: dict[str, Any] = {name: getattr(options, name) for name in CHOICES}
    named |= {name: choices for name, choices in CHOICES.items() if ALL in named[name]}
    algorithms, pruners, methods = named.values()
    if methods == ("select",) and (algorithms or pruners):
        raise RulegenError("`--method select` takes no `--algorithm` or `--prune`", help="add `--method tree`")
    trees_found, refusals = [], []
    for algorithm, prune in itertools.product(algorithms or [None], pruners or [None]):
        try:
            settled = settle(TreeOptions(algorithm, prune), is_regression)
            trees_found.append((settled.algorithm, settled.prune))
        except RulegenError as error:
            refusals.append(error)
    if refusals and not (trees_found and ALL in (*options.algorithm, *options.prune)):
        raise refusals[0]
    return [
        (method, *tree)
        for method in methods or ["tree"]
        for tree in ([(None, None)] if method == "select" else trees_found)
    ]


def _refusal(method: str, tree: TreeOptions, name: str, value: Any, is_regression: bool) -> RulegenError | None:
    """Why a contender cannot use an option, if it cannot."""
    if _METHOD_OF.get(name, method) != method:
        return RulegenError(f"`{flag(name)}` needs `--method {_METHOD_OF[name]}`")
    if name in (*_METHOD_OF, "max_depth", "seed"):
        return None
    if method == "select":
        return RulegenError(f"`{flag(name)}` does not apply to `--method select`")
    try:
        settle(dataclasses.replace(tree, **{name: value}), is_regression)
    except RulegenError as error:
        return error
    return None
