"""The target and the weights, and the rows that are left out for want of them."""

import dataclasses
from typing import Any

import numpy as np

from rulegen.errors import RulegenError
from rulegen.language.contract import MISSING_WORDS
from rulegen.language.program import value_type
from rulegen.language.ruleset import Input
from rulegen.layout import counted
from rulegen.tables.arrays import Floats
from rulegen.tables.columns import Column
from rulegen.tables.limits import MOST_CLASSES
from rulegen.tables.opened import Opened
from rulegen.tables.sheets import Reader, Sheet


def known_target(opened: Opened, sheet: Sheet, target: Input) -> Column:
    """A target of a stated type. Among classes that are numbers or booleans, `NA` is no class."""
    gaps = () if value_type(target) is str else MISSING_WORDS
    labels = opened.read(sheet, dataclasses.replace(target, markers=(*target.markers, *gaps)))
    check_classes(opened.reader, labels, "check that this is the right column")
    return dataclasses.replace(labels, input=target)


def check_classes(reader: Reader, labels: Column, help: str) -> None:
    if len(labels.levels) > MOST_CLASSES:
        raise too_many_classes(reader, labels.name, len(labels.levels), help)


def too_many_classes(reader: Reader, name: str, count: int, help: str) -> RulegenError:
    return reader.error(f"the target `{name}` has {count:,} classes, and the limit is {MOST_CLASSES:,}", help)


class Weights:
    """Row weights from a column, or from an array that is used up as the sheets go by."""

    def __init__(self, opened: Opened, given: Any) -> None:
        self._opened = opened
        self.positions = [opened.reader.find(given)] if isinstance(given, str) else []
        self._array = None if given is None or self.positions else _as_array(given)
        self._n_rows = 0

    def of(self, sheet: Sheet) -> Floats | None:
        reader, start = self._opened.reader, self._n_rows
        self._n_rows += len(sheet)
        if self.positions:
            weights = self._opened.read(sheet, Input(reader.names[self.positions[0]], "number")).data
        elif self._array is None:
            return None
        elif len(weights := self._array[start : self._n_rows]) < len(sheet):
            self.finish()
        if (bad := ~((weights >= 0) & (weights < 1e100))).any():
            row = int(bad.argmax())
            message = f"the weight is {'missing' if np.isnan(weights[row]) else format(weights[row], 'g')}"
            raise reader.error(message, "each row needs a weight from 0 to 1e100", int(sheet.lines[row]))
        return weights

    def finish(self) -> None:
        if self._array is not None and len(self._array) != self._n_rows:
            raise RulegenError(f"there are {len(self._array):,} weights for {counted(self._n_rows, 'row')}")


def _as_array(given: Any) -> Floats:
    try:
        if (weights := np.asarray(given, np.float64)).ndim == 1:
            return weights
    except (TypeError, ValueError):
        pass
    raise RulegenError("`weights` must be a column name, or one number for each row")


class LeftOut:
    """Removes and counts the rows that have no target or no weight."""

    def __init__(self, target: str) -> None:
        self._target = target
        self._kept = self._unlabelled = self._weightless = 0

    def keep(self, sheet: Sheet, labels: Column, weights: Floats | None) -> tuple[Sheet, Column, Floats | None]:
        kept = ~labels.missing()
        labelled = int(np.count_nonzero(kept))
        if weights is not None:
            kept &= weights > 0
        n_kept = int(np.count_nonzero(kept))
        self._kept += n_kept
        self._unlabelled += len(sheet) - labelled
        self._weightless += labelled - n_kept
        if n_kept == len(sheet):
            return sheet, labels, weights
        return sheet.without(~kept), labels.take(kept), None if weights is None else weights[kept]

    @property
    def notes(self) -> list[str]:
        reasons = (self._unlabelled, f"with no `{self._target}`"), (self._weightless, "of weight zero")
        return [f"left out {counted(number, 'row')} {reason}" for number, reason in reasons if number]

    def finish(self, reader: Reader) -> None:
        if self._kept:
            return
        if self._weightless:
            raise reader.error("every row has a weight of zero")
        raise reader.error(f"no row has a value for `{self._target}`" if self._unlabelled else "the table has no rows")
