"""SQL that reads a column by the input contract, whatever type it is stored as. Missing becomes NULL."""

import re
from collections.abc import Iterable, Sequence

from rulegen.language.contract import DATE_PATTERN, FALSE_WORDS, MISSING_WORDS, NUMBER_PATTERN, TRUE_WORDS, fold, key
from rulegen.language.expressions import Constant
from rulegen.language.program import input_type, marker_keys
from rulegen.language.ruleset import Input
from rulegen.sql.conditions import membership
from rulegen.sql.dialects import Dialect

Lines = list[str]  # a quoted name may hold a line break, so SQL is never split or indented as one text
Branch = tuple[Lines, str]  # a test, and the value where it holds

_NO_WHOLE_NUMBER = 0.5  # stands for text in a category of whole numbers: present, and equal to none of them
_MOST_NESTED = 8  # SQLite's parser has room for about 30 nested calls in all
_WIDTH = 112
# Capitals that are not what their small letter gives in upper or title case, such as the Kelvin sign.
_IRREGULAR_CAPITALS = "\u0130\u03f4\u1e9e\u2126\u212a\u212b"


def operand(dialect: Dialect, column: Input, cell: str) -> Lines:
    """The value of the input `column`, given the SQL for its cell."""
    read = _Reader(dialect, column, cell)
    readers = {
        "number": read.number,
        "whole": read.whole,
        "date": read.date,
        "boolean": read.boolean,
        "text": read.text,
    }
    return readers[input_type(column)]()


def trimmed_text(dialect: Dialect, column: Input, cell: str) -> Lines:
    """The value of a text input that has no markers, short of lowering it."""
    return _Reader(dialect, column, cell).text(lowered=False)


def inline(lines: Lines) -> str:
    return " ".join(line.lstrip(" ") for line in lines)


class _Reader:
    def __init__(self, dialect: Dialect, column: Input, cell: str) -> None:
        self.sql, self.column, self.cell = dialect, column, cell
        self.as_text = dialect.to_text.format(cell)
        self.words = [fold(marker) for marker in column.markers if isinstance(marker, str)]
        self.marked = [marker for marker in column.markers if not isinstance(marker, str)]

    def number(self) -> Lines:
        return self._number(self._refusal("a number", "float8", MISSING_WORDS))

    def whole(self) -> Lines:
        is_present = membership(self.sql, self._folded(), list(map(self.sql.literal, ["", *self.words])), negated=True)
        return self._number([([is_present], self.sql.double(_NO_WHOLE_NUMBER))])

    def date(self) -> Lines:
        sql, day = self.sql, self.sql.to_date.format(self.cell)
        is_iso = self._matches(f"^ *{DATE_PATTERN}") or f"{day} = substr(trim({self.cell}), 1, 10)"
        readable = [sql.is_typed.format(self.cell), is_iso]
        return self._measure(readable, day, sql.is_finite_date, self._refusal("an ISO date", "date", MISSING_WORDS))

    def boolean(self) -> Lines:
        sql, text, branches = self.sql, self._folded(), []
        if sql.from_boolean and not {"true", "false"} & set(self.words):
            is_boolean, value = (pattern.format(self.cell) for pattern in sql.from_boolean)
            branches.append(([is_boolean], value))
        for truth, words in (True, TRUE_WORDS), (False, FALSE_WORDS):
            spellings = [sql.literal(word) for word in words if word not in self.words]
            spellings += [sql.bits[truth]] if sql.bits else []
            branches.append(([f"{text} IN ({', '.join(spellings)})"], sql.literal(truth)))
        # A gap in a column of 0 and 1 may be stored as NaN.
        return _case([*branches, *self._refusal("true or false", "boolean", ["nan"])])

    def text(self, lowered: bool = True) -> Lines:
        sql, column = self.sql, self.column
        markers = marker_keys(column)
        keys = [*(str(key(value, column.exact)) for value in column.values), *map(str, markers)]
        text = self._code() if any(re.fullmatch(NUMBER_PATTERN, text) for text in keys) else self.as_text

        def lower(value: str) -> str:
            return self._lowered(value, keys) if lowered else value

        trimmed = sql.trim.format(text)
        if markers or column.exact:
            value = text if column.exact else lower(trimmed)
            unmarked = [f"{sql.exactly.format(value)} NOT IN ({self._list(markers)})"] if markers else []
            return _case([(_joined("AND", [f"{trimmed} <> ''", *unmarked]), value)])
        value = f"NULLIF({lower(trimmed)}, '')"
        if not sql.is_padded:
            return [value]
        return _case([([sql.is_padded.format(self.cell)], value)], lower(text))

    def _code(self) -> str:
        """The cell as text, where the number 1.0 is the code "1"."""
        sql = self.sql
        number = sql.to_double.format(f"({self.as_text})")
        digits = f"CASE WHEN {sql.is_finite.format(number)} THEN {sql.fraction_text.format(number)} END"
        is_fraction = sql.is_fraction.format(self.cell)
        return sql.to_text.format(f"(CASE WHEN {is_fraction} THEN {digits} ELSE {self.as_text} END)")

    def _number(self, otherwise: list[Branch]) -> Lines:
        sql, cell = self.sql, self.cell
        is_plain = self._matches(f"^ *{NUMBER_PATTERN} *$") or f"CAST({cell} AS NUMERIC) = {cell}"
        readable = [(sql.is_numeric or sql.is_typed).format(cell), is_plain]
        return self._measure(readable, sql.to_double.format(cell), sql.is_finite, otherwise)

    def _matches(self, pattern: str) -> str:
        """Empty where the engine has no regular expressions."""
        return self.sql.matches.format(self.cell, self.sql.literal(pattern))

    def _measure(self, readable: list[str], value: str, is_finite: str, otherwise: list[Branch]) -> Lines:
        """A number or a date, where any of `readable` holds. `otherwise` deals with the other cells."""
        present = [is_finite.format(value)] if is_finite else []
        if self.marked:
            present.append(membership(self.sql, value, list(map(self.sql.literal, self.marked)), negated=True))
        # A marker in quotes that could be read as a value, such as "-999", comes before the reading.
        words = [word for word in self.words if re.fullmatch(NUMBER_PATTERN, word) or re.match(DATE_PATTERN, word)]
        first = [([f"{self._folded()} IN ({self._list(words)})"], "NULL")] if words else []
        if not otherwise:
            return _case([*first, (_joined("AND", [*readable, *present]), value)])
        checked = f"CASE WHEN {' AND '.join(present)} THEN {value} END" if present else value
        return _case([*first, (_joined("OR", readable), checked), *otherwise])

    def _refusal(self, expected: str, sql_type: str, missing: Sequence[str]) -> list[Branch]:
        if not self.sql.fail:
            return []
        message = f"{self.sql.literal(f'{self.column.name} is not {expected}: ')} || {self.cell}"
        gaps = self._list(dict.fromkeys(["", *missing, *self.words]))
        return [([f"{self._folded()} NOT IN ({gaps})"], self.sql.fail.format(message, sql_type))]

    def _folded(self) -> str:
        return self._lowered(self.sql.trim.format(self.as_text), self.words)

    def _lowered(self, text: str, keys: Iterable[str]) -> str:
        """Where the engine's lower() falls short, the capitals of the letters in `keys` are replaced first."""
        sql = self.sql
        letters = set("".join(keys).replace("ς", "ςσ"))  # Σ must not be lowered to a final ς
        pairs = [pair for pair in _capitals(letters) if sql.unlowered and re.match(sql.unlowered, pair[0])]
        if sql.translate and len(pairs) > _MOST_NESTED:
            capitals, smalls = (sql.literal("".join(side)) for side in zip(*pairs, strict=True))
            return f"lower({sql.translate.format(text, capitals, smalls)})"
        for capital, small in pairs:
            text = f"replace({text}, {sql.literal(capital)}, {sql.literal(small)})"
        return f"lower({text})"

    def _list(self, values: Iterable[Constant]) -> str:
        return ", ".join(map(self.sql.literal, values))


def _joined(word: str, tests: list[str]) -> Lines:
    first, *others = filter(None, tests)
    return [first, *(f"{word} {test}" for test in others)]


def _case(branches: Sequence[Branch], otherwise: str = "") -> Lines:
    lines = []
    for (first, *others), value in branches:
        own = [f"  WHEN {first}", *(f"    {line}" for line in others), f"    THEN {value}"]
        lines += own if sum(map(len, own)) > _WIDTH else [f"  {inline(own)}"]
    return ["CASE", *lines, *([f"  ELSE {otherwise}"] if otherwise else []), "END"]


def _capitals(letters: set[str]) -> list[tuple[str, str]]:
    """Each letter that folding changes into one of these, and what it becomes."""
    candidates = {*_IRREGULAR_CAPITALS, *map(str.upper, letters), *map(str.title, letters)}
    return sorted((letter, fold(letter)) for letter in candidates if fold(letter) in letters and fold(letter) != letter)
