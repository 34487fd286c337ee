"""What to compare, and by which loss."""

import typing
from dataclasses import dataclass
from typing import Literal

from rulegen.errors import RulegenError, did_you_mean
from rulegen.options import option
from rulegen.trees.options import Algorithm, Pruner, TreeOptions

ALL = "all"
CHOICES: dict[str, tuple[str, ...]] = {
    "algorithm": typing.get_args(Algorithm),
    "prune": typing.get_args(Pruner),
    "method": ("tree", "paths", "postprune", "select"),
}


def _several(name: str, help: str) -> tuple[str, ...]:
    return option((), f"{help} Repeatable.", metavar="|".join([*CHOICES[name], ALL]))


@dataclass(frozen=True)
class CompareOptions(TreeOptions):
    """What to compare.

    Each of the other options goes to the contenders that can use it.
    """

    algorithm: tuple[str, ...] = _several("algorithm", "How the trees are grown.")  # type: ignore[assignment]
    prune: tuple[str, ...] = _several("prune", "Default: each algorithm's own pruner.")  # type: ignore[assignment]
    method: tuple[str, ...] = _several("method", "The tree itself, or a way to learn rules.")
    level: float | None = option(None, "postprune: the level of the independence test. Default: 0.05.", low=0, high=1)
    max_rules: int | None = option(None, "select: the most rules.", low=0)
    max_conditions: int | None = option(None, "select: the most conditions in a rule.", low=1)
    loss: Literal["0-1", "log", "squared", "absolute"] | None = option(None, "Default: 0-1, or squared for regression.")
    clip: float = option(0.0, "Log loss: the least probability, which keeps the loss finite.", low=0, high=1)
    penalty: float | None = option(
        None, "Structural risk: lambda, the price of a leaf or rule. Default: the loss of one row.", low=0, high=1e300
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in CHOICES.items():
            words = [word.strip().lower() for item in getattr(self, name) for word in str(item).split(",")]
            for word in words:
                if word not in (*choices, ALL):
                    raise RulegenError(f"`{name}` cannot be `{word}`", help=did_you_mean(word, (*choices, ALL)))
            object.__setattr__(self, name, tuple(dict.fromkeys(words)))
        if self.clip and self.loss != "log":
            raise RulegenError("`--clip` applies only to `--loss log`")
