"""Typed columns: what the readers produce, and what the engine and the learners consume."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.language.contract import from_days
from rulegen.language.expressions import Constant, Value
from rulegen.language.ruleset import Input, Kind

Rows = NDArray[Any] | slice  # positions, a mask or a range


@dataclass(frozen=True, eq=False)
class Column:
    """One column, and the `input` line that describes it.

    Numbers, and dates as days since 1970, are finite float64 with NaN for missing. The array may be a view of the
    user's frame, so it is never written to.
    Categories and booleans are signed integer positions in `levels`, with -1 for missing. No two levels have the
    same `contract.key`, and a boolean's levels are (False, True).
    """

    input: Input
    data: NDArray[Any]
    levels: tuple[Value, ...] = ()

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def kind(self) -> Kind:
        return self.input.kind

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("number", "date")

    def missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.data) if self.is_ordered else self.data < 0

    def take(self, rows: Rows) -> Column:
        return dataclasses.replace(self, data=self.data[rows])

    def value(self, row: int) -> Constant | None:
        """One cell as a Python value."""
        cell = self.data[row]
        if not self.is_ordered:
            return self.levels[cell] if cell >= 0 else None
        return None if np.isnan(cell) else from_days(cell) if self.kind == "date" else float(cell)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by the names that the rule file uses. `notes` say what the reader decided."""

    columns: dict[str, Column]
    n_rows: int
    notes: tuple[str, ...] = ()

    def take(self, rows: Rows) -> Table:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Table(columns, len(np.broadcast_to(False, self.n_rows)[rows]), self.notes)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows to learn from or to score against. Every row has a target, and a positive weight if there are weights."""

    table: Table
    target: Column
    weights: NDArray[np.float64] | None = None

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(self.table.columns.values())

    @property
    def is_regression(self) -> bool:
        return self.target.kind == "number"

    def take(self, rows: Rows) -> Dataset:
        weights = None if self.weights is None else self.weights[rows]
        return Dataset(self.table.take(rows), self.target.take(rows), weights)
