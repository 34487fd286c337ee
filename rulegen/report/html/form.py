"""The rules as data for the page's script, which lets a reader try a case.

A category is chosen from a list and is known to the script by its position there, so the script never compares text.
"""

from typing import Any, cast

from rulegen.language import expressions as ex
from rulegen.language.contract import MISSING_WORDS, NUMBER_PATTERN, fold, key
from rulegen.language.expressions import Constant, Expr, Value
from rulegen.language.program import Program
from rulegen.language.ruleset import Input
from rulegen.language.words import constant_text
from rulegen.logic.case import comparable
from rulegen.logic.witnesses import witnesses
from rulegen.report.html.words import label

OTHER = -1  # the position of every value that the file does not name


class Form:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.inputs = program.used_inputs
        self._choices = {column.name: _choices(column) for column in self.inputs}
        self._lets = [name for name in program.lets if name in program.used]
        self._slots = {name: at for at, name in enumerate([*self._choices, *self._lets])}
        self._positions = {
            column.name: {key(value, column.exact): at for at, value in enumerate(self._choices[column.name])}
            for column in self.inputs
        }

    def options(self, column: Input) -> list[tuple[int, str]]:
        """What a category or boolean can be set to, besides missing."""
        listed = list(enumerate(map(label, self._choices[column.name])))
        return [*listed, (OTHER, "(any other value)")] if column.kind == "category" else listed

    def data(self) -> dict[str, Any]:
        """Each of `examples` is a case that one rule decides, given by where it differs from `start`.

        They are made up from the rules, so the page holds no row of the table.
        """
        program, rows = self.program, witnesses(self.program)
        start = next(filter(None, rows), dict.fromkeys(self._choices))
        fields = list(enumerate(self.inputs))
        return {
            "number": NUMBER_PATTERN,
            "inputs": [_reading(column) for column in self.inputs],
            "lets": [self._code(program.lets[name]) for name in self._lets],
            "rules": [
                [self._code(program.lower(part)) for part in ex.conjuncts(rule.condition)]
                for rule in program.rules.rules
            ],
            "start": [self._entry(column, start[column.name]) for column in self.inputs],
            "examples": [
                row and {at: self._entry(c, row[c.name]) for at, c in fields if row[c.name] != start[c.name]}
                for row in rows
            ],
        }

    def _entry(self, column: Input, value: Constant | None) -> str:
        """A value as its field holds it."""
        if value is None:
            return ""
        if column.kind in ("number", "date"):
            return constant_text(value)
        return str(self._positions[column.name].get(comparable(value, column.exact), OTHER))

    def _code(self, lowered: Expr) -> list[Any]:
        """An operator and its operands."""
        operands = list(map(self._code, ex.children(lowered)))
        match lowered:
            case ex.Name(name):
                return ["name", self._slots[name]]
            case ex.Literal(value):
                return ["value", comparable(value)]
            case ex.Compare(_, symbol) | ex.Arithmetic(_, symbol):
                return [symbol, *operands]
            case ex.Member(subject, values, negated):
                members = list(map(comparable, values))
                if self.program.kind(subject) == "category":
                    positions = self._positions[cast(ex.Name, subject).name]
                    members = [positions[value] for value in cast(tuple[Value, ...], values) if value in positions]
                return _negated(["in", *operands, ["value", members]], negated)
            case ex.IsMissing(_, negated):
                return _negated(["missing", *operands], negated)
        return [type(lowered).__name__.lower(), *operands]


def _negated(code: list[Any], negated: bool) -> list[Any]:
    return ["not", code] if negated else code


def _choices(column: Input) -> list[Value]:
    if column.kind == "boolean":
        return [False, True]
    markers = {comparable(marker, column.exact) for marker in column.markers}
    return [value for value in column.values if key(value, column.exact) not in markers and key(value, False) != ""]


def _reading(column: Input) -> dict[str, Any]:
    """What the script must know to read a field: the texts and the values that mean missing."""
    if column.kind not in ("number", "date"):
        return {"kind": column.kind, "words": [], "markers": []}
    words = [*MISSING_WORDS, *(fold(marker) for marker in column.markers if isinstance(marker, str))]
    markers = [comparable(marker) for marker in column.markers if not isinstance(marker, str)]
    return {"kind": column.kind, "words": words, "markers": markers}
