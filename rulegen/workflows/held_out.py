"""How a way of learning does on rows that it did not see, and how that changes with the number of rules."""

from __future__ import annotations

import dataclasses
import statistics
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import RulegenError
from rulegen.evaluation.resampling import Positions, Splits, holdout, k_fold, strata_of
from rulegen.evaluation.statistics import effective_rows, wilson
from rulegen.induction.learn import method_of
from rulegen.layout import figure, percent, strict_json, table
from rulegen.tables.columns import Dataset
from rulegen.workflows.learning import Lesson

if TYPE_CHECKING:
    import pandas as pd

_FOLDS = 5
_FEWEST_ROWS = 2 * _FOLDS
_PLENTY = 50_000  # from this many rows on, one held-out fifth is precise enough
_BUDGETS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)
_BAR = 30


@dataclass(frozen=True)
class HeldOut:
    """`score` is the accuracy or, in regression, R². `baseline` is that of always giving the majority or the mean."""

    measure: str
    score: float
    interval: tuple[float, float] | None
    baseline: float
    balanced_accuracy: float | None
    resampling: str

    def __str__(self) -> str:
        if self.interval is None:
            return f"held-out R² {self.score:.3f}, against 0 for always giving the mean ({self.resampling})"
        low, high = map(percent, self.interval)
        return (
            f"held-out accuracy {percent(self.score)} ({low} to {high}), against a baseline of {percent(self.baseline)}"
            f" for always giving the majority class\nbalanced accuracy {percent(self.balanced_accuracy)};"
            f" both by {self.resampling}"
        )


def held_out(lesson: Lesson) -> HeldOut | None:
    """Learns afresh on each split, and pools the rows that were held out. None if there are too few rows."""
    return _estimate(lesson, _splits(lesson))[0] if lesson.dataset.n_rows >= _FEWEST_ROWS else None


@dataclass(frozen=True)
class Point:
    """The sizes are means over the splits. The last point of a curve has no limit."""

    max_rules: int | None
    rules: float
    conditions: float
    score: float
    balanced_accuracy: float | None


@dataclass(frozen=True)
class Curve:
    measure: str
    resampling: str
    baseline: float
    points: tuple[Point, ...]

    def __str__(self) -> str:
        show = percent if self.measure == "accuracy" else "{:.3f}".format
        reach = max(point.score for point in self.points) - self.baseline

        def row(point: Point) -> tuple[str, ...]:
            bar = "#" * round(_BAR * (point.score - self.baseline) / reach) if reach > 0 else ""
            limit = "none" if point.max_rules is None else str(point.max_rules)
            return limit, figure(point.rules, 3), figure(point.conditions, 3), show(point.score), bar

        header = "--max-rules", "rules", "conditions", self.measure, ""
        heading = f"held-out {self.measure} by {self.resampling}; the baseline is {show(self.baseline)}"
        return f"{heading}\n\n{table(header, map(row, self.points), '>>>><')}"

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(vars, self.points)).astype({"max_rules": "Int64"})

    def to_dict(self) -> Any:
        return strict_json(self)


def curve(lesson: Lesson) -> Curve:
    """The best list for each of a series of budgets, up to the size that the lesson reaches by itself."""
    if lesson.dataset.n_rows < _FEWEST_ROWS:
        raise RulegenError(f"a curve needs at least {_FEWEST_ROWS} rows, to hold some out")
    if method_of(lesson.options, lesson.growing) != "select":
        raise RulegenError(
            "a curve needs the default method", help="`rulegen compare` measures the single-tree methods"
        )
    splits = _splits(lesson)

    def point(budget: int | None) -> tuple[HeldOut, Point]:
        limited = dataclasses.replace(lesson, options=dataclasses.replace(lesson.options, max_rules=budget))
        result, n_rules, n_conditions = _estimate(limited, splits)
        return result, Point(budget, n_rules, n_conditions, result.score, result.balanced_accuracy)

    result, whole = point(lesson.options.max_rules)
    fewest = len(lesson.start.kept.rules) if lesson.start else 0
    points = [point(budget)[1] for budget in _BUDGETS if fewest <= budget < whole.rules]
    return Curve(result.measure, result.resampling, result.baseline, (*points, whole))


def _splits(lesson: Lesson) -> Splits:
    dataset, seed = lesson.dataset, lesson.growing.seed
    if dataset.n_rows >= _PLENTY:
        return holdout(dataset.n_rows, 1 / _FOLDS, strata=strata_of(dataset), seed=seed)
    return k_fold(dataset.n_rows, _FOLDS, strata=strata_of(dataset), seed=seed)


def _estimate(lesson: Lesson, splits: Splits) -> tuple[HeldOut, float, float]:
    """The result, and the mean numbers of rules and conditions."""
    dataset, tested, answers, sizes = lesson.dataset, [], [], []
    for train, test in splits:
        learned = lesson.learn_from(dataset.take(train))
        answers.append(learned.predict(dataset.take(test)))
        tested.append(test)
        sizes.append((len(learned.rules.rules), learned.rules.n_conditions))
    n_rules, n_conditions = map(statistics.fmean, zip(*sizes, strict=True))
    return _score(dataset, np.concatenate(tested), np.concatenate(answers), splits.name), n_rules, n_conditions


def _score(dataset: Dataset, rows: Positions, answers: NDArray[Any], resampling: str) -> HeldOut:
    actual = dataset.target.data[rows]
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    if dataset.is_regression:
        scale = np.abs(actual).max() or 1  # squares of huge amounts would overflow
        actual, answers = actual / scale, answers / scale
        error, spread = (weights @ (actual - guess) ** 2 for guess in (answers, np.average(actual, weights=weights)))
        return HeldOut("R²", float(1 - error / spread) if spread else float(error == 0), None, 0.0, None, resampling)
    totals, hits = np.bincount(actual, weights), np.bincount(actual, weights * (actual == answers))
    accuracy, balanced = float(hits.sum() / totals.sum()), float(np.mean(hits[totals > 0] / totals[totals > 0]))
    interval = wilson(accuracy, effective_rows(totals.sum(), float(weights @ weights)))
    return HeldOut("accuracy", accuracy, interval, float(totals.max() / totals.sum()), balanced, resampling)
