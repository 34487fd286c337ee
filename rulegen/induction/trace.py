"""The record of what pruning did to a rule list, and why."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from rulegen.language.expressions import Expr
from rulegen.language.printer import expr_text
from rulegen.language.ruleset import Outcome
from rulegen.language.words import constant_text
from rulegen.layout import one_line, strict_json, width

if TYPE_CHECKING:
    import pandas as pd

Action = Literal["start", "drop condition", "keep condition", "rank", "drop rule", "keep rule"]


@dataclass(frozen=True)
class Step:
    """`text` is the rule or the condition. `value` decided: a p-value, a score or a change in loss."""

    rule: str
    action: Action
    text: str
    reason: str
    value: float | None = None


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        # Rules differ too much in length for their reasons to line up in a column.
        heads = [one_line(step.rule) for step in self.steps]
        size = max(map(width, heads), default=0)
        return "\n".join(
            f"{head}{' ' * (size - width(head))}  {step.action:<14}  {one_line(step.text)}  ({step.reason})"
            for head, step in zip(heads, self.steps, strict=True)
        )

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(vars, self.steps), columns=[field.name for field in dataclasses.fields(Step)])

    def to_dict(self) -> dict[str, Any]:
        return {"steps": strict_json(self.steps)}


def rule_text(condition: Expr, outcome: Outcome) -> str:
    return f"if {expr_text(condition)} then {constant_text(outcome)}"
