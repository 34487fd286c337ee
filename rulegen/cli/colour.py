"""Colour for rule text and for the workbench's results. Only a terminal gets any, and NO_COLOR turns it off."""

import os
import re
import sys
from collections.abc import Callable, Iterable

from rulegen.cli.output import Result, for_terminal, put, put_notes, show
from rulegen.language.words import KEYWORDS

_BOLD, _DIM, _RED, _GREEN, _YELLOW, _BLUE, _CYAN = "1", "2", "31", "32", "1;33", "1;34", "36"

_TOKEN = re.compile(
    rf"""(?P<comment>\#.*)
      | (?P<name>`[^`]*`)
      | (?P<counts>\[(?:"(?:[^"\\\n]|\\.)*+"|[^\]"\n])*+\])
      | (?P<text>"(?:[^"\\\n]|\\.)*+")
      | (?P<constant>(?<!\w)(?:true|false|\d+-\d+-\d+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(?!\w))
      | (?P<keyword>\b(?:{"|".join(KEYWORDS)})\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN_STYLES = {"comment": _DIM, "counts": _DIM, "text": _GREEN, "constant": _CYAN, "keyword": _BLUE}
_LINE_STYLES = {
    r"^(warning\[[a-z-]+\]|undecided)(?=:)": _YELLOW,
    r"^help(?=:)": _CYAN,
    r"(?<=\| ) *\^+$": _YELLOW,
    r"^- .*": _RED,
    r"^\+ .*": _GREEN,
    r"^(added|removed|changed|moved|renamed) .*|^[A-Z].*:$": _BOLD,
}
_EXCERPT = re.compile(r"^( *\d+ \| )(.*)")


def put_rules(text: str) -> None:
    """Writes the text of a rule file, or a part of one, to standard output."""
    _put(text, coloured)


def put_marked(text: str) -> None:
    """Writes findings, a diff or an explanation to standard output."""
    _put(text, lambda plain: "\n".join(map(_coloured_line, plain.split("\n"))))


def show_marked(result: Result, as_json: bool, notes: Iterable[str] = ()) -> None:
    put_notes(notes)
    if as_json:
        show(result, as_json)
    else:
        put_marked(str(result))


def coloured(rule_text: str) -> str:
    return _TOKEN.sub(lambda token: _styled(token[0], _TOKEN_STYLES.get(token.lastgroup or "")), rule_text)


def _put(text: str, colour: Callable[[str], str]) -> None:
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        print(colour(for_terminal(text.removesuffix("\n"))))
    else:
        put(text)


def _coloured_line(line: str) -> str:
    if excerpt := _EXCERPT.match(line):
        return _styled(excerpt[1], _DIM) + coloured(excerpt[2])
    for pattern, style in _LINE_STYLES.items():
        if found := re.search(pattern, line):
            return line[: found.start()] + _styled(found[0], style) + line[found.end() :]
    return line


def _styled(text: str, style: str | None) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if style else text
