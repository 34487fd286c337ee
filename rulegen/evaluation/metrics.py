"""How well a rule list does on labelled rows. Every share and mean is weighted, and an undefined figure is None."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from rulegen.engine.counts import with_counts
from rulegen.engine.run import decide, outcomes
from rulegen.errors import RulegenError
from rulegen.evaluation import summary
from rulegen.evaluation.costs import cost_matrix
from rulegen.evaluation.statistics import Floats, area_under_curve, effective_rows, wilson
from rulegen.evaluation.tallies import ClassTally, NumberTally, Tally, empty_tally, ratio
from rulegen.language.expressions import Value
from rulegen.language.fingerprints import counts_state
from rulegen.language.probabilities import probabilities
from rulegen.language.program import Program
from rulegen.language.ruleset import RuleSet
from rulegen.layout import strict_json
from rulegen.tables.columns import Dataset

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class RuleScore:
    """`rows` is the weight that a rule decided, `coverage` its share of all, and `low` to `high` a 95% interval."""

    rule: str
    prediction: Value
    rows: float
    coverage: float
    correct: float
    precision: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class RuleFit:
    """A regression rule. `mean` and `sd` describe the targets of the rows that it decided."""

    rule: str
    prediction: float
    rows: float
    coverage: float
    mean: float | None
    sd: float | None
    rmse: float | None
    mae: float | None


@dataclass(frozen=True)
class ClassScore:
    """`rows` is the weight of the class, and `predicted` the weight of the rows that were given it."""

    label: Value
    rows: float
    predicted: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True, eq=False)
class _Result:
    tally: Tally = field(repr=False)
    n_rows: int
    weight: float
    rules: tuple[Any, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)  # what the reader decided

    def to_frame(self) -> pd.DataFrame:
        """One row for each rule, and one for the default."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.rules))

    def to_dict(self) -> dict[str, Any]:
        ruleset = self.tally.rules
        size = {"target": ruleset.target.name, "n_rules": len(ruleset.rules), "n_conditions": ruleset.n_conditions}
        own = {item.name: getattr(self, item.name) for item in dataclasses.fields(self) if item.name != "tally"}
        lists_last = sorted(own.items(), key=lambda item: item[0] in ("classes", "confusion", "rules", "notes"))
        return cast(dict[str, Any], strict_json(size | dict(lists_last)))

    def recounted(self) -> RuleSet:
        """The rules, with these rows as their counts."""
        return with_counts(self.tally.rules, self.tally.counts())


@dataclass(frozen=True, eq=False)
class ClassEvaluation(_Result):
    """`confusion[actual, predicted]` is in the order of `classes`. A baseline is the best constant answer."""

    rules: tuple[RuleScore, ...] = field(repr=False)
    accuracy: float
    accuracy_interval: tuple[float, float]
    baseline: float
    majority: Value
    balanced_accuracy: float
    log_loss: float | None  # this and `auc` need current counts
    auc: float | None
    cost: float | None  # the mean per row, where costs are stated
    baseline_cost: float | None
    counts: str = field(repr=False)  # the state of the file's counts
    classes: tuple[ClassScore, ...] = field(repr=False)
    confusion: Floats = field(repr=False)

    def __str__(self) -> str:
        return summary.of_classes(self)

    @property
    def score(self) -> float:
        return self.accuracy

    @property
    def precision(self) -> dict[Value, float | None]:
        return {item.label: item.precision for item in self.classes}

    @property
    def recall(self) -> dict[Value, float | None]:
        return {item.label: item.recall for item in self.classes}

    def class_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(vars, self.classes))

    def confusion_frame(self) -> pd.DataFrame:
        import pandas as pd

        labels = [item.label for item in self.classes]
        return pd.DataFrame(self.confusion, pd.Index(labels, name="actual"), pd.Index(labels, name="predicted"))


@dataclass(frozen=True, eq=False)
class RegressionEvaluation(_Result):
    """The baseline always answers `mean`, the mean target of these rows."""

    rules: tuple[RuleFit, ...] = field(repr=False)
    r2: float
    rmse: float
    mae: float
    mean: float
    baseline_rmse: float

    def __str__(self) -> str:
        return summary.of_numbers(self)

    @property
    def score(self) -> float:
        return self.r2


Evaluation = ClassEvaluation | RegressionEvaluation


def evaluate(rules: RuleSet, data: Dataset | Iterable[Dataset]) -> Evaluation:
    """Runs the rules on a dataset, or on batches of which only one is held at a time."""
    program, tally = Program(rules), empty_tally(rules)
    notes: tuple[str, ...] = ()
    for batch in [data] if isinstance(data, Dataset) else data:
        tally.add(decide(program, batch.table), batch)
        notes = batch.table.notes
    return from_tally(tally, notes)


def from_tally(tally: Tally, notes: Sequence[str] = ()) -> Evaluation:
    if not tally.weight.any():
        raise RulegenError(f"no row has a value for `{tally.rules.target.name}`, so there is nothing to evaluate")
    return _of_classes(tally, tuple(notes)) if isinstance(tally, ClassTally) else _of_numbers(tally, tuple(notes))


def _of_classes(tally: ClassTally, notes: tuple[str, ...]) -> ClassEvaluation:
    rules, matrix, total = tally.rules, tally.matrix, float(tally.weight.sum())
    given = tally.columns([cast(Value, decider.outcome) for decider in rules.deciders])
    confusion = np.zeros((len(tally.classes), len(tally.classes)))
    np.add.at(confusion.T, given, matrix)
    actual, hits = confusion.sum(axis=1), confusion.diagonal()
    accuracy = float(hits.sum() / actual.sum())
    costs = cost_matrix(rules.costs, tally.classes) if rules.costs else None
    state = counts_state(rules)
    log_loss, auc = _probability_scores(tally) if state == "current" else (None, None)
    return ClassEvaluation(
        tally=tally,
        n_rows=int(tally.rows.sum()),
        weight=total,
        rules=_rule_scores(tally, matrix[np.arange(len(given)), given]),
        notes=notes,
        accuracy=accuracy,
        accuracy_interval=wilson(accuracy, effective_rows(total, tally.squared_weight.sum())),
        baseline=float(actual.max() / actual.sum()),
        majority=tally.classes[actual.argmax()],
        balanced_accuracy=float(np.mean(hits[actual > 0] / actual[actual > 0])),
        log_loss=log_loss,
        auc=auc,
        cost=None if costs is None else float((confusion * costs).sum() / total),
        baseline_cost=None if costs is None else float((actual @ costs).min() / total),
        counts=state,
        classes=tuple(map(_class_score, tally.classes, hits.tolist(), actual.tolist(), confusion.sum(axis=0).tolist())),
        confusion=confusion,
    )


def _rule_scores(tally: ClassTally, correct: Floats) -> tuple[RuleScore, ...]:
    scores = []
    sizes = tally.matrix.sum(axis=1).tolist()
    total = sum(sizes)
    for decider, rows, hits, squares in zip(tally.rules.deciders, sizes, correct, tally.squared_weight, strict=True):
        precision = _share(hits, rows)
        low, high = (None, None) if precision is None else wilson(precision, effective_rows(rows, squares))
        label = cast(Value, decider.outcome)
        scores.append(RuleScore(decider.name, label, rows, rows / total, float(hits), precision, low, high))
    return tuple(scores)


def _class_score(label: Value, hits: float, rows: float, predicted: float) -> ClassScore:
    f1 = _share(2 * hits, rows + predicted)
    return ClassScore(label, rows, predicted, _share(hits, predicted), _share(hits, rows), f1)


def _probability_scores(tally: ClassTally) -> tuple[float, float | None]:
    """Log loss, and the mean over the classes present of the area under the curve of that class against the rest."""
    matrix, stated = tally.matrix, np.zeros_like(tally.matrix)
    stated[:, tally.columns(tally.rules.classes)] = probabilities(tally.rules)
    with np.errstate(divide="ignore"):
        log_loss = float(np.dot(matrix[matrix > 0], -np.log(stated[matrix > 0])) / matrix.sum()) + 0.0
    present, sizes = np.flatnonzero(matrix.any(axis=0)), matrix.sum(axis=1)
    if len(present) < 2:
        return log_loss, None
    areas = [area_under_curve(stated[:, k], matrix[:, k], sizes - matrix[:, k]) for k in present]
    return log_loss, float(np.mean(areas))


@np.errstate(over="ignore", invalid="ignore")
def _of_numbers(tally: NumberTally, notes: tuple[str, ...]) -> RegressionEvaluation:
    weight, total = tally.weight, float(tally.weight.sum())
    given = outcomes(tally.rules)
    means, squares = given + tally.bias, tally.scatter + weight * tally.bias**2
    used = weight > 0
    mean = float(np.dot(weight / total, means))
    error = float(squares.sum() / total)
    variance = float((tally.scatter.sum() + np.dot(weight[used], (means[used] - mean) ** 2)) / total)
    if math.sqrt(variance) <= 1e-14 * max(abs(mean), math.sqrt(error)) < math.inf:
        variance = 0.0  # a constant target leaves only rounding noise
    figures = np.column_stack([means, tally.sd, np.sqrt(ratio(squares, weight)), ratio(tally.absolute, weight)])
    rules = tuple(
        RuleFit(decider.name, float(decider.outcome), rows, rows / total, *(own if rows else [None] * 4))
        for decider, rows, own in zip(tally.rules.deciders, weight.tolist(), figures.tolist(), strict=True)
    )
    return RegressionEvaluation(
        tally=tally,
        n_rows=int(tally.rows.sum()),
        weight=total,
        rules=rules,
        notes=notes,
        r2=1 - error / variance if variance else float(error == 0),
        rmse=math.sqrt(error),
        mae=float(tally.absolute.sum() / total),
        mean=mean,
        baseline_rmse=math.sqrt(variance),
    )


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
