"""What `verify` found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rulegen.language.words import constant_text, name_text
from rulegen.layout import counted, listed, one_line, strict_json

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 5


@dataclass(frozen=True)
class Difference:
    """`row` counts the user's rows from 1, and is None for a generated one. `values` are as the code got them."""

    row: int | None
    values: dict[str, Any]
    expected: Any
    expected_rule: str
    got: Any
    got_rule: str | None
    detail: str = ""  # an error that the code raised, or probabilities that differ

    def __str__(self) -> str:
        cells = ", ".join(f"{name_text(name)} = {_shown(value)}" for name, value in self.values.items())
        answer = [] if self.got is None and self.detail else [_answer(self.got, self.got_rule)]
        lines = [
            f"{'generated row' if self.row is None else f'row {self.row:,}'}: {cells}",
            f"  the rules: {_answer(self.expected, self.expected_rule)}",
            f"  the code:  {', '.join(filter(None, [*answer, self.detail]))}",
        ]
        return "\n".join(map(one_line, lines))


@dataclass(frozen=True)
class Verification:
    """`differences` holds the first thousand. `failure` says why the code did not run, if it did not."""

    target: str
    n_given: int
    n_generated: int
    n_differences: int
    differences: tuple[Difference, ...] = field(repr=False)
    unreached: tuple[str, ...]  # the rules that decided none of the rows
    failure: str | None = None
    notes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def ok(self) -> bool:
        return not self.n_differences and self.failure is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.failure:
            return f"{self.target}: the code does not run. {self.failure}"
        rows = counted(self.n_given + self.n_generated, "row")
        rows += f" ({self.n_given:,} given, {self.n_generated:,} generated)" if self.n_given else " (all generated)"
        if self.ok:
            lines = [f"{self.target}: the code agrees with the rules on all {rows}."]
        else:
            lines = [f"{self.target}: the code differs from the rules on {self.n_differences:,} of {rows}."]
            lines += [f"\n{item}" for item in self._examples()]
        if self.unreached:
            names = one_line(listed(list(map(name_text, self.unreached))))
            lines.append(f"\nNo row reached {counted(len(self.unreached), 'rule')}: {names}.")
        return "\n".join(lines)

    def to_frame(self) -> pd.DataFrame:
        """One row for each difference."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.differences), columns=list(Difference.__dataclass_fields__))

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **strict_json(self)}

    def _examples(self) -> list[Difference]:
        """One for each way of going wrong, which says more than the first few rows."""
        first: dict[tuple[str, str | None], Difference] = {}
        for item in self.differences:
            first.setdefault((item.expected_rule, item.got_rule), item)
        return list(first.values())[:_SHOWN]


def _answer(prediction: Any, rule: str | None) -> str:
    return _shown(prediction) + ("" if rule is None else f" by {rule}")


def _shown(value: Any) -> str:
    if value is None:
        return "null"
    return constant_text(value) if isinstance(value, str | bool) else str(value)
