"""The rows of a table whose prediction an edit changes, and whether for the better."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rulegen.analysis.diff import Witness
from rulegen.analysis.rows import Batch, read
from rulegen.analysis.wording import indented
from rulegen.engine.run import decide, outcomes
from rulegen.language.program import Program
from rulegen.language.ruleset import Outcome, RuleSet
from rulegen.language.words import constant_text
from rulegen.layout import counted, figure, percent, strict_json, table
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    import pandas as pd

_MOST_GROUPS_SHOWN = 30
_EXAMPLES = 3


@dataclass(frozen=True)
class Flow:
    """The rows that one old rule decided and one new rule now answers differently.

    A fixed row was wrong and is now right, or in regression is nearer. Both counts are None without a target.
    """

    old_rule: str
    old_prediction: Outcome
    new_rule: str
    new_prediction: Outcome
    rows: int
    fixed: int | None
    broken: int | None
    examples: tuple[int, ...]  # row numbers, from 1


@dataclass(frozen=True, eq=False)
class Flips:
    """`scores` maps `accuracy` and `cost`, or `rmse`, to the old and the new figure."""

    n_rows: int
    flipped: int
    fixed: int | None
    broken: int | None
    scores: dict[str, tuple[float, float]]
    flows: tuple[Flow, ...]
    notes: tuple[str, ...]
    example: Witness | None = field(repr=False)
    _files: tuple[RuleSet, RuleSet] = field(repr=False)
    _rows: NDArray[np.int64] = field(repr=False)  # row number, old position, new position, and 1 fixed or -1 broken

    def __str__(self) -> str:
        if not self.flipped:
            return f"None of the {counted(self.n_rows, 'row')} of the table changes its prediction."
        head = f"{self.flipped:,} of {counted(self.n_rows, 'row')} ({percent(self.flipped / self.n_rows)}) flipped"
        if self.fixed is not None:
            head += f": {self.fixed:,} fixed, {self.broken:,} broken"
        width = 6 if self.fixed is None else 8
        header = ("old rule", "gave", "new rule", "gives", "for example", "rows", "fixed", "broken")[:width]
        cells = [_cells(flow)[:width] for flow in self.flows[:_MOST_GROUPS_SHOWN]]
        lines = [f"{head}.", indented(table(header, cells, "<<<<<>"))]
        if rest := self.flows[_MOST_GROUPS_SHOWN:]:
            lines.append(f"  and {counted(len(rest), 'smaller group')}, which --json lists")
        if self.scores:
            lines += ["", table((), [_score_cells(name, *pair) for name, pair in self.scores.items()], "<><><")]
        return "\n".join(lines)

    def to_frame(self) -> pd.DataFrame:
        """One row for each of `flows`."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.flows), columns=list(Flow.__annotations__))

    def row_frame(self) -> pd.DataFrame:
        """One row for each flipped row of the table. `row` counts from 1."""
        import pandas as pd

        columns: dict[str, Any] = {"row": self._rows[0]}
        for side, rules, positions in zip(("old", "new"), self._files, self._rows[1:], strict=False):
            columns[f"{side}_rule"] = np.array([decider.name for decider in rules.deciders], object)[positions]
            columns[f"{side}_prediction"] = outcomes(rules)[positions]
        return pd.DataFrame(columns | {"effect": np.array([None, "fixed", "broken"])[self._rows[3]]})

    def to_dict(self) -> dict[str, Any]:
        scores = {name: {"old": old, "new": new} for name, (old, new) in self.scores.items()}
        counts = {name: getattr(self, name) for name in ("n_rows", "flipped", "fixed", "broken")}
        return dict(strict_json({**counts, **scores, "flows": self.flows, "notes": self.notes}))


def flips_on(old: Program, new: Program, data: Source, weights: Any, options: ReadOptions) -> Flips:
    """Both files are priced by the same costs: the new file's or, if it has none, the old one's."""
    files, costs = (old.rules, new.rules), new.rules.costs or old.rules.costs
    labels: dict[str, int] = {}
    answers = [np.array([labels.setdefault(constant_text(d.outcome), len(labels)) for d in f.deciders]) for f in files]
    found, example, n_rows, weight, sums = [], None, 0, 0.0, np.zeros((2, 2))
    for batches in read(data, (old, new), weights, options):
        was, now = positions = [decide(p, batch.table) for p, batch in zip((old, new), batches, strict=True)]
        sides = list(zip(batches, files, positions, strict=True))
        errors = np.array([batch.losses(rules, own) for batch, rules, own in sides])
        prices = np.array([batch.losses(rules, own, costs) for batch, rules, own in sides]) if costs else errors
        known = np.where(np.isnan(errors).any(axis=0), 0.0, batches[0].weights)
        sums += [np.nan_to_num(losses) @ known for losses in (errors, prices)]
        weight += known.sum()
        rows = np.flatnonzero(answers[0][was] != answers[1][now])
        effects = np.sign(np.nan_to_num(errors[0, rows] - errors[1, rows])).astype(np.int64)
        found.append(np.array([rows + n_rows + 1, was[rows], now[rows], effects]))
        if len(rows) and not example:
            example = _example(files, batches, rows[0], was[rows[0]], now[rows[0]])
        n_rows += len(was)
    flipped = np.concatenate(found, axis=1)
    counts = _effects(flipped[3], weight > 0)
    scores = _scores(sums / weight, new.rules.is_regression, bool(costs)) if weight else {}
    flows = _flows(files, flipped, weight > 0)
    notes = batches[1].table.notes
    return Flips(n_rows, flipped.shape[1], *counts, scores, flows, notes, example, files, flipped)


def _example(files: tuple[RuleSet, RuleSet], batches: list[Batch], row: int, was: int, now: int) -> Witness:
    cells = {name: column.value(row) for batch in batches for name, column in batch.table.columns.items()}
    old, new = files[0].deciders[was], files[1].deciders[now]
    return Witness(cells, old.outcome, old.name, new.outcome, new.name)


def _effects(effects: NDArray[Any], is_labelled: bool) -> tuple[int | None, int | None]:
    return (int((effects > 0).sum()), int((effects < 0).sum())) if is_labelled else (None, None)


def _scores(means: NDArray[Any], is_regression: bool, has_costs: bool) -> dict[str, tuple[float, float]]:
    (old, new), (old_cost, new_cost) = means.tolist()
    if is_regression:
        return {"rmse": (math.sqrt(old), math.sqrt(new))}
    return {"accuracy": (1 - old, 1 - new)} | ({"cost": (old_cost, new_cost)} if has_costs else {})


def _flows(files: tuple[RuleSet, RuleSet], flipped: NDArray[Any], is_labelled: bool) -> tuple[Flow, ...]:
    olds, news = (rules.deciders for rules in files)
    pairs = flipped[1] * len(news) + flipped[2]
    order = np.argsort(pairs, kind="stable")
    flows = []
    for rows, was, now, effects in np.split(flipped[:, order], np.flatnonzero(np.diff(pairs[order])) + 1, axis=1):
        if len(rows):
            old, new, examples = olds[was[0]], news[now[0]], tuple(rows[:_EXAMPLES].tolist())
            counts = len(rows), *_effects(effects, is_labelled)
            flows.append(Flow(old.name, old.outcome, new.name, new.outcome, *counts, examples))
    return tuple(sorted(flows, key=lambda flow: -flow.rows))


def _cells(flow: Flow) -> tuple[str, ...]:
    old, new = (flow.old_rule, constant_text(flow.old_prediction)), (flow.new_rule, constant_text(flow.new_prediction))
    examples = f"{'rows' if flow.rows > 1 else 'row'} {', '.join(map(str, flow.examples))}"
    return *old, *new, examples, *map(figure, (flow.rows, flow.fixed, flow.broken))


def _score_cells(name: str, old: float, new: float) -> tuple[str, ...]:
    if name == "accuracy":
        return "Accuracy", percent(old), "->", percent(new), f"({100 * (new - old):+.2f} points)"
    title = "RMSE" if name == "rmse" else "Cost per row"
    return title, figure(old), "->", figure(new), f"({'+' * (new >= old)}{figure(new - old)})"
