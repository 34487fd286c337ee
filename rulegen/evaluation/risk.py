"""Losses, the risks that average them, and selection by risk. A loss function gives one loss for each row."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulegen.errors import RulegenError
from rulegen.evaluation.resampling import Positions, Split
from rulegen.evaluation.statistics import Floats
from rulegen.layout import counted, figure

Loss = Callable[[ArrayLike, ArrayLike], Floats]

_TIE = 1e-9
_ROUNDING = 1e-6  # how far from 1 the sum of a typed-in distribution may be


def zero_one_loss(actual: ArrayLike, predicted: ArrayLike) -> Floats:
    a, b = _paired(np.asarray(actual, object), np.asarray(predicted, object))
    try:
        return np.asarray(a != b, float)
    except TypeError:  # pandas' NA is neither equal nor unequal
        raise RulegenError("a class is missing", help="leave those rows out") from None


def squared_loss(actual: ArrayLike, predicted: ArrayLike) -> Floats:
    return np.square(absolute_loss(actual, predicted))


def absolute_loss(actual: ArrayLike, predicted: ArrayLike) -> Floats:
    a, b = _paired(_numbers(actual, "the actual values"), _numbers(predicted, "the predictions"))
    return np.asarray(np.abs(a - b))


def log_loss(probability: ArrayLike, clip: float = 0.0) -> Floats:
    """-ln of the probability given to each row's true class. It is infinite at 0, unless `clip` sets a floor."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(np.maximum(_numbers(probability, "probabilities", 0, 1 + _TIE), clip))


def empirical_risk(losses: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean loss: the training error on training rows, and the test error on unseen ones."""
    values, shares = _paired(_numbers(losses, "losses"), _numbers(1 if weights is None else weights, "weights", 0))
    if not shares.any():
        raise RulegenError("there are no rows to average the loss over")
    return float(np.average(values[shares > 0], weights=shares[shares > 0]))


def structural_risk(empirical: float, complexity: float, penalty: float) -> float:
    """The empirical risk plus `penalty` (lambda) for each unit of complexity, such as a leaf."""
    return empirical + float(_numbers(penalty, "the penalty", 0)) * complexity


def select_by_risk(empirical: ArrayLike, complexity: ArrayLike = 0, penalty: float = 0.0) -> int:
    """The position of the candidate of least structural risk, or with no penalty of least empirical risk.

    Ties go to the less complex candidate, and then to the earlier one.
    """
    risks, sizes = map(np.ravel, _paired(_numbers(empirical, "risks"), _numbers(complexity, "complexities")))
    if not risks.size:
        raise RulegenError("there is no candidate to select")
    totals = np.array([structural_risk(risk, size, penalty) for risk, size in zip(risks, sizes, strict=True)])
    return int(np.where(totals <= totals.min() + _TIE, sizes, np.inf).argmin())


def expected_risk(
    joint: Mapping[tuple[Hashable, Any], float], decide: Callable[[Any], Any], loss: Loss = zero_one_loss
) -> float:
    """The sum of P(x, y) * loss(y, decide(x)) over a finite distribution {(x, y): probability}."""
    losses = loss([y for _, y in joint], [decide(x) for x, _ in joint])
    return empirical_risk(losses, _distribution(list(joint.values())))


def bayes_decision(eta: ArrayLike) -> NDArray[np.int_]:
    """The best class, 0 or 1, at each x, where `eta` is P(Y = 1 | x)."""
    return np.asarray(_numbers(eta, "`eta`", 0, 1) >= 0.5, int)


def decision_risk(p: ArrayLike, eta: ArrayLike, decision: ArrayLike) -> float:
    """The chance that the classes in `decision` are wrong, where `p` is P(x)."""
    chance, says_one = _paired(_numbers(eta, "`eta`", 0, 1), _classes(decision))
    return empirical_risk(np.where(says_one, 1 - chance, chance), _distribution(p))


def bayes_risk(p: ArrayLike, eta: ArrayLike) -> float:
    """The least risk that any decision has."""
    return decision_risk(p, eta, bayes_decision(eta))


def excess_risk(p: ArrayLike, eta: ArrayLike, decision: ArrayLike) -> float:
    """A decision's risk above the Bayes risk: the mean of |2 eta - 1| where it departs from the Bayes decision."""
    chance, says_one = _paired(_numbers(eta, "`eta`", 0, 1), _classes(decision))
    return empirical_risk(np.abs(2 * chance - 1) * (says_one != bayes_decision(chance)), _distribution(p))


@dataclass(frozen=True)
class Estimate:
    """A generalisation error, from the mean test loss of each split."""

    per_split: tuple[float, ...]

    def __str__(self) -> str:
        spread = "" if self.sd is None else f" (sd {figure(self.sd)})"
        return f"{figure(self.mean)}{spread} over {counted(len(self.per_split), 'split')}"

    @property
    def mean(self) -> float:
        return empirical_risk(self.per_split)

    @property
    def sd(self) -> float | None:
        """The sample standard deviation between splits. Splits share rows, so it gives no confidence interval."""
        return float(np.std(self.per_split, ddof=1)) if len(self.per_split) > 1 and self.mean < math.inf else None


def estimate_error(splits: Iterable[Split], losses: Callable[[Positions, Positions], ArrayLike]) -> Estimate:
    """`losses(train, test)` fits a fresh model on the training rows and gives its loss on each test row."""
    return Estimate(tuple(empirical_risk(losses(*split)) for split in splits))


def _numbers(values: ArrayLike, what: str, low: float = -math.inf, high: float = math.inf) -> Floats:
    try:
        numbers = np.asarray(values, float)
        if ((low <= numbers) & (numbers <= high)).all():
            return numbers
    except (TypeError, ValueError):
        pass
    limits = f" from {low:g} to {high:.0f}" if high < math.inf else f" of at least {low:g}" if low > -math.inf else ""
    raise RulegenError(f"{what} must be numbers{limits}, with none missing")


def _classes(decision: ArrayLike) -> Floats:
    if ((classes := _numbers(decision, "decisions", 0, 1)) % 1).any():
        raise RulegenError("each decision must be 0 or 1")
    return classes


def _distribution(p: ArrayLike) -> Floats:
    if abs((shares := _numbers(p, "probabilities", 0, 1)).sum() - 1) > _ROUNDING:
        raise RulegenError(f"the probabilities add up to {shares.sum():.7g}, not to 1")
    return shares


def _paired(a: NDArray[Any], b: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Only a single value stands for all rows. numpy would also pair every row of a column with every other."""
    if a.ndim and b.ndim and a.shape != b.shape:
        raise RulegenError(f"values of shape {a.shape} cannot be paired with values of shape {b.shape}")
    first, second = np.broadcast_arrays(a, b)
    return first, second
