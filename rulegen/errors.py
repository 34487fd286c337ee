"""The one error type for everything that a user can get wrong, and how it is shown."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from rulegen.layout import width

# A longer source line is shown as a window around the caret.
_WINDOW = 100
# A message is only longer than this when it quotes an endless name or cell, and then it loses its middle.
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Place:
    """Where something is in a file. Lines and columns count from 1, and 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    width: int = 1
    text: str = ""  # the source line, for the caret

    def __str__(self) -> str:
        return ":".join([self.file, *(str(number) for number in (self.line, self.column) if number)])

    def excerpt(self) -> list[str]:
        """The source line with carets under the place."""
        if not (self.text and self.column):
            return []
        at = self.column - 1
        start = max(0, at - _WINDOW // 2) if len(self.text) > _WINDOW else 0
        shown = "".join(letter if letter.isprintable() else " " for letter in self.text[start : start + _WINDOW])
        before, marked = shown[: at - start], shown[at - start : at - start + self.width]
        carets = " " * width(before) + "^" * max(1, width(marked))
        return [f"{self.line:>4} | {shown}", f"{' ' * len(f'{self.line:>4}')} | {carets}"]


class RulegenError(ValueError):
    """Bad input: a short headline, then the place and a way out where they are known."""

    def __init__(self, message: str, place: Place | None = None, help: str | None = None) -> None:
        super().__init__(message, place, help)
        self.message = message
        self.place = place
        self.help = help

    def __str__(self) -> str:
        return describe(self.message, self.place, self.help)


def describe(message: str, place: Place | None = None, help: str | None = None) -> str:
    """The layout shared by errors and findings."""
    lines = [message]
    if place:
        lines += [f"  --> {place}", *place.excerpt()]
    if help:
        lines.append(f"help: {help}")
    return "\n".join(map(_shortened, lines))


def _shortened(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[: 2 * _WINDOW]}...{line[-2 * _WINDOW :]}"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    by_lower = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower()[:_WINDOW], by_lower, n=1)
    return by_lower[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    """A help line: the closest choice, or else the first few."""
    names = list(choices)
    if match := closest(word, names):
        return f"did you mean `{match}`?"
    listed = ", ".join(f"`{name}`" for name in names[:12])
    return f"choose from {listed}{', ...' if len(names) > 12 else ''}" if names else None
