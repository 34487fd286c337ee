"""Types a table for learning, and says what it decided."""

import dataclasses
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa

from rulegen.errors import RulegenError, did_you_mean
from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.language.ruleset import Input, Kind
from rulegen.layout import counted
from rulegen.tables import arrays, folding, identifiers
from rulegen.tables.columns import Column, Dataset, Table
from rulegen.tables.guessing import Guesser, with_gaps
from rulegen.tables.opened import Opened, for_columns
from rulegen.tables.options import ReadOptions, Source
from rulegen.tables.sheets import UNNAMED, Sheet, shown
from rulegen.tables.targets import LeftOut, Weights, check_classes, known_target

TASKS = ("classification", "regression")
_MOST_NUMBERED_CLASSES = 20
_MOST_LISTED = 200  # a longer list of values would bury the rules
_DEFAULTS = ReadOptions()


def training_data(
    source: Source,
    target: str | None,
    *,
    task: str | None = None,
    ignore: Sequence[str] = (),
    weights: Any = None,
    declared: Sequence[Input] = (),
    options: ReadOptions = _DEFAULTS,
) -> Dataset:
    """The rows to learn from. Without a `target`, it is the last column.

    `declared` inputs, and the target if it is among them, keep their names and types.
    """
    if task is not None and task not in TASKS:
        raise RulegenError(f"`task` cannot be `{task}`", help=did_you_mean(task, TASKS))
    opened = Opened(source, options)
    reader = opened.reader
    row_weights = Weights(opened, weights)
    ignored = {at for name in ignore for at in reader.matches(str(name)) or [reader.find(str(name))]}
    typing = _Typing(opened, options, [item for item in declared if reader.matches(item.name)])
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

    labels = typing.target(sheet, target_at, task, features)
    left_out = LeftOut(labels.name)
    n_rows = len(sheet)
    sheet, labels, kept_weights = left_out.keep(sheet, labels, row_weights.of(sheet))
    row_weights.finish()
    left_out.finish(reader)
    if len(sheet) < n_rows and labels.kind == "category" and target_at not in typing.declared:
        labels = _without_absent_classes(labels)

    def typed(at: int) -> Column | None:
        column = typing.feature(sheet, at, labels, is_alone=len(features) == 1)
        del sheet.columns[at]  # a file's text takes more room than its values
        return column

    columns = {column.name: column for column in for_columns(typed, features, len(sheet)) if column}
    last = [] if named else [f"the target is the last column, `{labels.name}`"]
    notes = (*opened.notes(sheet), *last, _task_note(labels, task), *left_out.notes, *typing.notes())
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


class _Typing:
    """Gives each column its type: a declared one, the user's choice or a guess."""

    def __init__(self, opened: Opened, options: ReadOptions, declared: Sequence[Input]) -> None:
        self._opened = opened
        self.declared = dict(zip(opened.positions(declared), declared, strict=False))
        entries = (entry.rpartition("=") for entry in options.types)
        self._chosen = {opened.reader.find(name): kind for name, _, kind in entries}
        self._notes: dict[int, str] = {}

    def notes(self) -> list[str]:
        return [note for _, note in sorted(self._notes.items())]

    def feature(self, sheet: Sheet, at: int, labels: Column, is_alone: bool) -> Column | None:
        if at in self.declared:
            return self._opened.read(sheet, self.declared[at])
        guesser = Guesser(self._opened, self._opened.cells(sheet, at))
        name = guesser.cells.name
        if pa.types.is_nested(guesser.cells.array.type):
            found: Column | str = "it holds lists or records"
        else:
            found = self._as_chosen(guesser) or self._guessed(guesser, labels, is_alone)
        if isinstance(found, str):
            self._notes[at] = f"left out `{name}`: {found}"
            return None
        if len(found.levels) > _MOST_LISTED and isinstance(found.levels[0], str):
            return dataclasses.replace(found, input=dataclasses.replace(found.input, values=()))
        return found

    def _guessed(self, guesser: Guesser, labels: Column, is_alone: bool) -> Column | str:
        """The column, or why it is left out."""
        name = guesser.cells.name
        if column := guesser.measured():
            if column.kind == "number" and identifiers.is_serial(name, column.data, is_alone):
                return f"it looks like a row number or an identifier; `--types {name}=number` keeps it"
            return "it has no values" if np.isnan(column.data[0]) and column.missing().all() else column
        texts = guesser.texts()
        if not any(texts):
            return "it has no values"
        if guesser.is_code(texts):
            return f"nearly every row has its own value, like an identifier; `--types {name}=category` keeps it"
        column = guesser.boolean(texts) or (None if guesser.is_meant_as_text else guesser.whole_category(texts))
        return column or self._text_category(guesser, texts, [labels])

    def _as_chosen(self, guesser: Guesser) -> Column | None:
        match self._chosen.get(guesser.cells.at):
            case None:
                return None
            case "exact":
                return guesser.category(guesser.texts(exact=True), exact=True)
            case "category":
                return guesser.whole_category(guesser.texts()) or guesser.category(guesser.texts())
            case "boolean":
                return guesser.cells.read(with_gaps(guesser.input("boolean"), guesser.texts()))
            case kind:
                return guesser.cells.read(guesser.input(cast(Kind, kind)))

    def _text_category(self, guesser: Guesser, texts: list[str | None], others: Sequence[Column]) -> Column:
        column = guesser.category(texts)
        spellings = set(texts) - {None}
        if len(column.levels) == len(spellings):
            return column
        other = min(cast(set[str], spellings) - set(column.levels), key=lambda text: (text.strip(" ") != text, text))
        level = next(level for level in column.levels if fold(str(level)) == fold(other))
        pair, name, at = f"{shown(level)} and {shown(other)}", column.name, guesser.cells.at
        if folding.spellings_matter(texts, guesser.cells.distinct[1], others):
            self._notes[at] = f"`{name}` is exact: spellings such as {pair} behave differently"
            return guesser.category(guesser.texts(exact=True), exact=True)
        self._notes[at] = f"in `{name}`, spellings such as {pair} are one value; `--types {name}=exact` parts them"
        return column

    def target(self, sheet: Sheet, at: int, task: str | None, features: list[int]) -> Column:
        guesser = Guesser(self._opened, self._opened.cells(sheet, at))
        if pa.types.is_nested(guesser.cells.array.type):
            raise self._opened.reader.error(f"the target `{guesser.cells.name}` holds lists or records")
        if at in self.declared:
            labels = known_target(self._opened, sheet, self.declared[at])
            listed = labels.levels if labels.kind == "category" else ()
            return dataclasses.replace(labels, input=dataclasses.replace(labels.input, values=listed))
        if task == "regression":
            return guesser.cells.read(guesser.input("number"))
        labels = self._as_chosen(guesser) or self._guessed_target(guesser, task, sheet, features)
        if labels.kind == "date":
            raise RulegenError("a target cannot be a date", help="predict a number of days, or classes")
        check_classes(self._opened.reader, labels, "if these are amounts, pass `--task regression`")
        return labels

    def _guessed_target(self, guesser: Guesser, task: str | None, sheet: Sheet, features: list[int]) -> Column:
        amounts = None if task else guesser.measured()
        if amounts and amounts.kind == "number" and _are_amounts(amounts.data):
            return amounts
        texts = guesser.texts()
        # Where the source has types, the classes "1" and "True" are text on purpose, unless a gap made them so.
        has_gaps = any(text and fold(text) in MISSING_WORDS for text in texts[: 2 * _MOST_NUMBERED_CLASSES])
        is_text = guesser.is_meant_as_text and not has_gaps
        if not is_text and (labels := guesser.boolean(texts) or guesser.whole_category(texts)):
            return labels
        spellings = {text.strip(" ") for text in texts if text}
        if len({fold(text) for text in spellings}) == len(spellings):
            return self._text_category(guesser, texts, [])
        guessers = (Guesser(self._opened, self._opened.cells(sheet, at)) for at in features)
        others = [other.measured() or other.category(other.texts()) for other in guessers]
        return self._text_category(guesser, texts, others)


def _are_amounts(values: arrays.Floats) -> bool:
    for part in (values[:1000], values):
        distinct = np.unique(part[~np.isnan(part)])
        if len(distinct) > _MOST_NUMBERED_CLASSES or (distinct % 1).any():
            return True
    return False
