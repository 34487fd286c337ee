"""What `check` reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from rulegen.errors import Place, describe
from rulegen.layout import counted

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal[
    "never-fires",
    "shadowed",
    "redundant-rule",
    "redundant-condition",
    "unknown-category",
    "unknown-class",
    "class-never-concluded",
    "outdated-counts",
    "no-rows",
    "harmful",
    "unseen-category",
    "drift",
    "undecided",
]
_COLUMNS = ("kind", "rule", "message", "help", "file", "line", "column")


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    place: Place
    help: str | None = None
    rule: str | None = None

    def __str__(self) -> str:
        heading = "undecided" if self.kind == "undecided" else f"warning[{self.kind}]"
        return f"{heading}: {describe(self.message, self.place, self.help)}"

    def to_dict(self) -> dict[str, Any]:
        place = self.place.file, self.place.line or None, self.place.column or None
        return dict(zip(_COLUMNS, (self.kind, self.rule, self.message, self.help, *place), strict=True))


@dataclass(frozen=True)
class Findings:
    """Each of `findings` is certain. `undecided` are the questions that were left open, and are not faults."""

    findings: tuple[Finding, ...]
    undecided: tuple[Finding, ...]
    n_rules: int
    n_rows: int | None = None  # None without data
    notes: tuple[str, ...] = ()  # about the data

    @property
    def ok(self) -> bool:
        return not self.findings

    def __str__(self) -> str:
        rows = "" if self.n_rows is None else f" on {counted(self.n_rows, 'row')}"
        found = counted(len(self.findings), "finding") if self.findings else "no findings"
        left = f", {counted(len(self.undecided), 'question')} undecided" if self.undecided else ""
        total = f"Checked {counted(self.n_rules, 'rule')}{rows}: {found}{left}."
        return "\n\n".join([*map(str, self.findings + self.undecided), total])

    def to_frame(self) -> pd.DataFrame:
        """One row for each finding, and then for each undecided question."""
        import pandas as pd

        return pd.DataFrame([item.to_dict() for item in self.findings + self.undecided], columns=list(_COLUMNS))

    def to_dict(self) -> dict[str, Any]:
        lists = {name: [item.to_dict() for item in getattr(self, name)] for name in ("findings", "undecided")}
        return {"ok": self.ok, "n_rules": self.n_rules, "n_rows": self.n_rows, **lists, "notes": list(self.notes)}


def in_file_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.place.line, finding.place.column)))
