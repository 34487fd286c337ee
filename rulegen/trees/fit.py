"""Grows and prunes one tree."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rulegen.evaluation.resampling import Split, Splits, holdout, k_fold, strata_of
from rulegen.language.contract import key
from rulegen.tables.columns import Column, Dataset
from rulegen.trees.candidates import Candidate
from rulegen.trees.gaps import complete_rows
from rulegen.trees.growing import grow_unpruned
from rulegen.trees.options import TreeOptions
from rulegen.trees.plan import settle
from rulegen.trees.pruning.cost_complexity import AlphaSequence, Trial
from rulegen.trees.pruning.error_based import error_based
from rulegen.trees.pruning.heldout import reduced_error, validated
from rulegen.trees.pruning.minimum_error import errors_by_m, minimum_error, with_best_m
from rulegen.trees.pruning.pessimistic import pessimistic
from rulegen.trees.pruning.sums import Pruned, Working
from rulegen.trees.tree import Tree

T = TypeVar("T")

_CCP_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Fitted:
    """A tree, and how it came about."""

    tree: Tree
    unpruned: Tree
    options: TreeOptions  # settled
    working: tuple[Working, ...]
    candidates: tuple[Candidate, ...]  # at the nodes of the unpruned tree, if asked for
    n_dropped: int  # rows with gaps
    n_held_out: int  # rows split off for pruning


def fit_tree(dataset: Dataset, options: TreeOptions, pruning: Dataset | None = None) -> Tree:
    return fit(dataset, options, pruning).tree


def fit(
    dataset: Dataset,
    options: TreeOptions,
    pruning: Dataset | None = None,
    *,
    scores: bool = False,
    folds: Splits | None = None,
) -> Fitted:
    """`folds` replace the random ones of a cross-validating pruner."""
    options = settle(options, dataset.is_regression, pruning is not None)
    usable = training = complete_rows(dataset) if options.on_missing == "drop" else dataset
    if options.pruning_share:
        [split] = holdout(usable.n_rows, options.pruning_share, strata=strata_of(usable), seed=options.seed)
        training, pruning = usable.take(split.train), usable.take(split.test)
    elif pruning is not None and not dataset.is_regression:
        pruning = dataclasses.replace(pruning, target=_numbered_like(dataset.target, pruning.target))
    grown = grow_unpruned(training, options, scores)
    pruner = _Pruning(training, pruning, options, folds)
    stopped = pruner.stop_early(grown.tree)
    pruned = pruner.prune(stopped.tree, grown.training)
    counts = dataset.n_rows - usable.n_rows, usable.n_rows - training.n_rows
    return Fitted(pruned.tree, grown.tree, options, stopped.working + pruned.working, grown.candidates, *counts)


def _numbered_like(known: Column, target: Column) -> Column:
    """Classes that the training rows lack all take the position after the last."""
    positions = {key(level, known.input.exact): at for at, level in enumerate(known.levels)}
    renumbered = np.array([positions.get(key(level, known.input.exact), len(positions)) for level in target.levels])
    return dataclasses.replace(target, data=renumbered[target.data])


@dataclass(frozen=True, eq=False)
class _Pruning:
    training: Dataset
    held_out: Dataset | None
    options: TreeOptions
    folds: Splits | None

    def stop_early(self, tree: Tree) -> Pruned:
        return validated(tree, self.held_out) if self.options.validate and self.held_out else Pruned(tree)

    def prune(self, tree: Tree, filled: Dataset) -> Pruned:
        """`filled` is the training set with any values that growth filled in."""
        match self.options.prune:
            case "ccp":
                return self._by_cost(tree)
            case "rep":
                assert self.held_out
                return reduced_error(tree, self.held_out, self.options.strict)
            case "pep":
                return pessimistic(tree)
            case "mep":
                return self._by_minimum_error(tree)
            case "ebp":
                return error_based(tree, filled, self.options.confidence, self.options.graft)
        return Pruned(tree)

    def _by_cost(self, tree: Tree) -> Pruned:
        options = self.options
        by_impurity, by_gini = options.ccp_cost == "impurity", options.ccp_score == "gini"
        sequence = AlphaSequence(tree, by_impurity)
        within_error = options.ccp_rule == "1se"
        if options.alpha is not None or len(sequence.alphas) == 1:
            return sequence.at(options.alpha or 0.0)
        if self.held_out and not options.prune_folds:
            return sequence.chosen([sequence.trial(self.held_out, by_gini)], within_error)

        def score(trial: Tree, rows: Dataset) -> Trial:
            return AlphaSequence(trial, by_impurity).trial(rows, by_gini, sequence.typical_alphas())

        return sequence.chosen(self._cross_validate(score, options.prune_folds or _CCP_FOLDS), within_error)

    def _by_minimum_error(self, tree: Tree) -> Pruned:
        options, by_shares = self.options, self.options.priors == "shares"
        if options.prune_folds and tree.n_nodes > 1:
            trials = self._cross_validate(lambda trial, rows: errors_by_m(trial, rows, by_shares), options.prune_folds)
            return with_best_m(tree, trials, by_shares)
        if self.held_out and options.m is None:
            return with_best_m(tree, [errors_by_m(tree, self.held_out, by_shares)], by_shares)
        return minimum_error(tree, options.m, by_shares)

    def _cross_validate(self, score: Callable[[Tree, Dataset], T], n_folds: int) -> list[T]:
        """Scores, on each fold, a tree grown on the other folds."""
        rows = self.training

        def run(split: Split) -> T:
            trial = grow_unpruned(rows.take(split.train), self.options).tree
            return score(self.stop_early(trial).tree, rows.take(split.test))

        n_folds = min(n_folds, rows.n_rows)
        folds = self.folds or k_fold(rows.n_rows, n_folds, strata=strata_of(rows), seed=self.options.seed)
        return folds.map(run)
