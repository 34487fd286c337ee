"""Classic rule post-pruning: drop irrelevant conditions, rank the rules, choose a default, and drop needless rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulegen.engine.block import Block
from rulegen.induction.postprune_conditions import KEPT, ROUND, Ints, Rows, covered_rows, eliminate
from rulegen.induction.postprune_rules import Floats, Indices, Judge, drop_rules
from rulegen.induction.select.bitsets import pack
from rulegen.language.expressions import Expr
from rulegen.language.program import Program
from rulegen.language.ruleset import Default, Outcome, RuleSet
from rulegen.tables.columns import Dataset
from rulegen.threads import parallel_map
from rulegen.trees.tree import Path

LEVEL = 0.05

_BITSET_BYTES = 2**27  # paths are taken in batches whose conditions fit in about this much
_PATHS_PER_JOB = 64


@dataclass(eq=False)
class Draft:
    """A leaf's rule. `record` has a line for each condition of the path, as `eliminate` fills it in."""

    number: int
    path: Path
    outcome: Outcome
    record: Floats = field(init=False)
    twin: int = 0  # the number of an earlier leaf that gives the same rule
    covered: float = 0.0
    fit: float = 0.0  # the weight that it gets right, or its mean squared error
    score: float = 0.0
    change: float = 0.0  # in the loss of the list, without this rule

    @property
    def conditions(self) -> list[Expr]:
        rounds = self.record[:, ROUND].tolist()
        return [test for test, turn in zip(self.path.conditions, rounds, strict=True) if turn == KEPT]


class Pruned(NamedTuple):
    kept: list[Draft]
    default: Outcome
    positions: Indices  # of the kept rule, or the default, that decides each row
    # The stages on the way, for the trace.
    drafts: list[Draft]
    ranked: list[Draft]
    dropped: list[Draft]
    judge: Judge


def postprune(dataset: Dataset, paths: Sequence[Path], level: float) -> Pruned:
    judge = Judge.of(dataset)
    drafts = [
        Draft(number, path, path.outcome) for number, path in enumerate(paths, 1) if path.weight > 0 and path.conditions
    ]
    covers = _generalise(drafts, judge, level)
    ranked = sorted(covers, key=lambda draft: (-round(draft.score, 9), -round(draft.covered, 9), draft.number))
    default = _default(judge)
    answers = judge.answers([*(draft.outcome for draft in ranked), default])
    order, changes = drop_rules(judge, [covers[draft] for draft in ranked], answers, np.zeros(len(ranked)))
    for draft, change in zip(ranked, changes.tolist(), strict=True):
        draft.change = change
    gone = set(order)
    kept = [draft for rank, draft in enumerate(ranked) if rank not in gone]
    positions = np.full(dataset.n_rows, len(kept), np.int32)
    for position, draft in enumerate(kept):
        decided = covers[draft][positions.take(covers[draft]) == len(kept)]
        positions[decided] = position
        if dataset.is_regression:
            draft.outcome = _mean(judge, decided)
    return Pruned(kept, default, positions, drafts, ranked, [ranked[rank] for rank in order], judge)


def _generalise(drafts: list[Draft], judge: Judge, level: float) -> dict[Draft, Indices]:
    """Eliminates conditions, and scores each distinct rule. Gives the rows that those rules match."""
    dataset, weights = judge.dataset, judge.losses.weights
    # Weights count as rows. Where they are shares instead, no test could ever be significant.
    evidence = weights / min(1.0, float(weights.mean()))
    labels = dict(zip(drafts, judge.answers([draft.outcome for draft in drafts]).tolist(), strict=True))
    numbers: dict[Expr, int] = {}
    firsts: dict[tuple[frozenset[int], float], Draft] = {}
    covers: dict[Draft, Indices] = {}
    size = max(_PATHS_PER_JOB, 4 * _BITSET_BYTES // dataset.n_rows)  # a binary tree has two conditions for each leaf
    for batch in _slices(drafts, size):
        tests, positions = _distinct_tests(batch)
        rows = Rows(_passing(dataset, tests), judge.losses.y, evidence, dataset.is_regression)
        everywhere = np.array([numbers.setdefault(test, len(numbers)) for test in tests])

        def job(part: Sequence[Draft], rows: Rows = rows, positions: dict[Draft, Ints] = positions) -> None:
            for draft in part:
                draft.record = eliminate(rows, positions[draft], labels[draft], level)

        parallel_map(job, _slices(batch, _PATHS_PER_JOB))
        for draft in batch:
            kept = positions[draft][draft.record[:, ROUND] == KEPT]
            identity = frozenset(everywhere[kept].tolist()), 0.0 if dataset.is_regression else labels[draft]
            if (first := firsts.setdefault(identity, draft)) is not draft:
                draft.twin = first.number
            elif len(cover := covered_rows(rows.passing, kept)):
                covers[draft] = cover
                _score(draft, cover, labels[draft], rows, judge)
    return covers


def _slices(drafts: Sequence[Draft], size: int) -> Iterator[Sequence[Draft]]:
    return (drafts[start : start + size] for start in range(0, len(drafts), size))


def _distinct_tests(drafts: Sequence[Draft]) -> tuple[list[Expr], dict[Draft, Ints]]:
    """The distinct conditions, and each path as positions among them."""
    # Paths share the objects of their common start, and hashing an expression is slow.
    objects = {id(test): test for draft in drafts for test in draft.path.conditions}
    distinct: dict[Expr, int] = {}
    position = {identity: distinct.setdefault(test, len(distinct)) for identity, test in objects.items()}
    return list(distinct), {draft: np.array([position[id(test)] for test in draft.path.conditions]) for draft in drafts}


def _passing(dataset: Dataset, tests: list[Expr]) -> Ints:
    inputs = tuple(column.input for column in dataset.features)
    program = Program(RuleSet(inputs, dataset.target.input, (), Default(0)))
    block = Block(program, dataset.table, {})
    passing = np.empty((len(tests), -(-dataset.n_rows // 64)), np.int64)
    for bits, test in zip(passing, tests, strict=True):
        bits[:] = pack(block.is_(True, program.lower(test)))
    return passing


def _score(draft: Draft, cover: Indices, label: float, rows: Rows, judge: Judge) -> None:
    """Laplace's estimate of the precision. In regression, two rows of the table's variance join the rule's likewise."""
    weights, y = rows.weights.take(cover), rows.y.take(cover)
    draft.covered = float(weights.sum())
    if rows.is_regression:
        draft.outcome = _mean(judge, cover)
        draft.fit = float(np.dot(weights, (y - np.dot(weights, y) / draft.covered) ** 2)) / draft.covered
        draft.score = 1 - (draft.fit * draft.covered + 2) / (draft.covered + 2)
    else:
        draft.fit = float(np.dot(weights, y == label))
        draft.score = (draft.fit + 1) / (draft.covered + 2)


def _default(judge: Judge) -> Outcome:
    """The mean, or the heaviest class; of equal ones, the one seen first."""
    target = judge.dataset.target
    if judge.dataset.is_regression:
        return _mean(judge, np.arange(len(target.data), dtype=np.int32))
    totals = np.bincount(target.data, judge.losses.weights)
    return target.levels[target.data[(totals >= totals.max() - judge.tie)[target.data].argmax()]]


def _mean(judge: Judge, rows: Indices) -> float:
    weights = judge.losses.weights.take(rows)
    return float(f"{np.dot(weights / weights.sum(), judge.dataset.target.data.take(rows)):.15g}")
