"""Classic rule post-pruning: drop irrelevant conditions, rank the rules, choose a default, and drop needless rules."""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulegen.engine.counts import rounded
from rulegen.errors import RulegenError
from rulegen.induction.bitsets import Bits
from rulegen.induction.classic.dropping import drop_rules
from rulegen.induction.classic.elimination import KEPT, MET, ROUND, Paths, eliminate
from rulegen.induction.classic.judge import DIGITS, Judge
from rulegen.language.expressions import Expr
from rulegen.language.ruleset import Outcome
from rulegen.tables.columns import Dataset
from rulegen.trees.encoding import Floats
from rulegen.trees.grower.layout import Ints
from rulegen.trees.tree import Path, Tree

LEVEL = 0.05
MOST_LEAVES_TIMES_ROWS = 20_000_000_000  # each takes a bit of memory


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


def postprune(dataset: Dataset, tree: Tree, level: float) -> Pruned:
    paths = enumerate(tree.paths(), 1)
    drafts = [Draft(number, path, path.outcome) for number, path in paths if path.weight and path.conditions]
    if len(drafts) * dataset.n_rows > MOST_LEAVES_TIMES_ROWS:
        raise RulegenError(
            f"{len(drafts):,} leaves times {dataset.n_rows:,} rows is over the limit of {MOST_LEAVES_TIMES_ROWS:,}",
            help="grow a smaller tree with `--min-leaf` or `--max-depth`, or use `--method select`",
        )
    rows = tree.in_reading_order(dataset.table)  # which leaves most words of a bitset empty or full
    judge = Judge.of(dataset.take(rows))
    covers = _generalise(drafts, judge, level)
    distinct = (at for at, draft in enumerate(drafts) if draft.covered and not draft.twin)
    ranking = sorted(distinct, key=lambda at: (-round(drafts[at].score, 9), -round(drafts[at].covered, 9)))
    ranked, default = [drafts[at] for at in ranking], _default(dataset, judge)
    answers = judge.answers([*(draft.outcome for draft in ranked), default])
    order, changes, ranks = drop_rules(judge, covers, np.array(ranking, np.int64), answers, np.zeros(len(ranked)))
    for draft, change in zip(ranked, changes.tolist(), strict=True):
        draft.change = change
    left = np.delete(np.arange(len(ranked)), order)
    kept, positions = [ranked[rank] for rank in left], np.empty(dataset.n_rows, np.int64)
    positions[rows] = left.searchsorted(ranks)
    if dataset.is_regression:
        *means, default = _means(dataset, positions, [*(draft.outcome for draft in kept), default])
        for draft, mean in zip(kept, means, strict=True):
            draft.outcome = mean
    return Pruned(kept, default, positions, drafts, ranked, [ranked[rank] for rank in order], judge)


def _generalise(drafts: list[Draft], judge: Judge, level: float) -> Bits:
    """Eliminates conditions, scores the rules and marks the twins. Gives the rows that each rule then matches."""
    written = [condition for draft in drafts for condition in draft.path.conditions]
    # Paths share the objects of their common start, and hashing an expression is slow.
    numbers: dict[Expr, int] = {}
    objects = {id(condition): condition for condition in written}
    number_of = {key: numbers.setdefault(condition, len(numbers)) for key, condition in objects.items()}
    tests = [number_of[id(condition)] for condition in written]
    starts = np.cumsum([0, *(len(draft.path.conditions) for draft in drafts)])
    paths = Paths(starts, np.array(tests, np.int64), judge.answers([draft.outcome for draft in drafts]))
    records, covers = eliminate(list(numbers), paths, judge, level)
    stays = (records[:, ROUND] == KEPT).tolist()
    firsts: dict[tuple[frozenset[int], Outcome], Draft] = {}
    for draft, (start, stop) in zip(drafts, itertools.pairwise(starts.tolist()), strict=True):
        draft.record = records[start:stop]
        draft.kept = list(itertools.compress(range(stop - start), stays[start:stop]))
        _score(draft, judge)
        remaining = frozenset(tests[start + at] for at in draft.kept)
        first = firsts.setdefault((remaining, 0 if judge.dataset.is_regression else draft.outcome), draft)
        draft.twin = 0 if first is draft else first.number
    return covers


def _score(draft: Draft, judge: Judge) -> None:
    """Laplace's estimate of the precision. In regression, two rows of the table's variance join the rule's likewise."""
    draft.covered, total, squares = draft.record[draft.kept[0], MET : MET + 3].tolist()
    if not judge.dataset.is_regression:
        draft.fit, draft.score = total, (total + 1) / (draft.covered + 2)
    elif draft.covered:
        draft.outcome = judge.number(total / draft.covered)
        draft.fit = max(0.0, squares - total * total / draft.covered)
        draft.score = 1 - (draft.fit + 2) / (draft.covered + 2)


def _default(dataset: Dataset, judge: Judge) -> Outcome:
    """The mean, or the heaviest class; of equal ones, the one seen first."""
    if dataset.is_regression:
        return judge.number(0.0)
    classes = dataset.target.data
    totals = np.bincount(classes, dataset.weights)
    return dataset.target.levels[int(classes[(totals >= totals.max() - judge.tie)[classes].argmax()])]


def _means(dataset: Dataset, positions: Ints, outcomes: list[Outcome]) -> list[Outcome]:
    """The mean of the rows that each rule decides in the end, or its outcome so far if there are none."""
    weights = 1.0 if dataset.weights is None else dataset.weights
    totals = np.bincount(positions, dataset.weights, len(outcomes))
    means = np.bincount(positions, weights / totals[positions] * dataset.target.data, len(outcomes))
    return [rounded(mean, DIGITS) if total else old for mean, total, old in zip(means, totals, outcomes, strict=True)]
