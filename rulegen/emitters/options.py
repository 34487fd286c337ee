"""The targets, and the options that shape emitted code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rulegen.errors import RulegenError, did_you_mean
from rulegen.language.fingerprints import counts_state
from rulegen.language.ruleset import RuleSet
from rulegen.language.words import bare_text
from rulegen.options import Group, option
from rulegen.sql.dialects import DIALECTS, OTHER_NAMES

TARGETS = ("python", *DIALECTS)
DEFAULT_TABLE = "data"
_PATH = "[SCHEMA.]NAME"


@dataclass(frozen=True)
class EmitOptions(Group):
    """The emitted code.

    In the library, `columns` may also be a mapping from input to column.
    """

    table: str | None = option(None, f"The table that the SQL reads. Default: {DEFAULT_TABLE}.", metavar=_PATH)
    form: Literal["select", "view", "expression", "dbt"] = option("select", "The kind of SQL.")
    view: str | None = option(None, "The name of the view. Default: TABLE_predictions.", metavar=_PATH)
    columns: tuple[str, ...] = option((), "Read an input from another column. Repeatable.", metavar="INPUT=COLUMN")
    prediction_name: str | None = option(None, "The name of the output `prediction`.", metavar="NAME")
    rule_name: str | None = option(None, "The name of the output `rule`.", metavar="NAME")
    probabilities: bool = option(False, "Add an output for the probability of each class.")

    def __post_init__(self) -> None:
        if isinstance(self.columns, Mapping):
            object.__setattr__(self, "columns", [f"{name}={column}" for name, column in self.columns.items()])
        super().__post_init__()
        if self.view is not None:
            if self.form not in ("select", "view"):
                raise RulegenError(f"`--view` does not apply to `--form {self.form}`")
            object.__setattr__(self, "form", "view")

    def sources(self, rules: RuleSet) -> dict[str, str]:
        """The column that holds each input, and the target."""
        found = {item.name: item.name for item in (*rules.inputs, rules.target)}
        for entry in self.columns:
            # A name may itself hold an equals sign.
            name = max((name for name in found if entry.startswith(f"{name}=")), key=len, default=None)
            if name is None or entry == f"{name}=":
                advice = did_you_mean(entry.partition("=")[0], found)
                raise RulegenError(f"`--columns` takes INPUT=COLUMN, not `{entry}`", help=advice)
            found[name] = entry[len(name) + 1 :]
        return found

    def has_probabilities(self, rules: RuleSet) -> bool:
        """Whether the code is to hold probabilities: they were asked for, or the counts allow them."""
        return self.probabilities or (not rules.is_regression and counts_state(rules) == "current")

    def outputs(self, rules: RuleSet) -> list[str]:
        """The names of the prediction, the rule and any probabilities. One that is taken gets an underscore."""
        taken = {column.lower() for column in self.sources(rules).values()}
        wanted = [self.prediction_name or "prediction", self.rule_name or "rule"]
        if self.probabilities:
            wanted += [f"p_{bare_text(label)}" for label in rules.classes]
        names = []
        for name in wanted:
            while name.lower() in taken:
                name += "_"
            taken.add(name.lower())
            names.append(name)
        return names


def target_named(name: str) -> str:
    target = OTHER_NAMES.get(lowered := str(name).lower(), lowered)
    if target not in TARGETS:
        advice = f"choose from {', '.join(TARGETS)}" if target == "sql" else did_you_mean(target, TARGETS)
        raise RulegenError(f"unknown target `{name}`", help=advice)
    return target
