"""Binds a table to the inputs of a rule file: by name, and with the types that the file states."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from rulegen.language.ruleset import Input
from rulegen.tables.columns import Dataset, Table
from rulegen.tables.opened import Opened, for_columns
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.sheets import Sheet
from rulegen.tables.targets import LeftOut, Weights, known_target

_DEFAULTS = ReadOptions()


def bind(source: Source, inputs: Sequence[Input], options: ReadOptions = _DEFAULTS) -> Table:
    """Every row of the source. A category's levels are its listed values and then any unseen ones."""
    opened = Opened(source, options)
    return table_of(opened, opened.reader.whole(opened.positions(inputs)), inputs)


def bind_batches(source: Source, inputs: Sequence[Input], options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """`bind`, a part at a time. There is at least one part, and the last has all the notes."""
    opened = Opened(source, options)
    for sheet in opened.reader.batches(opened.positions(inputs)):
        yield table_of(opened, sheet, inputs)


def labelled(
    source: Source, inputs: Sequence[Input], target: Input, *, weights: Any = None, options: ReadOptions = _DEFAULTS
) -> Dataset:
    """The rows that have a target. The target's levels are its listed classes and then any unseen ones."""
    (dataset,) = _datasets(Opened(source, options), inputs, target, weights, whole=True)
    return dataset


def labelled_like(training: Dataset, source: Source, weights: Any, options: ReadOptions) -> Dataset:
    """Further rows with the columns of the training rows. Their `weights` carry over only if they name a column."""
    inputs, column = [feature.input for feature in training.features], weights if isinstance(weights, str) else None
    return labelled(source, inputs, training.target.input, weights=column, options=options)


def labelled_batches(
    source: Source, inputs: Sequence[Input], target: Input, *, weights: Any = None, options: ReadOptions = _DEFAULTS
) -> Iterator[Dataset]:
    """`labelled`, a part at a time. A class keeps its position from part to part, and a part may be empty."""
    return _datasets(Opened(source, options), inputs, target, weights, whole=False)


def table_of(opened: Opened, sheet: Sheet, inputs: Sequence[Input]) -> Table:
    columns = for_columns(lambda wanted: opened.read(sheet, wanted), inputs, len(sheet))
    return Table({column.name: column for column in columns}, len(sheet), opened.notes(sheet))


def _datasets(opened: Opened, inputs: Sequence[Input], target: Input, given: Any, whole: bool) -> Iterator[Dataset]:
    weights = Weights(opened, given)
    wanted = opened.positions([*inputs, target]) + weights.positions
    left_out = LeftOut(target.name)
    so_far = target
    for sheet in [opened.reader.whole(wanted)] if whole else opened.reader.batches(wanted):
        labels = dataclasses.replace(known_target(opened, sheet, so_far), input=target)
        if target.kind == "category":
            so_far = dataclasses.replace(target, values=labels.levels)
        sheet, labels, row_weights = left_out.keep(sheet, labels, weights.of(sheet))
        table = table_of(opened, sheet, inputs)
        yield Dataset(dataclasses.replace(table, notes=(*table.notes, *left_out.notes)), labels, row_weights)
    weights.finish()
    left_out.finish(opened.reader)
