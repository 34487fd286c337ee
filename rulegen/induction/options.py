"""The options of `learn`, apart from those of a single tree."""

from dataclasses import dataclass
from typing import Any, Literal

from rulegen.options import Group, option

Method = Literal["select", "postprune", "paths"]


@dataclass(frozen=True)
class LearnOptions(Group):
    """Learning the rules."""

    method: Method | None = option(None, "Default: select, or postprune if an algorithm or a pruner is named.")
    max_rules: int | None = option(None, "The most rules, apart from the default.", low=0)
    max_conditions: int | None = option(None, "The most conditions in one rule.", low=1)
    balanced: bool = option(False, "Give every class the same total weight.")
    costs: Any = option(None, "What mistakes cost, in any form that `stated_costs` takes.")
    level: float | None = option(None, "postprune: the level of the independence test. Default: 0.05.", low=0, high=1)
    trace: bool = option(False, "postprune: show each condition and rule that is dropped, and why.")
