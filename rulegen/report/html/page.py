"""The report: one HTML page that needs no other file and no network."""

from __future__ import annotations

import functools
import html
import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from markupsafe import Markup

from rulegen.analysis.check import located
from rulegen.evaluation.metrics import ClassEvaluation, Evaluation, RuleFit, RuleScore
from rulegen.files import FilePath, write_text
from rulegen.language import expressions as ex
from rulegen.language.fingerprints import counts_state
from rulegen.language.printer import expr_text, to_text
from rulegen.language.program import Program
from rulegen.language.ruleset import Default, Rule, RuleSet
from rulegen.layout import strict_json
from rulegen.report.html.facts import Facts, gather
from rulegen.report.html.form import Form
from rulegen.report.html.rendering import render
from rulegen.report.html.words import in_words
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    import pandas as pd

# With more classes the matrix would not fit a page, so the commonest mistakes are listed instead.
_MOST_MATRIX_CLASSES = 30
_MISTAKES_LISTED = 20
_N_TINTS = 6


@dataclass(frozen=True)
class Report(Facts):
    """The page, which is also `str(report)`, and the figures on it."""

    html: str = field(repr=False)

    def __str__(self) -> str:
        return self.html

    def _repr_html_(self) -> str:
        frame = '<iframe sandbox="allow-scripts" style="width: 100%; height: 45em; border: 0" srcdoc="{}"></iframe>'
        return frame.format(html.escape(self.html))

    def save(self, path: FilePath) -> None:
        write_text(path, self.html)

    def to_frame(self) -> pd.DataFrame:
        """One row for each input that the rules use."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.inputs))

    def to_dict(self) -> dict[str, Any]:
        parts = {"evaluation": self.evaluation.to_dict(), "findings": self.findings.to_dict()}
        return parts | {"inputs": strict_json(self.inputs)}


class _Step(NamedTuple):
    """One line of the list of rules."""

    decider: Rule | Default
    conditions: list[Markup]
    score: RuleScore | RuleFit
    before: float  # the share of the rows that earlier rules decided
    left: float  # the rows that go on to the next rule
    interval: tuple[float, ...] | None  # the low end, the mark and the high end, each from 0 to 1


def report(rules: RuleSet, source: Source, title: str | None, weights: Any, options: ReadOptions) -> Report:
    file = Path(rules.source.file).name if rules.source.text and rules.source.file != "<rules>" else None
    program = Program(rules := located(rules))
    facts = gather(program, source, weights, options)
    evaluation = facts.evaluation
    others = [label for label in rules.classes if label != rules.default.outcome]
    page = render(
        "report.html.jinja",
        **vars(facts),
        title=title or f"How {rules.target.name} is decided",
        file=file,
        table=Path(source).name if isinstance(source, str | os.PathLike) and source != "-" else None,
        rules=rules,
        text=to_text(rules),
        is_weighted=weights is not None,
        is_counted_here=_is_counted_on(rules, evaluation),
        steps=list(_steps(program, evaluation)),
        tints={label: at % _N_TINTS + 1 for at, label in enumerate(others)},
        lets=[(let, _definition(program, let.value)) for let in rules.lets if let.name in program.used],
        unused=[column.name for column in rules.inputs if column.name not in program.used],
        mistakes=_mistakes(evaluation),
        form=Form(program),
    )
    return Report(**vars(facts), html=page + "\n")


def _is_counted_on(rules: RuleSet, evaluation: Evaluation) -> bool:
    """Whether the file's counts are those of this table, which was then probably used to make the rules."""
    scores: tuple[RuleScore | RuleFit, ...] = evaluation.rules
    pairs = zip(rules.deciders, scores, strict=True)
    return counts_state(rules) == "current" and all(d.counts and math.isclose(d.counts.rows, s.rows) for d, s in pairs)


def _definition(program: Program, value: ex.Expr) -> Markup:
    return in_words(program, value) if program.kind(value) == "boolean" else Markup.escape(expr_text(value))


def _steps(program: Program, evaluation: Evaluation) -> Iterator[_Step]:
    scores: tuple[RuleScore | RuleFit, ...] = evaluation.rules
    lefts = reversed(list(itertools.accumulate((score.rows for score in reversed(scores[1:])), initial=0.0)))
    worded = functools.cache(functools.partial(in_words, program))
    for decider, score, left, interval in zip(program.rules.deciders, scores, lefts, _intervals(scores), strict=True):
        parts = ex.conjuncts(decider.condition) if isinstance(decider, Rule) else ()
        conditions = [worded(part, is_nested=len(parts) > 1) for part in parts]
        yield _Step(decider, conditions, score, 1 - (left + score.rows) / evaluation.weight, left, interval)


def _intervals(scores: tuple[RuleScore | RuleFit, ...]) -> list[tuple[float, ...] | None]:
    """Precision with its interval, or the mean target with one standard deviation either side, on one scale."""
    marks = np.full((len(scores), 3), np.nan)
    for at, score in enumerate(scores):
        if isinstance(score, RuleScore):
            marks[at] = score.low, score.precision, score.high
        elif score.mean is not None and score.sd is not None:
            marks[at] = score.mean - score.sd, score.mean, score.mean + score.sd
    is_drawn = np.isfinite(marks).all(axis=1)
    if isinstance(scores[0], RuleFit) and is_drawn.any():
        halves = marks[is_drawn] / 2  # the distance between two doubles may itself be too large for one
        marks[is_drawn] = (halves - halves.min()) / (np.ptp(halves) or 1)
    return [tuple(row) if drawn else None for row, drawn in zip(marks.tolist(), is_drawn, strict=True)]


def _mistakes(evaluation: Evaluation) -> list[tuple[Any, Any, float]] | None:
    """The actual class, the answer and the rows of the commonest mistakes. None where the matrix is shown."""
    if not isinstance(evaluation, ClassEvaluation) or len(evaluation.classes) <= _MOST_MATRIX_CLASSES:
        return None
    labels, confusion = [item.label for item in evaluation.classes], evaluation.confusion
    cells = [(labels[a], labels[b], float(confusion[a, b])) for a, b in np.argwhere(confusion) if a != b]
    return sorted(cells, key=lambda cell: -cell[2])[:_MISTAKES_LISTED]
