"""A linear discriminant, as a second opinion beside the trees' votes.

Where many columns each say a little, trees are noisy and a linear model is not. It only votes: no rule comes from it.
"""

import numpy as np
from numpy.typing import NDArray

from rulegen.induction.select.goals import Classes, as_shares
from rulegen.induction.select.layout import Ints
from rulegen.trees.encoding import Bins, Codes, Encoding, Floats, Levels

_MOST_TERMS = 256
_FEWEST_ROWS = 50
_FOLDS = 5
_RIDGE = 2.0  # rows
_FARTHEST = 3.0  # standard deviations
_MOST_SHARE = 0.9


def with_second_opinion(votes: Floats, rows: Ints, codes: Codes, encoding: Encoding, goal: Classes) -> Floats:
    """Mixes the votes on `rows` of `codes` with the discriminant's, in the share that best fits the real rows."""
    n_real = len(goal.targets)
    if np.where(encoding.ordered, 1, encoding.n_codes).sum() > _MOST_TERMS or n_real < _FEWEST_ROWS:
        return votes
    terms = np.vstack([_terms(scale, own, n_real) for scale, own in zip(encoding.scales, codes, strict=True)]).T
    change, real = _held_out_beliefs(terms, goal.truth)[rows] - votes, rows < n_real
    weighted = change[real] * goal.stakes[rows[real], None]
    share = (weighted * (goal.truth[rows[real]] - votes[real])).sum() / ((weighted * change[real]).sum() or 1)
    return votes + round(float(np.clip(share, 0, _MOST_SHARE)), 2) * change


def _terms(scale: Bins | Levels, codes: Codes, n_real: int) -> NDArray[np.float64]:
    """An indicator for each value of a category, or a number's standard score, which is 0 where it is missing."""
    counts = np.bincount(codes[:n_real], minlength=scale.n_codes)
    if isinstance(scale, Levels):
        used = np.flatnonzero(counts)
        return np.asarray(codes == used[used != counts.argmax(), None].astype(codes.dtype), np.float64)
    values = scale.lows / 2 + scale.highs / 2
    values = values / (np.abs(values).max() or 1)
    values -= values @ counts[1:] / max(1, counts[1:].sum())
    scores = values / (np.sqrt(values**2 @ counts[1:] / n_real) or 1)
    return np.append(0, scores.clip(-_FARTHEST, _FARTHEST))[None, codes]


def _held_out_beliefs(terms: Floats, truth: Floats) -> Floats:
    """Row i is judged by a model that was fitted without the real rows of fold i % 5."""
    real = terms[: len(truth)]
    parts = [(real[fold::_FOLDS], truth[fold::_FOLDS]) for fold in range(_FOLDS)]
    squares, sums = np.array([x.T @ x for x, _ in parts]), np.array([x.T @ y for x, y in parts])
    sizes = np.array([y.sum(axis=0) for _, y in parts])
    scores = np.empty((len(terms), truth.shape[1]))
    for fold in range(_FOLDS):
        square, total, size = (part.sum(axis=0) - part[fold] for part in (squares, sums, sizes))
        means = total / np.maximum(size, 1)
        scatter = square - total @ means.T + _RIDGE * np.eye(len(square))
        slopes = np.linalg.solve(scatter / size.sum(), means)
        scores[fold::_FOLDS] = terms[fold::_FOLDS] @ slopes - (slopes * means).sum(axis=0) / 2 + np.log(size + 1e-9)
    return as_shares(np.exp(scores - scores.max(axis=1, keepdims=True)))
