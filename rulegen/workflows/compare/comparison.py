"""The comparison itself, and its table."""

from __future__ import annotations

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from rulegen.errors import RulegenError, did_you_mean
from rulegen.evaluation import risk
from rulegen.evaluation.options import ResamplingOptions
from rulegen.evaluation.resampling import Split, Splits, splits_for
from rulegen.layout import counted, figure, percent, strict_json, table
from rulegen.options import pick, reject_unknown
from rulegen.tables.columns import Dataset
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.training import training_data
from rulegen.workflows.compare.contenders import Contender, Fit, contenders
from rulegen.workflows.compare.options import CompareOptions

if TYPE_CHECKING:
    import pandas as pd

Progress = Callable[[int, int], None]  # the fits done, and their total

_LOSSES = {"0-1": risk.zero_one_loss, "squared": risk.squared_loss, "absolute": risk.absolute_loss}


@dataclass(frozen=True)
class Standing:
    """`error`, `sd` and `seconds` (of processor time per fit) are over the splits; the rest is of a fit to all rows."""

    name: str
    method: str
    algorithm: str | None
    prune: str | None
    error: float
    sd: float | None
    size: int
    conditions: int
    training_error: float
    structural_risk: float
    seconds: float
    errors: tuple[float, ...] = field(repr=False)  # of each split, in the same order for every contender


@dataclass(frozen=True)
class Comparison:
    target: str
    n_rows: int
    resampling: str
    n_splits: int
    loss: str
    penalty: float
    results: tuple[Standing, ...]
    notes: tuple[str, ...] = field(repr=False)

    def best(self, by: str = "error") -> Standing:
        """The least by `error`, `training_error` or `structural_risk`; of equal ones the smallest, then the first."""
        if by not in (names := list(vars(self.results[0]))):
            raise RulegenError(f"the results have no figure `{by}`", help=did_you_mean(by, names))
        risks, sizes = ([getattr(result, name) for result in self.results] for name in (by, "size"))
        return self.results[risk.select_by_risk(risks, sizes)]

    def __str__(self) -> str:
        text = percent if self.loss == "0-1" else figure
        header = "learner", "test error", "sd", "size", "conditions", "training error", "structural risk", "seconds"
        rows = (
            (
                *(r.name, text(r.error), text(r.sd), figure(r.size), figure(r.conditions)),
                *(text(r.training_error), text(r.structural_risk), f"{r.seconds:.3f}"),
            )
            for r in self.results
        )
        winners = [
            ("least test error", self.best().name),
            ("least training error", self.best("training_error").name),
            (f"least structural risk (lambda {figure(self.penalty)})", self.best("structural_risk").name),
        ]
        heading = f"{self.target}: {self.loss} loss on {counted(self.n_rows, 'row')}, by {self.resampling}"
        return "\n\n".join([heading, table(header, rows), table((), winners, "<")])

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(vars, self.results)).drop(columns="errors")

    def to_dict(self) -> dict[str, Any]:
        best = {by: self.best(by).name for by in ("error", "training_error", "structural_risk")}
        return {**strict_json(self), "best": best}


def compare(
    table: Source,
    target: str | None = None,
    *,
    task: str | None = None,
    ignore: Sequence[str] | str = (),
    weights: Any = None,
    splits: Splits | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """Tabulates each learner's error, size, structural risk and time. The target is the last column unless named.

    The options are those of `rulegen compare`, such as `algorithm=["id3", "cart"]`, `prune="all"` and `folds=5`.
    `splits`, from `rulegen.textbook`, take the place of the resampling options.
    """
    reject_unknown(options, CompareOptions, ResamplingOptions, ReadOptions)
    chosen, resampling = pick(CompareOptions, options), pick(ResamplingOptions, options)
    reading = pick(ReadOptions, options)
    dataset = training_data(table, target, task=task, ignore=ignore, weights=weights, options=reading)
    splits, loss = _splits(dataset, splits, resampling, chosen.seed), _loss(dataset, chosen.loss)
    trial = _Trial(dataset, splits, loss, chosen.clip)
    learners, done = contenders(chosen, dataset.is_regression), itertools.count(1)
    penalty = trial.loss_of_one_row(learners[0]) if chosen.penalty is None else chosen.penalty
    total = len(learners) * len(splits)
    results, refusals = [], {}
    for learner in learners:
        try:
            results.append(trial.run(learner, penalty, lambda: progress and progress(next(done), total)))
        except RulegenError as error:  # a table past one learner's limit should not cost the others' results
            refusals[learner.name] = error
    if len(results) < 2:
        raise next(iter(refusals.values()))
    notes = (*dataset.table.notes, *(f"left out `{name}`: {error}" for name, error in refusals.items()))
    target, n_rows = dataset.target.name, dataset.n_rows
    return Comparison(target, n_rows, splits.name, len(splits), loss, penalty, tuple(results), notes)


def _splits(dataset: Dataset, given: Splits | None, resampling: ResamplingOptions, seed: int) -> Splits:
    if given is None:
        return splits_for(dataset, resampling, seed)
    if resampling.given() or not isinstance(given, Splits) or given.n_rows != dataset.n_rows:
        raise RulegenError(
            f"`splits` must be of the {counted(dataset.n_rows, 'row')} that have a target, with no other resampling",
            help="make them with `k_fold`, `given_folds` or the like from `rulegen.textbook`",
        )
    return given


def _loss(dataset: Dataset, given: str | None) -> str:
    kind, losses = ("a number", ("squared", "absolute")) if dataset.is_regression else ("classes", ("0-1", "log"))
    if given not in (None, *losses):
        message = f"{given} loss does not apply to `{dataset.target.name}`, which is {kind}"
        raise RulegenError(message, help=f"use {' or '.join(losses)}")
    return given or losses[0]


@dataclass(frozen=True)
class _Trial:
    dataset: Dataset
    splits: Splits
    loss: str
    clip: float

    def run(self, contender: Contender, penalty: float, step: Callable[[], object]) -> Standing:
        whole = contender.fit(self.dataset)  # first, so that no timed fit has to compile
        # Splits run side by side, each on one thread. A lone split may use them all.
        clock = time.thread_time if len(self.splits) > 1 else time.process_time

        def test(split: Split) -> tuple[float, float]:
            training = self.dataset.take(split.train)
            start = clock()
            fit = contender.fit(training)
            seconds = clock() - start
            step()
            return self.error(fit, self.dataset.take(split.test)), seconds

        errors, seconds = zip(*self.splits.map(test), strict=True)
        estimate, training_error = risk.Estimate(errors), self.error(whole, self.dataset)
        return Standing(
            name=contender.name,
            method=contender.method,
            algorithm=contender.algorithm,
            prune=contender.prune,
            error=estimate.mean,
            sd=estimate.sd,
            size=whole.size,
            conditions=whole.conditions(),
            training_error=training_error,
            structural_risk=risk.structural_risk(training_error, whole.size, penalty),
            seconds=statistics.fmean(seconds),
            errors=estimate.per_split,
        )

    def error(self, fit: Fit, rows: Dataset) -> float:
        actual = rows.target.data
        if self.loss == "log":
            losses = risk.log_loss(fit.estimate(rows.table)[np.arange(len(actual)), actual], self.clip)
        else:
            losses = _LOSSES[self.loss](actual, fit.predict(rows))
        return risk.empirical_risk(losses, rows.weights)

    def loss_of_one_row(self, baseline: Contender) -> float:
        """What one more wrong row adds to the mean loss; in regression, a row as far off as the baseline's are."""
        unit = self.error(baseline.fit(self.dataset), self.dataset) if self.dataset.is_regression else 1.0
        return unit / self.dataset.n_rows
