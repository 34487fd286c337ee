"""Classic rule post-pruning: drop irrelevant conditions, rank the rules, choose a default, and drop needless rules."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulegen.engine.counts import rounded
from rulegen.errors import RulegenError
from rulegen.induction.bitsets import pack
from rulegen.induction.classic.dropping import drop_rules
from rulegen.induction.classic.elimination import KEPT, MET, ROUND, Rows, eliminate
from rulegen.induction.classic.judge import DIGITS, Floats, Ints, Judge
from rulegen.induction.classic.path_bits import batches
from rulegen.language.expressions import Expr
from rulegen.language.ruleset import Outcome
from rulegen.tables.columns import Dataset
from rulegen.trees.tree import Path

LEVEL = 0.05
MOST_LEAVES_TIMES_ROWS = 20_000_000_000  # each takes two bits of memory


@dataclass(eq=False)
class Draft:
    """A leaf's rule on its way through the stages."""

    number: int
    path: Path
    outcome: Outcome
    record: Floats = field(init=False)  # what `eliminate` found
    kept: list[int] = field(init=False)  # the remaining conditions, as positions in the path
    twin: int = 0  # the number of an earlier leaf that gives the same rule
    covered: float = 0.0
    fit: float = 0.0  # the weight that it gets right, or its squared error
    score: float = 0.0
    change: float = 0.0  # in the loss of the list, without this rule

    @property
    def conditions(self) -> list[Expr]:
        return [self.path.conditions[at] for at in self.kept]


class Pruned(NamedTuple):
    kept: list[Draft]
    default: Outcome
    positions: Ints  # of the kept rule, or the default, that decides each row
    # The stages on the way, for the trace.
    drafts: list[Draft]
    ranked: list[Draft]
    dropped: list[Draft]
    judge: Judge


def postprune(dataset: Dataset, paths: Sequence[Path], level: float) -> Pruned:
    drafts = [Draft(n, path, path.outcome) for n, path in enumerate(paths, 1) if path.weight > 0 and path.conditions]
    if len(drafts) * dataset.n_rows > MOST_LEAVES_TIMES_ROWS:
        raise RulegenError(
            f"{len(drafts):,} leaves times {dataset.n_rows:,} rows is over the limit of {MOST_LEAVES_TIMES_ROWS:,}",
            help="grow a smaller tree with `--min-leaf` or `--max-depth`, or use `--method select`",
        )
    judge = Judge.of(dataset)
    covers = np.empty((len(drafts), -(-dataset.n_rows // 64)), np.int64)
    _generalise(drafts, judge, level, covers)
    distinct = (at for at, draft in enumerate(drafts) if draft.covered and not draft.twin)
    ranking = sorted(distinct, key=lambda at: (-round(drafts[at].score, 9), -round(drafts[at].covered, 9)))
    ranked, default = [drafts[at] for at in ranking], _default(judge)
    answers = judge.answers([*(draft.outcome for draft in ranked), default])
    order, changes, ranks = drop_rules(judge, covers[ranking], answers, np.zeros(len(ranked)))
    for draft, change in zip(ranked, changes.tolist(), strict=True):
        draft.change = change
    left = np.delete(np.arange(len(ranked)), order)
    kept, positions = [ranked[rank] for rank in left], left.searchsorted(ranks)
    if dataset.is_regression:
        *means, default = _means(judge, positions, [*(draft.outcome for draft in kept), default])
        for draft, mean in zip(kept, means, strict=True):
            draft.outcome = mean
    return Pruned(kept, default, positions, drafts, ranked, [ranked[rank] for rank in order], judge)


def _generalise(drafts: list[Draft], judge: Judge, level: float, covers: Ints) -> None:
    """Eliminates conditions, finds the rows that each rule then matches, and scores the rules and marks the twins."""
    dataset, y, weights = judge.dataset, judge.losses.y, judge.losses.weights
    # Weights count as rows. Where they are shares instead, no test could ever be significant.
    evidence = weights / min(1.0, float(weights.mean()))
    countable = () if dataset.weights is not None else dataset.target.levels
    members = np.array([pack(y == k) for k in range(len(countable))], np.int64).reshape(-1, covers.shape[1])
    labels = judge.answers([draft.outcome for draft in drafts])
    rows = Rows(members, y, evidence, dataset.is_regression)
    firsts: dict[tuple[frozenset[int], float], Draft] = {}
    for batch in batches(dataset, [draft.path for draft in drafts]):
        records = eliminate(batch, rows, labels, level, covers)
        names, stays = batch.names[batch.tests].tolist(), (records[:, ROUND] == KEPT).tolist()
        for at, (start, end) in enumerate(itertools.pairwise(batch.starts.tolist()), batch.first):
            draft = drafts[at]
            draft.record, draft.kept = (
                records[start:end],
                list(itertools.compress(range(end - start), stays[start:end])),
            )
            _score(draft, judge)
            remaining = frozenset(itertools.compress(names[start:end], stays[start:end]))
            first = firsts.setdefault((remaining, 0.0 if dataset.is_regression else float(labels[at])), draft)
            draft.twin = 0 if first is draft else first.number


def _score(draft: Draft, judge: Judge) -> None:
    """Laplace's estimate of the precision. In regression, two rows of the table's variance join the rule's likewise."""
    draft.covered, total, squares = draft.record[draft.kept[0], MET : MET + 3].tolist()
    if not judge.dataset.is_regression:
        draft.fit, draft.score = total, (total + 1) / (draft.covered + 2)
    elif draft.covered:
        draft.outcome = judge.number(total / draft.covered)
        draft.fit = max(0.0, squares - total * total / draft.covered)
        draft.score = 1 - (draft.fit + 2) / (draft.covered + 2)


def _default(judge: Judge) -> Outcome:
    """The mean, or the heaviest class; of equal ones, the one seen first."""
    if judge.dataset.is_regression:
        return judge.number(0.0)
    target = judge.dataset.target
    totals = np.bincount(target.data, judge.losses.weights)
    return target.levels[int(target.data[(totals >= totals.max() - judge.tie)[target.data].argmax()])]


def _means(judge: Judge, positions: Ints, outcomes: list[Outcome]) -> list[Outcome]:
    """The mean of the rows that each rule decides in the end, or its outcome so far if there are none."""
    weights = judge.losses.weights
    totals = np.bincount(positions, weights, len(outcomes))
    means = np.bincount(positions, weights / totals[positions] * judge.dataset.target.data, len(outcomes))
    return [rounded(mean, DIGITS) if total else old for mean, total, old in zip(means, totals, outcomes, strict=True)]
