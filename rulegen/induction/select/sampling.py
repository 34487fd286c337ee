"""Chooses the rows that the search works on."""

import dataclasses

import numpy as np

from rulegen.tables.columns import Dataset

# With this many rows a threshold is within a hundred-thousandth of the rows of its best place.
MOST_ROWS = 200_000
# The search holds a worth for each row and outcome, and a code for each row and column.
_MOST_WORTHS = 2**24
_MOST_CODES = 2**26
_RARE_SHARE = 0.25  # of the sample is set aside for classes that it would otherwise thin out
_MOST_REPEATED = 50_000


def draw(dataset: Dataset, n_outcomes: int, rng: np.random.Generator) -> Dataset:
    """All rows, or a sample of bounded size whose weights keep the class shares."""
    dataset = _counts_as_rows(dataset)
    most = min(MOST_ROWS, _MOST_WORTHS // n_outcomes, _MOST_CODES // max(1, len(dataset.features)))
    if dataset.n_rows <= most:
        return dataset
    labels = np.zeros(dataset.n_rows, np.int8) if dataset.is_regression else dataset.target.data
    sizes = np.maximum(np.bincount(labels), 1)
    chances = np.clip(_RARE_SHARE * most / len(sizes) / sizes, most / dataset.n_rows, 1).astype(np.float32)
    rows = np.flatnonzero(rng.random(dataset.n_rows, np.float32) < chances[labels])
    sample = dataset.take(rows)
    if np.ptp(chances) == 0:
        return sample
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights
    return dataclasses.replace(sample, weights=weights / chances[labels[rows]])


def _counts_as_rows(dataset: Dataset) -> Dataset:
    """Small whole weights are counts of equal rows, and so are evidence. Other weights only say what matters more."""
    weights = dataset.weights
    if weights is None:
        return dataset
    unweighted = dataclasses.replace(dataset, weights=None)
    if weights.min() == weights.max():
        return unweighted
    if weights.sum() > _MOST_REPEATED or (weights % 1).any():
        return dataset
    return unweighted.take(np.repeat(np.arange(dataset.n_rows), weights.astype(np.int64)))
