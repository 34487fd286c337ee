"""Types a table for learning, and says what it decided."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from rulegen.errors import RulegenError, did_you_mean
from rulegen.language.ruleset import Input
from rulegen.layout import counted
from rulegen.tables import arrays
from rulegen.tables.columns import Column, Dataset, Table
from rulegen.tables.guessing import folding
from rulegen.tables.guessing.typist import Typist
from rulegen.tables.opened import Opened, for_columns
from rulegen.tables.options import TASKS, ReadOptions, Source
from rulegen.tables.sheets import UNNAMED, Sheet
from rulegen.tables.targets import LeftOut, Weights

_DEFAULTS = ReadOptions()


def training_data(
    source: Source,
    target: str | None,
    *,
    task: str | None = None,
    ignore: Sequence[str] | str | None = None,
    weights: Any = None,
    declared: Sequence[Input] = (),
    options: ReadOptions = _DEFAULTS,
) -> Dataset:
    """The rows to learn from. Without a `target`, it is the last column.

    `declared` inputs, and the target if it is among them, keep their names and types.
    """
    if task is not None and task not in TASKS:
        raise RulegenError(f"`task` cannot be `{task}`", help=did_you_mean(task, TASKS))
    if isinstance(target, Sized) and not isinstance(target, str):
        raise RulegenError("the target must be the name of one column", help="add the labels to the table as a column")
    ignore = [ignore] if isinstance(ignore, str) else () if ignore is None else ignore
    opened = Opened(source, options)
    reader = opened.reader
    row_weights = Weights(opened, weights)
    ignored = {at for name in ignore for at in reader.matches(str(name)) or [reader.find(str(name))]}
    typist = Typist(opened, options, [item for item in declared if reader.matches(item.name)])
    named = [] if target is None else [reader.find(str(target))]
    wanted = [at for at in range(len(reader.names)) if at not in ignored or at in named + row_weights.positions]
    sheet = reader.whole(wanted)
    if not len(sheet):
        raise reader.error("the table has no rows")
    features = [at for at in wanted if at not in row_weights.positions and not _is_padding(opened, sheet, at)]
    if not named + features:
        raise reader.error("the table has no column to predict")
    target_at = (named or features)[-1]
    features = [at for at in features if at != target_at]
    for at in features:
        reader.find(reader.names[at])  # refuses a repeated name

    labels = typist.target(sheet, target_at, task, features)
    left_out = LeftOut(labels.name)
    n_rows = len(sheet)
    sheet, labels, kept_weights = left_out.keep(sheet, labels, row_weights.of(sheet))
    row_weights.finish()
    left_out.finish(reader)
    if len(sheet) < n_rows and labels.kind == "category" and target_at not in typist.declared:
        labels = _without_absent_classes(labels)

    def typed(at: int) -> Column | None:
        column = typist.feature(sheet, at, labels, is_alone=len(features) == 1)
        del sheet.columns[at]  # a file's text takes more room than its values
        return column

    columns = {column.name: column for column in for_columns(typed, features, len(sheet)) if column}
    last = [] if named else [f"the target is the last column, `{labels.name}`"]
    notes = (*opened.notes(sheet), *last, _task_note(labels, task), *left_out.notes, *typist.notes())
    return Dataset(Table(columns, len(sheet), notes), labels, kept_weights)


def _is_padding(opened: Opened, sheet: Sheet, at: int) -> bool:
    """A separator at the end of each line makes a column with no name and no cells."""
    cells = sheet.columns[at]
    return opened.reader.names[at].startswith(UNNAMED) and bool(arrays.mask(cells.is_null(nan_is_null=True)).all())


def _without_absent_classes(labels: Column) -> Column:
    present = np.bincount(labels.data, minlength=len(labels.levels)) > 0
    levels = [level if found else None for level, found in zip(labels.levels, present, strict=True)]
    return folding.category(labels.input, levels, labels.data)


def _task_note(labels: Column, task: str | None) -> str:
    if labels.kind == "number":
        way_out = "" if task else "; `--task classification` would take its values as classes"
        return f"regression: `{labels.name}` is a number{way_out}"
    n_classes = len(labels.levels)
    is_choice = not task and n_classes > 2 and type(labels.levels[0]) is int
    way_out = "; `--task regression` would take them as amounts" if is_choice else ""
    return f"classification: `{labels.name}` has {counted(n_classes, 'class', 'classes')}{way_out}"
