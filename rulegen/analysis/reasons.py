"""An explanation of one answer, and how it reads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rulegen.analysis.wording import indented, json_row, rule_text, value_text
from rulegen.language.expressions import Constant
from rulegen.language.ruleset import DEFAULT, Outcome
from rulegen.language.words import constant_text, name_text
from rulegen.layout import counted, listed, percent, table
from rulegen.logic.case import Row

if TYPE_CHECKING:
    import pandas as pd

Result = Literal["true", "false", "unknown", "not asked"]


@dataclass(frozen=True)
class Reason:
    """One condition of a rule, and the values that it met or failed on. `unknown` comes of a missing value."""

    rule: str
    condition: str
    result: Result
    because: str


@dataclass(frozen=True)
class Derived:
    """A `let` that the reasons rest on."""

    name: str
    formula: str
    value: float | bool | None
    because: str


@dataclass(frozen=True)
class Counterfactual:
    """A change of inputs, each as its old and its new value, and the answer that the rules then give."""

    changes: dict[str, tuple[Constant | None, Constant | None]]
    prediction: Outcome
    rule: str

    def __str__(self) -> str:
        steps = [
            f"{name_text(name)} from {value_text(old)} to {value_text(new)}"
            for name, (old, new) in self.changes.items()
        ]
        return f"{listed(steps, most=len(steps))} gives {constant_text(self.prediction)}, by {rule_text(self.rule)}"


@dataclass(frozen=True)
class Explanation:
    """`met` are the conditions of the deciding rule, and `failed` those that stopped the rules above it."""

    target: str
    prediction: Outcome
    rule: str
    values: Row
    met: tuple[Reason, ...]
    failed: tuple[Reason, ...]
    derived: tuple[Derived, ...]
    comments: tuple[str, ...] = ()  # of the deciding rule
    probability: float | None = None  # this and `support` need current counts
    support: float | None = None  # the counted rows that the rule decided
    counterfactual: Counterfactual | None = None
    remark: str | None = None  # why there is no counterfactual
    notes: tuple[str, ...] = field(default=(), repr=False)  # what the reader decided

    def __str__(self) -> str:
        head = f"{name_text(self.target)} is {constant_text(self.prediction)}, by {rule_text(self.rule)}"
        if self.support is not None:
            chance = "" if self.probability is None else f"probability {percent(self.probability)}, "
            head += f" ({chance}from {counted(self.support, 'counted row')})"
        is_default = self.rule == DEFAULT
        sections = [
            "\n".join([f"{head}.", *(f"  #{comment}" for comment in self.comments)]),
            _section(f"Rule {name_text(self.rule)} applies:", [(r.condition, r.because) for r in self.met]),
            _section("No rule applies:" if is_default else "No earlier rule applies:", self._failures()),
            _section("Derived values:", [(f"{name_text(d.name)} = {d.formula}", d.because) for d in self.derived]),
            _section("The smallest change that gives another answer:", [(c,) for c in [self.counterfactual] if c]),
            self.remark,
        ]
        return "\n\n".join(filter(None, sections))

    def to_frame(self) -> pd.DataFrame:
        """One row for each of `failed` and `met`."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.failed + self.met), columns=list(Reason.__annotations__))

    def to_dict(self) -> dict[str, Any]:
        result = {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}
        result |= {name: [dict(vars(item)) for item in result[name]] for name in ("met", "failed", "derived")}
        if change := self.counterfactual:
            steps = {name: json_row({"old": old, "new": new}) for name, (old, new) in change.changes.items()}
            result["counterfactual"] = vars(change) | {"changes": steps}
        return result | {"values": json_row(self.values)}

    def _failures(self) -> list[tuple[str, ...]]:
        """One failed condition is reason enough for each rule."""
        first = {reason.rule: reason for reason in reversed(self.failed)}
        return [
            (name_text(r.rule), f"needs {r.condition}", f"but {r.because}" if r.because else "which is never true")
            for r in reversed(first.values())
        ]


def _section(title: str, rows: list[tuple[Any, ...]]) -> str | None:
    return f"{title}\n{indented(_aligned(rows))}" if rows else None


def _aligned(rows: list[tuple[Any, ...]]) -> str:
    """In columns, unless one long condition would push the values of all the others out of sight."""
    if max(len(str(cell)) for row in rows for cell in ("", *row[:-1])) <= 60:
        return table((), rows, "<")
    return "\n".join(table((), [row], "<") for row in rows)
