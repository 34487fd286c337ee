"""Ways to split rows into training and test sets. The sets are rising arrays of row positions.

`strata` is a class for each row, in any type; given one, every set keeps the class shares.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulegen.errors import RulegenError
from rulegen.evaluation.options import FOLDS, MOST_SPLITS, RLT_SPLITS, TEST_SHARE, ResamplingOptions
from rulegen.layout import counted
from rulegen.tables.columns import Dataset
from rulegen.threads import parallel_map

Positions = NDArray[np.intp]
T = TypeVar("T")

_BATCH = 16  # splits


class Split(NamedTuple):
    train: Positions
    test: Positions


@dataclass(frozen=True)
class Splits:
    """Each split is made when it is needed, and every pass gives the same ones."""

    n_rows: int
    n_splits: int
    test_sets: Callable[[], Iterable[ArrayLike]] = field(repr=False)
    name: str

    def __len__(self) -> int:
        return self.n_splits

    def __iter__(self) -> Iterator[Split]:
        return map(self._split, self.test_sets())

    def map(self, job: Callable[[Split], T]) -> list[T]:
        """Runs a job on each split, on several cores. Only the splits in hand are held in memory."""
        results, tests = [], iter(self.test_sets())
        while batch := list(itertools.islice(tests, _BATCH)):
            results += parallel_map(lambda test: job(self._split(test)), batch)
        return results

    def _split(self, test: ArrayLike) -> Split:
        tested = np.zeros(self.n_rows, bool)
        tested[np.asarray(test)] = True
        return Split(np.flatnonzero(~tested), np.flatnonzero(tested))


def holdout(
    n_rows: int,
    test_share: float = TEST_SHARE,
    *,
    strata: ArrayLike | None = None,
    repeats: int = 1,
    seed: int = 0,
    max_splits: int = MOST_SPLITS,
) -> Splits:
    """Independent random splits whose test size is `n_rows * test_share`, rounded half up."""
    _check_whole(n_rows=n_rows, repeats=repeats, seed=seed)
    size = math.floor(n_rows * test_share + 0.5 + 1e-9) if 0 < test_share < 1 else 0
    if not 0 < size < n_rows:
        message = f"holding out a share of {test_share:.3g} of {counted(n_rows, 'row')} leaves one side empty"
        raise RulegenError(message, help="use more rows, or a share nearer to 0.5")
    _check_count(repeats, max_splits)
    groups = _groups(n_rows, strata)
    quotas, remainders = np.divmod(size * np.array([len(group) for group in groups]), n_rows)
    quotas[np.argsort(-remainders, kind="stable")[: size - quotas.sum()]] += 1

    def test_sets() -> Iterator[Positions]:
        rng = np.random.default_rng(seed)
        for _ in range(repeats):
            yield np.concatenate([rng.permutation(group)[:quota] for group, quota in zip(groups, quotas, strict=True)])

    return Splits(n_rows, repeats, test_sets, _name(f"hold-out of {counted(size, 'row')}", strata, repeats))


def learning_testing(
    n_rows: int, test_share: float = TEST_SHARE, *, repeats: int = RLT_SPLITS, seed: int = 0
) -> Splits:
    """Repeated learning-testing: a random sample of the splits of leave-p-out."""
    return holdout(n_rows, test_share, repeats=repeats, seed=seed)


def k_fold(
    n_rows: int,
    k: int = FOLDS,
    *,
    strata: ArrayLike | None = None,
    repeats: int = 1,
    seed: int = 0,
    max_splits: int = MOST_SPLITS,
) -> Splits:
    """Shuffles each class and deals its rows round the folds, carrying on from one class to the next."""
    _check_whole(n_rows=n_rows, k=k, repeats=repeats, seed=seed)
    if not 2 <= k <= n_rows:
        message = f"{counted(n_rows, 'row')} cannot be dealt into {counted(k, 'fold')}"
        raise RulegenError(message, help="ask for at least 2 folds, and for no more than there are rows")
    _check_count(k * repeats, max_splits)
    groups = _groups(n_rows, strata)

    def test_sets() -> Iterator[Positions]:
        rng = np.random.default_rng(seed)
        for _ in range(repeats):
            deck = np.concatenate([rng.permutation(group) for group in groups])
            yield from (deck[fold::k] for fold in range(k))

    return Splits(n_rows, k * repeats, test_sets, _name(f"{k}-fold cross-validation", strata, repeats))


def given_folds(fold_of_row: ArrayLike) -> Splits:
    """Folds that the caller has chosen, such as `np.arange(n) % 5`. Rows with equal values are tested together."""
    n_rows = np.size(fold_of_row)
    folds = _groups(n_rows, fold_of_row)
    if len(folds) < 2:
        raise RulegenError("the rows are all in one fold, which leaves none to learn from")
    _check_count(len(folds), MOST_SPLITS)
    return Splits(n_rows, len(folds), lambda: folds, f"{len(folds)} given folds")


def leave_p_out(n_rows: int, p: int, *, max_splits: int = MOST_SPLITS) -> Splits:
    """Every subset of `p` rows is the test set once."""
    _check_whole(n_rows=n_rows, p=p)
    if not 0 < p < n_rows:
        message = f"cannot leave out {p:,} of {counted(n_rows, 'row')}"
        raise RulegenError(message, help="leave out at least one row, and keep at least one")
    count = 1
    for i in range(min(p, n_rows - p)):  # the whole coefficient can have a million digits
        count = count * (n_rows - i) // (i + 1)
        _check_count(count, max_splits)
    return Splits(n_rows, count, lambda: itertools.combinations(range(n_rows), p), f"leave-{p}-out")


def leave_one_out(n_rows: int, *, max_splits: int = MOST_SPLITS) -> Splits:
    return leave_p_out(n_rows, 1, max_splits=max_splits)


def strata_of(dataset: Dataset) -> ArrayLike | None:
    """The classes, or nothing in regression."""
    return None if dataset.is_regression else dataset.target.data


def splits_for(dataset: Dataset, options: ResamplingOptions, seed: int = 0) -> Splits:
    """The splits that the options ask for."""
    scheme, n_rows, most = options.scheme, dataset.n_rows, options.max_splits
    if scheme in ("leave-one-out", "leave-p-out"):
        return leave_p_out(n_rows, options.leave_out or 1, max_splits=most)
    if options.stratify and dataset.is_regression:
        raise RulegenError(f"`--stratify` needs classes, and `{dataset.target.name}` is a number")
    stratified = scheme != "rlt" if options.stratify is None else options.stratify
    strata = strata_of(dataset) if stratified else None
    repeats = options.repeats or (RLT_SPLITS if scheme == "rlt" else 1)
    if scheme == "k-fold":
        folds = options.folds or max(2, min(FOLDS, n_rows))
        return k_fold(n_rows, folds, strata=strata, repeats=repeats, seed=seed, max_splits=most)
    share = TEST_SHARE if options.test_share is None else options.test_share
    return holdout(n_rows, share, strata=strata, repeats=repeats, seed=seed, max_splits=most)


def _groups(n_rows: int, strata: ArrayLike | None) -> list[Positions]:
    """The rows of each class, in the order in which the classes first appear."""
    if strata is None:
        return [np.arange(n_rows)]
    labels = np.asarray(strata)
    if labels.shape != (n_rows,):
        raise RulegenError(f"there are {counted(labels.size, 'class label')} for {counted(n_rows, 'row')}")
    try:
        order = np.argsort(labels, kind="stable")
    except TypeError:
        raise RulegenError("the classes or folds of the rows must be of one type, with none missing") from None
    rising = labels[order]
    groups = np.split(order, np.flatnonzero(rising[1:] != rising[:-1]) + 1)
    return sorted(groups, key=lambda rows: rows[:1].tolist())


def _check_whole(**given: object) -> None:
    for name, value in given.items():
        if not isinstance(value, Integral) or int(value) < 0:
            advice = "pass `len(table)`; each split then holds row positions" if name == "n_rows" else None
            raise RulegenError(f"`{name}` must be a whole number of at least 0", help=advice)


def _check_count(count: int, most: int) -> None:
    if count < 1:
        raise RulegenError("`repeats` must be at least 1")
    if count > most:
        advice = "use `--resampling k-fold` or `rlt`, or raise `--max-splits`"
        raise RulegenError(f"this needs more than the limit of {most:,} splits", help=advice)


def _name(scheme: str, strata: ArrayLike | None, repeats: int) -> str:
    return ("" if strata is None else "stratified ") + scheme + (f", {repeats:,} times" if repeats > 1 else "")
