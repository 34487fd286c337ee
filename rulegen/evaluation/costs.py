"""Misclassification costs, from the forms in which users give them. A cost that is not stated is 1 for a wrong class
and 0 for the right one.
"""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import RulegenError, did_you_mean
from rulegen.language.contract import FALSE_WORDS, NUMBER_PATTERN, TRUE_WORDS, fold, key
from rulegen.language.expressions import Value
from rulegen.language.ruleset import Cost, Input
from rulegen.language.words import plain_number
from rulegen.layout import counted
from rulegen.tables.options import ReadOptions
from rulegen.tables.readers.sources import open_source
from rulegen.tables.scoring import bind

Entry = tuple[Any, Any, Any]  # the actual class, the predicted class and the amount, as given

# Classes such as `<=50K` hold the very signs that separate the parts, so an item ends only at its amount.
_ITEM = re.compile(rf"(?P<pair>[^:]+:.+?)=\s*(?P<amount>{NUMBER_PATTERN})\s*([,;]\s*|$)")
_LARGEST = 1e100
_FORMS = "write ACTUAL:PREDICTED=COST, as in `yes:no=5,no:yes=2`, or name a CSV file with a row for each actual class"


def stated_costs(given: Any, target: Input, classes: Sequence[Value]) -> tuple[Cost, ...]:
    """The `cost` statements for text, a file, a mapping, a DataFrame, or a matrix in the order of `classes`."""
    if given is None:
        return ()
    if target.kind == "number":
        raise RulegenError(f"costs need a target with classes, and `{target.name}` is a number")
    names = _Names(target, classes)
    amounts: dict[tuple[Value, Value], float] = {}
    for actual, predicted, amount in _entries(given, names):
        pair = names.get(actual), names.get(predicted)
        what = f"the cost of `{actual}` as `{predicted}`"
        if pair in amounts:
            raise RulegenError(f"{what} is given twice")
        amounts[pair] = _amount(amount, what)
    return tuple(Cost(*pair, amount) for pair, amount in amounts.items())


def cost_matrix(costs: Sequence[Cost], classes: Sequence[Value]) -> NDArray[np.float64]:
    """`matrix[actual, predicted]`. Costs of classes that are not among `classes` are passed over."""
    position = {label: k for k, label in enumerate(classes)}
    matrix = 1 - np.eye(len(classes))
    for cost in costs:
        if cost.actual in position and cost.predicted in position:
            matrix[position[cost.actual], position[cost.predicted]] = cost.amount
    return matrix


class _Names:
    """Finds the class that a user means, whether it is given in its own type or as text."""

    def __init__(self, target: Input, classes: Sequence[Value]) -> None:
        self.target, self.classes = target, classes
        self._by_text = {key(str(label), target.exact): label for label in classes}
        if classes and isinstance(classes[0], bool):
            self._by_text = {word: word in TRUE_WORDS for word in (*TRUE_WORDS, *FALSE_WORDS)}

    def find(self, given: Any) -> Value | None:
        text = str(plain_number(given) if isinstance(given, float) else given)
        spellings = (key(spelling, self.target.exact) for spelling in (text, text.strip(), text.strip(" \"'")))
        return next((self._by_text[spelling] for spelling in spellings if spelling in self._by_text), None)

    def get(self, given: Any) -> Value:
        if (label := self.find(given)) is None:
            message = f"the costs name `{given}`, which is not a class of `{self.target.name}`"
            raise RulegenError(message, help=did_you_mean(fold(str(given)), map(str, self.classes)))
        return label


def _entries(given: Any, names: _Names) -> Iterator[Entry]:
    if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.isfile(given)):  # noqa: PTH113 (never raises)
        yield from _from_file(given)
    elif isinstance(given, str):
        yield from _from_text(given, names)
    elif isinstance(given, Mapping):
        yield from _from_mapping(given)
    elif hasattr(given, "iloc") and given.ndim == 2:
        grid = given.astype(object).where(given.notna(), math.nan).to_numpy()
        yield from _from_grid(given.index, given.columns, grid)
    elif isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
        for item in given:
            yield from _entries(item, names)
    else:
        yield from _from_matrix(given, names.classes)


def _from_text(text: str, names: _Names) -> Iterator[Entry]:
    rest = text.strip()
    while True:
        if not (item := _ITEM.match(rest)):
            message = f"cannot read the costs `{rest}`" if "=" in text else f"there is no file of costs `{text}`"
            raise RulegenError(message, help=_FORMS)
        pair = item["pair"]
        cuts = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == ":"]
        actual, predicted = max(cuts, key=lambda sides: sum(names.find(side) is not None for side in sides))
        yield actual, predicted, item["amount"]
        if not (rest := rest[item.end() :]):
            return


def _from_mapping(given: Mapping[Any, Any]) -> Iterator[Entry]:
    for head, value in given.items():
        if isinstance(value, Mapping):
            yield from ((head, predicted, amount) for predicted, amount in value.items())
        elif isinstance(head, tuple) and len(head) == 2:
            yield head[0], head[1], value
        else:
            advice = 'write {("yes", "no"): 5} or {"yes": {"no": 5}} for calling a yes a no'
            raise RulegenError(f"the cost of `{head}` does not say which class is predicted", help=advice)


def _from_file(path: str | os.PathLike[str]) -> Iterator[Entry]:
    options = ReadOptions(header_row=1)
    corner, *predicted = open_source(path, options).names
    inputs = [Input(corner, "category", exact=True), *(Input(name, "number") for name in predicted)]
    table = bind(path, inputs, options)
    if not (predicted and table.n_rows):
        raise RulegenError(f"{os.fspath(path)} holds no costs", help=_FORMS)
    actual = [table.columns[corner].value(row) or "" for row in range(table.n_rows)]
    return _from_grid(actual, predicted, np.column_stack([table.columns[name].data for name in predicted]))


def _from_matrix(given: Any, classes: Sequence[Value]) -> Iterator[Entry]:
    size = len(classes)
    if (grid := np.array(given, object)).shape != (size, size):
        message = f"a cost matrix for {counted(size, 'class', 'classes')} must be {size} by {size}"
        raise RulegenError(message, help="rows are the actual classes and columns the predicted ones")
    return _from_grid(classes, classes, grid)


def _from_grid(actual: Sequence[Any], predicted: Sequence[Any], grid: NDArray[Any]) -> Iterator[Entry]:
    """An empty cell states nothing."""
    for label, row in zip(actual, grid.tolist(), strict=True):
        yield from ((label, other, cell) for other, cell in zip(predicted, row, strict=True) if cell == cell)


def _amount(given: Any, what: str) -> float:
    try:
        if 0 <= (amount := float(given)) <= _LARGEST:
            return amount
    except (TypeError, ValueError, OverflowError):
        pass
    raise RulegenError(f"{what} must be a number from 0 to {_LARGEST:g}, not {given}")
