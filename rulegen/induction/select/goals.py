"""What the search is after, for classes and for amounts. Weights, costs and balancing enter here.

A belief about a row's target is a vector: the probability of each class, or the expected amount alone.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.induction.select.layout import Ints
from rulegen.induction.stakes import Stakes
from rulegen.trees.encoding import Floats

MOST_AMOUNTS = 48  # that regression rules choose from during the search; the final ones are exact means

# These were set by cross-validation on public tables, where accuracy is flat for a wide range around them.
_SHARPNESS = 2
_LEAST_GAIN, _GAIN_PER_ROOT = 0.14, 0.05
_HOPELESS = 16  # a power: where the trees do no better than a constant, the price triples
_GAIN_IN_VARIANCES = 6.5


class Classes:
    """The outcomes are the classes."""

    def __init__(self, labels: NDArray[Any], weights: Floats | None, stakes: Stakes) -> None:
        self.targets = self.groups = labels.astype(np.int64)
        self.n_classes = self.n_outcomes = len(stakes.matrix)
        self.weights = np.ones(len(labels)) if weights is None else weights / weights.mean()
        self._tilt = stakes.tilt
        scale = (self.weights * self._tilt[labels]).mean()
        self._matrix = stakes.matrix / scale
        self.stakes = self.weights * self._tilt[labels] / scale
        self.least_stake = float(self.stakes.min())
        self.truth = np.eye(self.n_classes)[labels]
        shares = np.bincount(labels, self.weights, self.n_classes) / len(labels)
        self._baseline = float((shares @ self._matrix).min() - shares @ self._matrix.min(axis=1))
        self._n_borders = max(1, int(np.count_nonzero(shares)) - 1) ** 2

    def beliefs(self, node_values: Floats) -> Floats:
        """The trees are grown with the stakes as weights, which must not count twice."""
        return as_shares(node_values / self._tilt)

    def pooled(self, votes: Floats) -> Floats:
        """Averaged trees understate the likeliest class, since each saw only some rows and columns."""
        return as_shares((votes * self._tilt) ** _SHARPNESS / self._tilt)

    def outcomes(self, node_values: Floats) -> Ints:
        cheapest: Ints = (node_values / self._tilt @ self._matrix).argmin(axis=1)
        return cheapest

    def losses(self, beliefs: Floats) -> Floats:
        """For each outcome and row."""
        return np.asarray(self._matrix.T @ beliefs.T, np.float64)

    def error(self, beliefs: Floats, rows: NDArray[Any]) -> Floats:
        """The loss of each of the rows if it is decided by its belief."""
        labels, decided = self.targets[rows], self.losses(beliefs).argmin(axis=0)
        regrets: Floats = self._matrix[labels, decided] - self._matrix.min(axis=1)[labels]
        return regrets

    def suited(self, beliefs: Floats, error: float) -> NDArray[np.bool_]:
        """For each outcome, the rows that it is right for."""
        return np.asarray(beliefs.argmax(axis=1) == np.arange(self.n_outcomes)[:, None])

    def standard_error(self, error: float, n_rows: float) -> float:
        """Of the total loss."""
        return math.sqrt(error * n_rows)

    def chance_gain(self, error: float, n_rows: float) -> float:
        """What the best condition gains from noise alone, in rows.

        It grows with the errors between two neighbouring classes. Many classes share the errors out among many such
        borders, but only as far as the columns tell the classes apart.
        """
        unexplained = min(1.0, error / self._baseline) if self._baseline else 0.0
        borders = self._n_borders ** (1 - unexplained**2)
        return (_LEAST_GAIN + _GAIN_PER_ROOT * math.sqrt(error * n_rows / borders)) * (1 + 2 * unexplained**_HOPELESS)


class Amounts:
    """The outcomes are a grid of amounts, and the loss is the squared error as a share of the variance."""

    n_classes = 0

    def __init__(self, amounts: Floats, weights: Floats | None) -> None:
        self.weights = self.stakes = np.ones(len(amounts)) if weights is None else weights / weights.mean()
        self.least_stake = float(self.stakes.min())
        scaled = amounts / (np.abs(amounts).max() or 1)  # squares of huge amounts would overflow
        self.targets = (scaled - scaled.mean()) / (scaled.std() or 1)
        self.truth = self.targets[:, None]
        self._grid = np.unique(self.targets)
        if len(self._grid) > MOST_AMOUNTS:
            # Quantiles serve the crowded amounts, and even steps serve the tails.
            steps = np.linspace(0, 1, MOST_AMOUNTS // 2)
            self._grid = np.union1d(np.quantile(self.targets, steps), self._grid[0] + steps[1:-1] * np.ptp(self._grid))
        self.n_outcomes = len(self._grid)
        self.groups = self.outcomes(self.truth) // 4

    def beliefs(self, node_values: Floats) -> Floats:
        return node_values

    def pooled(self, votes: Floats) -> Floats:
        return votes

    def outcomes(self, node_values: Floats) -> Ints:
        return np.searchsorted((self._grid[:-1] + self._grid[1:]) / 2, node_values[:, 0])

    def losses(self, beliefs: Floats) -> Floats:
        return np.asarray((self._grid[:, None] - beliefs[:, 0]) ** 2)

    def error(self, beliefs: Floats, rows: NDArray[Any]) -> Floats:
        return np.asarray((beliefs[:, 0] - self.targets[rows]) ** 2)

    def suited(self, beliefs: Floats, error: float) -> NDArray[np.bool_]:
        losses = self.losses(beliefs)
        return np.asarray(losses <= np.maximum(losses.min(axis=0), error))

    def standard_error(self, error: float, n_rows: float) -> float:
        return error * math.sqrt(2 * n_rows)

    def chance_gain(self, error: float, n_rows: float) -> float:
        return _GAIN_IN_VARIANCES * error


Goal = Classes | Amounts


def as_shares(amounts: Floats) -> Floats:
    """Each row, scaled to sum to one."""
    shares: Floats = amounts / amounts.sum(axis=1, keepdims=True)
    return shares
