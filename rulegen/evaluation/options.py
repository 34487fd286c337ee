"""The options that choose how rows are split into training and test sets."""

from dataclasses import dataclass
from typing import Literal

from rulegen.errors import RulegenError
from rulegen.options import Group, flag, option

Scheme = Literal["k-fold", "holdout", "rlt", "leave-one-out", "leave-p-out"]

FOLDS = 10
TEST_SHARE = 1 / 3
RLT_SPLITS = 15
MOST_SPLITS = 10_000

# Without a named scheme, the first that takes all the given options is meant.
_TAKES: dict[Scheme, set[str]] = {
    "k-fold": {"folds", "repeats", "stratify"},
    "holdout": {"test_share", "repeats", "stratify"},
    "rlt": {"test_share", "repeats", "stratify"},
    "leave-one-out": set(),
    "leave-p-out": {"leave_out"},
}


@dataclass(frozen=True)
class ResamplingOptions(Group):
    """Resampling."""

    resampling: Scheme | None = option(
        None, "How to split the rows; rlt is repeated learning-testing. Default: k-fold."
    )
    folds: int | None = option(None, f"k-fold: the number of folds. Default: {FOLDS}.", low=2)
    test_share: float | None = option(None, "holdout, rlt: the share of rows to test on. Default: 1/3.", low=0, high=1)
    repeats: int | None = option(None, f"Repeat with other shuffles. Default: 1, or {RLT_SPLITS} for rlt.", low=1)
    stratify: bool | None = option(None, "Keep the class shares in every split. Default: on, but off for rlt.")
    leave_out: int | None = option(None, "leave-p-out: the number of rows in each test set.", low=1)
    max_splits: int = option(MOST_SPLITS, "Refuse a scheme that needs more splits.", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if unused := sorted(self._details() - _TAKES[self.scheme]):
            raise RulegenError(f"`{flag(unused[0])}` does not apply to {self.scheme} resampling")
        if self.scheme == "leave-p-out" and self.leave_out is None:
            raise RulegenError("leave-p-out needs the number of rows to leave out", help="add `--leave-out 2`")

    @property
    def scheme(self) -> Scheme:
        return self.resampling or next((name for name, taken in _TAKES.items() if self._details() <= taken), "k-fold")

    def _details(self) -> set[str]:
        return set(self.given()) - {"resampling", "max_splits"}
