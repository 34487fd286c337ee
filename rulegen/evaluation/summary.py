"""An evaluation as text for a terminal."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from rulegen.evaluation.statistics import Floats
from rulegen.language.ruleset import Outcome
from rulegen.language.words import constant_text
from rulegen.layout import NOTHING, counted, figure, listed, percent, table, width

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import ClassEvaluation, Evaluation, RegressionEvaluation

_WIDTH = 132  # a wider confusion matrix gives way to a list of the commonest confusions
_SCREEN_LINES = 40
_MOST_CLASSES = 40
_MOST_CONFUSIONS = 15
_REFRESH = "`rulegen evaluate --update` refreshes them"


def of_classes(result: ClassEvaluation) -> str:
    rules = (
        (r.rule, _text(r.prediction), figure(r.rows), *map(percent, (r.coverage, r.precision)), span(r.low, r.high))
        for r in result.rules
    )
    per_rule = table(("rule", "then", "rows", "coverage", "precision", "95% interval"), rules, "<<>")
    return _page([_heading(result), _class_figures(result), _per_class(result), _confusion(result), per_rule])


def of_numbers(result: RegressionEvaluation) -> str:
    figures = [
        ("R²", score_text(result.r2), ""),
        ("RMSE", figure(result.rmse), f"always {figure(result.mean)}, the mean: {figure(result.baseline_rmse)}"),
        ("MAE", figure(result.mae), ""),
    ]
    rules = (
        (r.rule, _text(r.prediction), figure(r.rows), percent(r.coverage), *map(figure, (r.mean, r.rmse, r.mae)))
        for r in result.rules
    )
    per_rule = table(("rule", "then", "rows", "coverage", "actual mean", "RMSE", "MAE"), rules)
    return _page([_heading(result), table((), figures, "<><"), per_rule])


def score_text(score: float) -> str:
    return f"{score:.4f}" if abs(score) < 1000 else figure(score)


def span(low: float | None, high: float | None) -> str:
    return NOTHING if low is None else f"{percent(low)} to {percent(high)}"


def _page(parts: list[str]) -> str:
    """A long table of rules would push the heading and the figures off the screen, so they come again after it."""
    again = parts[:2] if parts[-1].count("\n") > _SCREEN_LINES else []
    return "\n\n".join(filter(None, parts + again))


def _heading(result: Evaluation) -> str:
    rules = result.tally.rules
    size = f"{counted(len(rules.rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
    weighted = "" if result.weight == result.n_rows else f" of total weight {figure(result.weight)}"
    return f"{rules.target.name}: {size}, on {counted(result.n_rows, 'row')}{weighted}"


def _class_figures(result: ClassEvaluation) -> str:
    figures = [
        ("accuracy", percent(result.accuracy), f"95% interval {span(*result.accuracy_interval)}"),
        ("baseline", percent(result.baseline), f"always {_text(result.majority)}"),
        ("balanced accuracy", percent(result.balanced_accuracy), ""),
    ]
    if result.cost is not None:
        beside = f"{figure(result.cost * result.weight)} in all; the best single class: {figure(result.baseline_cost)}"
        figures.append(("cost per row", figure(result.cost), beside))
    if result.log_loss is None:
        figures.append(("log loss, AUC", NOTHING, f"the file's counts are {result.counts}; {_REFRESH}"))
    else:
        cause = f"some rows have a class that the counts lack; {_REFRESH}" if math.isinf(result.log_loss) else ""
        figures.append(("log loss", f"{result.log_loss:.4f}", cause))
        figures.append(("AUC", NOTHING if result.auc is None else f"{result.auc:.4f}", ""))
    return table((), figures, "<><")


def _per_class(result: ClassEvaluation) -> str:
    shown = [item for item in result.classes if item.rows or item.predicted]
    footer = []
    if len(shown) > _MOST_CLASSES:
        footer.append(f"These are the {_MOST_CLASSES} of {len(shown):,} classes with most errors; `--json` gives all.")
        shown = sorted(shown, key=lambda item: item.rows * ((item.recall or 0) - 1))[:_MOST_CLASSES]
    known = set(result.tally.rules.classes)
    if unknown := [_text(item.label) for item in result.classes if item.label not in known]:
        classes = counted(len(unknown), "class", "classes")
        footer.append(f"The table has {classes} that the rules do not know: {listed(unknown)}")
    rows = ((_text(c.label), figure(c.rows), *map(percent, (c.precision, c.recall, c.f1))) for c in shown)
    return "\n".join([table(("class", "rows", "precision", "recall", "F1"), rows), *footer])


def _confusion(result: ClassEvaluation) -> str:
    """The matrix if it fits, with its classes numbered if that helps, and otherwise its largest errors."""
    used = np.flatnonzero(result.confusion.any(axis=0) | result.confusion.any(axis=1))
    matrix = result.confusion[np.ix_(used, used)]
    names = [_text(result.classes[k].label) for k in used]
    if len(names) <= _MOST_CLASSES:
        cells = [[figure(cell) if cell else "." for cell in row] for row in matrix.tolist()]
        numbers = [f"({k})" for k in range(1, len(names) + 1)]
        numbered = [f"{number} {name}" for number, name in zip(numbers, names, strict=True)]
        for heads, sides in (names, names), (numbers, numbered):
            text = table(("", *heads), ([side, *row] for side, row in zip(sides, cells, strict=True)))
            if width(text.partition("\n")[0]) <= _WIDTH:
                return f"confusion matrix: actual class by row, predicted by column\n{text}"
    return _commonest_confusions(matrix, names)


def _commonest_confusions(matrix: Floats, names: list[str]) -> str:
    np.fill_diagonal(errors := matrix.copy(), 0)
    actual, predicted = errors.nonzero()
    largest = np.argsort(-errors[actual, predicted], kind="stable")[:_MOST_CONFUSIONS]
    rows = [
        (names[a], names[p], figure(errors[a, p]), percent(errors[a, p] / matrix[a].sum()))
        for a, p in zip(actual[largest], predicted[largest], strict=True)
    ]
    if not rows:
        return ""
    footer = f"These are the {len(rows)} commonest of {len(actual):,} confusions; `--json` gives the whole matrix."
    text = table(("actual", "predicted as", "rows", "of its class"), rows, "<<>")
    return f"{text}\n{footer}" if len(actual) > len(rows) else text


def _text(outcome: Outcome) -> str:
    return outcome if isinstance(outcome, str) else constant_text(outcome)
