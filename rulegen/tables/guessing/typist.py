"""Gives each column of a training table its type: a declared one, the user's choice or a guess."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from rulegen.language.contract import MISSING_WORDS, fold
from rulegen.language.program import value_type
from rulegen.language.ruleset import Input
from rulegen.tables import arrays
from rulegen.tables.columns import Column
from rulegen.tables.guessing import folding, identifiers
from rulegen.tables.guessing.guesser import Guesser, with_gaps
from rulegen.tables.limits import MOST_CLASSES
from rulegen.tables.opened import Opened
from rulegen.tables.options import ReadOptions, type_option
from rulegen.tables.sheets import Sheet, shown
from rulegen.tables.targets import check_classes, known_target, too_many_classes

_MOST_NUMBERED_CLASSES = 20
_MOST_SPELLINGS = 20 * MOST_CLASSES  # of a target; more are refused before the slow work of merging them
_IF_AMOUNTS = "if these are amounts, pass `--task regression`"
_MOST_LISTED = 200  # a longer list of values would bury the rules
_SERIAL_DAYS = (20_000, 60_000)  # the years 1954 to 2064, as spreadsheets number their days
_RECENT_SERIAL_DAYS = (36_500, 51_000)  # 2000 to 2039


class Typist:
    def __init__(self, opened: Opened, options: ReadOptions, declared: Sequence[Input]) -> None:
        self._opened = opened
        self.declared = dict(zip(opened.positions(declared), declared, strict=False))
        entries = (entry.rpartition("=") for entry in options.types)
        self._chosen = {opened.reader.find(name): kind for name, _, kind in entries}
        self._notes: dict[int, list[str]] = defaultdict(list)

    def notes(self) -> list[str]:
        return [note for at in sorted(self._notes) for note in self._notes[at]]

    def feature(self, sheet: Sheet, at: int, labels: Column, is_alone: bool) -> Column | None:
        if at in self.declared:
            return self._as_declared(self._opened.read(sheet, self.declared[at]))
        guesser = Guesser(self._opened, self._opened.cells(sheet, at))
        name = guesser.cells.name
        if pa.types.is_nested(guesser.cells.array.type):
            found: Column | str = "it holds lists or records"
        else:
            found = self._as_chosen(guesser) or self._guessed(guesser, labels, is_alone)
        if isinstance(found, str):
            self._notes[at].append(f"left out `{name}`: {found}")
            return None
        if len(found.levels) > _MOST_LISTED and isinstance(found.levels[0], str):
            return dataclasses.replace(found, input=dataclasses.replace(found.input, values=()))
        return found

    def _guessed(self, guesser: Guesser, labels: Column, is_alone: bool) -> Column | str:
        """The column, or why it is left out."""
        name = guesser.cells.name
        if column := guesser.measured():
            if column.kind == "number" and identifiers.is_serial(name, column.data, is_alone):
                return f"it looks like a row number or an identifier; {type_option(name, 'number')} keeps it"
            if np.isnan(column.data[0]) and column.missing().all():
                return "it has no values"
            if column.kind == "number" and _are_serial_days(name, column.data):
                advice = "if they stand for days, format the column as dates and save it again"
                self._notes[guesser.cells.at].append(f"`{name}` is taken as numbers; {advice}")
            if guesser.unit:
                self._note_unit(guesser)
            return column
        if guesser.is_code():
            self._note_doubt(guesser)
            return f"nearly every row has its own value, like an identifier; {type_option(name, 'category')} keeps it"
        if not any(texts := guesser.texts()):
            return "it has no values"
        column = guesser.boolean(texts) or (None if guesser.is_meant_as_text else guesser.whole_category(texts))
        return column or self._text_category(guesser, texts, [labels])

    def _note_doubt(self, guesser: Guesser) -> None:
        if guesser.doubt:
            self._notes[guesser.cells.at].append(f"`{guesser.cells.name}` is taken as text: {guesser.doubt}")

    def _note_unit(self, guesser: Guesser) -> None:
        note = f"`{guesser.cells.name}` is read as numbers with the unit {shown(guesser.unit)}"
        self._notes[guesser.cells.at].append(f"{note}; emitted Python and SQL take them without it")

    def _as_declared(self, column: Column) -> Column:
        """A list of values grows by those that the table brings."""
        if column.kind != "category" or not column.input.values:
            return column
        for level in column.levels:
            if type(level) is not value_type(column.input):
                message = f"column `{column.name}` holds {shown(level)}, but the rule file has whole numbers for it"
                raise self._opened.reader.error(message, "correct the cell, or name it with `--missing`")
        return dataclasses.replace(column, input=dataclasses.replace(column.input, values=column.levels))

    def _as_chosen(self, guesser: Guesser) -> Column | None:
        match self._chosen.get(guesser.cells.at):
            case None:
                return None
            case "exact":
                return guesser.category(guesser.texts(exact=True), exact=True)
            case "category":
                return guesser.whole_category(guesser.texts()) or guesser.category(guesser.texts())
            case "number":
                return guesser.as_numbers()
            case "boolean":
                return guesser.cells.read(with_gaps(guesser.input("boolean"), guesser.texts()))
            case _:
                return guesser.cells.read(guesser.input("date"))

    def _text_category(self, guesser: Guesser, texts: list[str | None], others: Sequence[Column]) -> Column:
        """`others` are the columns that might tell two spellings apart."""
        column = guesser.category(texts)
        name, notes = column.name, self._notes[guesser.cells.at]
        self._note_doubt(guesser)
        if self._opened.reader.needs_tidying:
            notes += _typing_slips(column, guesser.cells.distinct(), texts)
        spellings = {text for text in texts if text is not None}
        if len(column.levels) == len(spellings):
            return column
        groups = {fold(str(level)): [str(level)] for level in column.levels}
        for text in sorted(spellings.difference(column.levels)):
            groups[fold(text)].append(text)
        pair = " and ".join(map(shown, max(groups.values(), key=len)[:2]))
        if folding.spellings_matter(texts, guesser.cells.codes, others):
            notes.append(f"`{name}` is exact: spellings such as {pair} behave differently")
            return guesser.category(guesser.texts(exact=True), exact=True)
        notes.append(f"in `{name}`, spellings such as {pair} are one value; {type_option(name, 'exact')} parts them")
        return column

    def target(self, sheet: Sheet, at: int, task: str | None, features: list[int]) -> Column:
        guesser = Guesser(self._opened, self._opened.cells(sheet, at))
        if pa.types.is_nested(guesser.cells.array.type):
            raise self._opened.reader.error(f"the target `{guesser.cells.name}` holds lists or records")
        if at in self.declared:
            return self._as_declared(known_target(self._opened, sheet, self.declared[at]))
        if task == "regression":
            return guesser.as_numbers()
        labels = self._as_chosen(guesser) or self._guessed_target(guesser, task, sheet, features)
        if labels.kind == "date":
            raise self._opened.reader.error("a target cannot be a date", "predict a number of days, or classes")
        check_classes(self._opened.reader, labels, _IF_AMOUNTS)
        return labels

    def _guessed_target(self, guesser: Guesser, task: str | None, sheet: Sheet, features: list[int]) -> Column:
        amounts = None if task else guesser.measured()
        if amounts and amounts.kind == "number" and _are_amounts(amounts.data):
            if guesser.unit:
                self._note_unit(guesser)
            return amounts
        if (n_spellings := len(guesser.cells.encoded[0])) > _MOST_SPELLINGS:
            raise too_many_classes(self._opened.reader, guesser.cells.name, n_spellings, _IF_AMOUNTS)
        texts = guesser.texts()
        # Where the source has types, the classes "1" and "True" are text on purpose, unless a gap made them so.
        has_gaps = any(text and fold(text) in MISSING_WORDS for text in texts[: 2 * _MOST_NUMBERED_CLASSES])
        is_text = guesser.is_meant_as_text and not has_gaps
        if not is_text and (labels := guesser.boolean(texts) or guesser.whole_category(texts)):
            return labels
        spellings = {text.strip(" ") for text in texts if text}
        n_folded = len({fold(text) for text in spellings})
        if n_folded == len(spellings):
            return self._text_category(guesser, texts, [])
        if n_folded == 1:  # there would be nothing left to learn
            return guesser.category(texts, exact=True)
        flat = (at for at in features if not pa.types.is_nested(sheet.columns[at].type))
        guessers = (Guesser(self._opened, self._opened.cells(sheet, at)) for at in flat)
        others = [other.measured(strict=False) or other.category(other.texts()) for other in guessers]
        return self._text_category(guesser, texts, others)


def _typing_slips(column: Column, written: list[str | None], tidied: list[str | None]) -> Iterator[str]:
    if untidy := next((raw for raw, text in zip(written, tidied, strict=True) if text and text != raw), None):
        yield f"in `{column.name}`, white space or accents were tidied, as in {shown(untidy)}"
    if pair := folding.look_alikes(column.levels[:_MOST_LISTED]):
        yield f"in `{column.name}`, {' and '.join(map(shown, pair))} look alike, but are different values"


def _are_amounts(values: arrays.Floats) -> bool:
    for part in (values[:1000], values):
        distinct = np.unique(part[~np.isnan(part)])
        if len(distinct) > _MOST_NUMBERED_CLASSES or arrays.has_fraction(distinct):
            return True
    return False


def _are_serial_days(name: str, values: arrays.Floats) -> bool:
    low, high = _SERIAL_DAYS if "date" in name.lower() else _RECENT_SERIAL_DAYS
    return not any(((part < low) | (part > high)).any() for part in (values[:1], values))
