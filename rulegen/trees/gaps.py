"""The ways with missing values that change the table before a tree is grown."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import RulegenError
from rulegen.tables.columns import Column, Dataset
from rulegen.threads import parallel_map, thread_count
from rulegen.trees.candidates import empty_log
from rulegen.trees.encoding import Codes, encode
from rulegen.trees.grower.filling import find_donors
from rulegen.trees.grower.grow import classic_for, data_for, rows_for

# Pairs of cells that a search for similar rows may compare, which takes a minute or two.
MOST_COMPARISONS = 10**11


def complete_rows(dataset: Dataset) -> Dataset:
    is_complete = ~_has_gap(dataset)
    if not is_complete.any():
        raise RulegenError(
            "every row has a missing value, so `--on-missing drop` leaves none", help="use `--on-missing fractional`"
        )
    return dataset.take(is_complete)


def check_fillable(dataset: Dataset) -> None:
    n_takers = int(_has_gap(dataset).sum())
    if n_takers * dataset.n_rows * len(dataset.features) > MOST_COMPARISONS:
        raise RulegenError(
            f"filling in would compare each of {n_takers:,} rows with {dataset.n_rows:,} others: too many",
            help="use `--on-missing fractional`",
        )


def imputed(dataset: Dataset) -> Dataset:
    """Each gap takes the value of the most similar row that has one. Only original values are compared and copied."""
    takers = np.flatnonzero(_has_gap(dataset))
    encoding = encode(dataset.features, None, narrowest=np.uint16)
    targets, n_classes = dataset.target.data, len(dataset.target.levels)
    data, rows = data_for(encoding, targets, n_classes), rows_for(targets, n_classes)
    classic = classic_for(encoding, empty_log(0))

    def search(part: NDArray[np.int64]) -> NDArray[np.int64]:
        donors = np.full((len(dataset.features), len(part)), -1, np.int64)
        find_donors(data, rows, part.astype(np.uint32), classic, np.empty(dataset.n_rows), donors)
        return donors

    def filled(column: Column, donors: NDArray[np.int64]) -> Column:
        cells = column.data.copy()
        cells[takers[donors >= 0]] = column.data[donors[donors >= 0]]
        return dataclasses.replace(column, data=cells)

    found = np.hstack(parallel_map(search, np.array_split(takers, thread_count())))
    return with_columns(dataset, map(filled, dataset.features, found))


def filled_from_codes(column: Column, codes: Codes) -> Column:
    """Where the grower has given a gap a code, the value of a row that had that code."""
    is_missing = column.missing()
    value_of = np.full(int(codes.max()) + 1, np.nan if column.is_ordered else -1, column.data.dtype)
    value_of[codes[~is_missing]] = column.data[~is_missing]
    return dataclasses.replace(column, data=np.where(is_missing, value_of[codes], column.data))


def with_columns(dataset: Dataset, columns: Iterable[Column]) -> Dataset:
    table = dataclasses.replace(dataset.table, columns={column.name: column for column in columns})
    return dataclasses.replace(dataset, table=table)


def _has_gap(dataset: Dataset) -> NDArray[np.bool_]:
    found = np.zeros(dataset.n_rows, np.bool_)
    for column in dataset.features:
        found |= column.missing()
    return found
