"""The classic methods in one place: trees, split criteria, losses, risks and resampling."""

from collections.abc import Sequence
from typing import Any

from rulegen.evaluation.resampling import given_folds, holdout, k_fold, learning_testing, leave_one_out, leave_p_out
from rulegen.evaluation.risk import (
    absolute_loss,
    bayes_decision,
    bayes_risk,
    decision_risk,
    empirical_risk,
    estimate_error,
    excess_risk,
    expected_risk,
    log_loss,
    select_by_risk,
    squared_loss,
    structural_risk,
    zero_one_loss,
)
from rulegen.layout import counted
from rulegen.options import pick, reject_unknown
from rulegen.report.tree.model import DecisionTree
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.scoring import labelled_like
from rulegen.tables.training import training_data
from rulegen.trees.criteria import (
    conditional_entropy,
    dependency,
    dispersion,
    entropy,
    gain,
    gain_ratio,
    gini,
    gini_coefficient,
    gini_index,
    split_information,
)
from rulegen.trees.fit import fit
from rulegen.trees.options import TreeOptions
from rulegen.workflows.compare.comparison import compare

__all__ = [
    "DecisionTree", "absolute_loss", "bayes_decision", "bayes_risk", "compare", "conditional_entropy", "decision_risk",
    "dependency", "dispersion", "empirical_risk", "entropy", "estimate_error", "excess_risk", "expected_risk", "gain",
    "gain_ratio", "gini", "gini_coefficient", "gini_index", "given_folds", "grow_tree", "holdout", "k_fold",
    "learning_testing", "leave_one_out", "leave_p_out", "log_loss", "select_by_risk", "split_information",
    "squared_loss", "structural_risk", "zero_one_loss",
]  # fmt: skip


def grow_tree(
    table: Source,
    target: str | None = None,
    *,
    task: str | None = None,
    ignore: Sequence[str] | str = (),
    weights: Any = None,
    pruning: Source | None = None,
    scores: bool = False,
    **options: Any,
) -> DecisionTree:
    """Grows and prunes one tree. The target is the last column unless it is named.

    `pruning` is a table of held-out rows, for the methods that use one. `scores` keeps every candidate test.
    The options are those of `rulegen tree`, such as `algorithm="id3"`, `prune="rep"` and `max_depth=3`.
    """
    reject_unknown(options, TreeOptions, ReadOptions)
    chosen, reading = pick(TreeOptions, options), pick(ReadOptions, options)
    dataset = training_data(table, target, task=task, ignore=ignore, weights=weights, options=reading)
    held_out = None if pruning is None else labelled_like(dataset, pruning, weights, reading)
    fitted = fit(dataset, chosen, held_out, scores=scores)
    notes = list(dataset.table.notes)
    if fitted.n_dropped:
        notes.append(f"dropped {counted(fitted.n_dropped, 'row')} with missing values")
    if fitted.n_held_out:
        notes.append(f"split off {counted(fitted.n_held_out, 'row')} as the pruning set")
    return DecisionTree(fitted, tuple(notes), scores)
