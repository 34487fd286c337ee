"""Compares two rule files: their text, their meaning and, given a table, their answers."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rulegen.analysis.changes import Change, changes
from rulegen.analysis.wording import indented, json_row, rule_text, value_text
from rulegen.errors import RulegenError
from rulegen.language.program import Program, value_type
from rulegen.language.ruleset import Outcome, RuleSet
from rulegen.language.words import constant_text, name_text
from rulegen.layout import strict_json, table
from rulegen.logic.case import Case, Row
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.space import Space
from rulegen.logic.witnesses import witness
from rulegen.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    import pandas as pd

    from rulegen.analysis.flips import Flips

_SEARCH_SHARE = 0.5


@dataclass(frozen=True)
class Witness:
    """A row that the two files answer differently."""

    row: Row
    old_prediction: Outcome
    old_rule: str
    new_prediction: Outcome
    new_rule: str

    def __str__(self) -> str:
        cells = table((), [(name_text(name), value_text(value)) for name, value in self.row.items()], "<")
        old = f"{constant_text(self.old_prediction)} by {rule_text(self.old_rule)}"
        new = f"{constant_text(self.new_prediction)} by {rule_text(self.new_rule)}"
        return f"this row was {old}, and is now {new}:\n{indented(cells)}" if self.row else f"{old} is now {new}."


@dataclass(frozen=True)
class Diff:
    """`equivalent` says whether every possible row gets the same prediction. It is None if that is undecided."""

    changes: tuple[Change, ...]
    equivalent: bool | None
    witness: Witness | None = None
    remark: str | None = None  # why it is undecided, or what all the differing rows have in common
    data: Flips | None = None

    def __str__(self) -> str:
        if self.witness:
            remark = f": {self.remark}" if self.remark else ""
            verdict = f"The files are not equivalent{remark}.\nFor example, {self.witness}"
        elif self.equivalent:
            verdict = "The files are equivalent: they give every possible row the same prediction."
        else:
            verdict = f"It is undecided whether the files are equivalent: {self.remark}."
        edits = [*map(str, self.changes)] or ["Nothing changed, comments, counts and layout aside."]
        return "\n\n".join([*edits, verdict, *([str(self.data)] if self.data else [])])

    def to_frame(self) -> pd.DataFrame:
        """With data, one row for each pair of old and new rule between which rows flipped; else one for each change."""
        import pandas as pd

        if self.data:
            return self.data.to_frame()
        return pd.DataFrame(map(vars, self.changes), columns=list(Change.__annotations__))

    def to_dict(self) -> dict[str, Any]:
        return {
            "equivalent": self.equivalent,
            "remark": self.remark,
            "witness": self.witness and vars(self.witness) | {"row": json_row(self.witness.row)},
            "changes": strict_json(self.changes),
            "data": self.data and self.data.to_dict(),
        }


def diff(old: RuleSet, new: RuleSet, data: Source, weights: Any, options: ReadOptions) -> Diff:
    if old.is_regression != new.is_regression:
        raise RulegenError("one file predicts classes and the other numbers, so they cannot be compared")
    programs, edits, flips = (Program(old), Program(new)), tuple(changes(old, new)), None
    if data is not None:
        from rulegen.analysis.flips import flips_on

        flips = flips_on(*programs, data, weights, options)
    try:
        found, remark = _compare(*programs)
    except Undecided as undecided:
        found = flips.example if flips else None
        return Diff(edits, False if found else None, found, None if found else undecided.message, flips)
    return Diff(edits, found is None, found, remark, flips)


def _compare(old: Program, new: Program) -> tuple[Witness | None, str | None]:
    space = Space(old, new)

    def differing(within: int) -> Row | None:
        space.grid.ration(_SEARCH_SHARE)
        regions = space.views[0].clause_list.disagreements(space.views[1].clause_list)
        return witness(space, (Region(box & within, holes) for box, holes in regions))

    if (row := differing(space.grid.all)) is None:
        _check_spellings(space)
        return None, None
    remark = None
    with contextlib.suppress(Undecided):
        if (complete := differing(space.complete)) is None:
            remark = "they differ, but only on rows with a missing or unlisted value"
        else:
            row = complete
    was, now = (program.rules.deciders[Case(program, row).decide()] for program in (old, new))
    return Witness(row, was.outcome, was.name, now.outcome, now.name), remark


def _check_spellings(space: Space) -> None:
    """The grid holds values, so it cannot show which texts are read as a missing number, date or boolean."""
    for name, columns in space.columns.items():
        spellings = {frozenset(marker for marker in column.markers if isinstance(marker, str)) for column in columns}
        if len(spellings) > 1 and not (columns[0].kind == "category" and value_type(columns[0]) is str):
            raise Undecided(f"they differ only in the texts that mark `{name}` as missing")
