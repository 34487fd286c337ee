"""Reads the text of a rule file into a checked RuleSet."""

import contextlib
import functools
import os
from importlib import resources
from pathlib import Path
from typing import Any

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from rulegen.errors import Place, RulegenError
from rulegen.files import FilePath, read_text
from rulegen.language.builder import Builder, Written
from rulegen.language.comments import Remark, attach, remarks_between
from rulegen.language.expressions import Span
from rulegen.language.limits import MOST_BYTES, MOST_DEPTH, too_deep
from rulegen.language.mistakes import syntax_mistake
from rulegen.language.printer import to_text
from rulegen.language.ruleset import Comment, RuleSet, SourceText, Statement
from rulegen.language.typecheck import checked
from rulegen.language.words import Mistake

# More than any nesting within the limit leaves open, so that a far deeper one is refused before it is read to its end.
_MOST_OPEN_PARTS = 10 * MOST_DEPTH
_NEEDED = {"format": "format 1", "target": 'target churn: category {"no", "yes"}', "default": 'default "no"'}


def load(path: FilePath) -> RuleSet:
    return parse(text_of_file(path), os.fspath(path))


def text_of_file(path: FilePath) -> str:
    return read_text(path, MOST_BYTES)


def loadable_text(rules: RuleSet) -> str:
    """The text to save. A file that could not be opened again is never written."""
    if len((text := to_text(rules)).encode()) > MOST_BYTES:
        message = f"these {len(rules.rules):,} rules would pass the limit of {MOST_BYTES // 2**20} MB for a rule file"
        raise RulegenError(message, help="prune the tree, or limit it with `--max-depth`")
    return text


def parse(text: str, file: str = "<rules>") -> RuleSet:
    if len(text) > MOST_BYTES:
        raise RulegenError(f"the rules are longer than the limit of {MOST_BYTES // 2**20} MB", Place(file))
    source = SourceText(file, text.removeprefix("\ufeff"))
    try:
        statements, remarks = _read(source.text)
        return checked(_arrange(*attach(statements, remarks, len(source.text)), source))
    except Mistake as mistake:
        raise RulegenError(mistake.message, source.place(mistake.span), mistake.help) from None


@functools.cache
def _lark() -> Lark:
    folder = Path(str(resources.files("rulegen.grammar")))
    # Building the tables is a tenth of a short command. Lark pickles them, so they stay out of the shared /tmp.
    tables = folder / "__pycache__" / "rules.lark.tables"
    with contextlib.suppress(OSError):
        tables.parent.mkdir(exist_ok=True)
    return Lark(
        (folder / "rules.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",  # which is what makes keywords reserved everywhere
        keep_all_tokens=True,
        transformer=Builder(),
        cache=str(tables),
    )


def _read(text: str) -> tuple[tuple[Written, ...], list[Remark]]:
    """The statements, and the comments, which are found in the gaps between tokens."""
    parser: Any = _lark().parse_interactive(text)
    open_parts = parser.parser_state.state_stack
    remarks: list[Remark] = []
    previous = span = Span(0, 0)
    try:
        for token in parser.iter_parse():
            previous, span = span, Span(token.start_pos, token.end_pos)
            if "#" in text[previous.end : span.start]:
                remarks += remarks_between(text, previous.end, span.start)
            if token.type == "NAME" and not token.isidentifier():
                raise syntax_mistake(text, _stray_letter(token, span), parser.accepts(), previous)
            if len(open_parts) > _MOST_OPEN_PARTS:
                raise too_deep(span)
        previous, span = span, Span(len(text), len(text))
        return parser.feed_eof(), [*remarks, *remarks_between(text, previous.end, len(text))]
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        raise syntax_mistake(text, Span(at, at + 1), parser.accepts(), span) from None
    except UnexpectedToken:
        raise syntax_mistake(text, span, parser.accepts(), previous) from None


def _stray_letter(word: str, span: Span) -> Span:
    """The first letter that keeps a word from being a name."""
    at = next(i for i, letter in enumerate(word) if not (f"a{letter}" if i else letter).isidentifier())
    return Span(span.start + at, span.start + at + 1)


def _arrange(statements: list[Written], ending: tuple[Comment, ...], source: SourceText) -> RuleSet:
    """Sorts the statements into a rule set, and checks the order that matters."""
    if not statements or statements[0].keyword != "format":
        first = statements[0].line_starts[0] if statements else 0
        raise Mistake("a rule file starts with its format", Span(first, first + 1), "make `format 1` the first line")
    found: dict[str, list[Any]] = {}
    for keyword, statement, _ in statements:
        if keyword in found and keyword in (*_NEEDED, "learned", "counted"):
            raise Mistake(f"a file has only one `{keyword}`", statement.span, "delete one of them")
        if keyword == "rule" and "default" in found:
            raise Mistake("this rule comes after the default", statement.span, "move it above `default`")
        found.setdefault(keyword, []).append(statement)
    for keyword, example in _NEEDED.items():
        if keyword not in found:
            last: Statement = statements[-1].statement
            raise Mistake(f"the file has no `{keyword}`", last.span, f"add a line such as `{example}`")
    return RuleSet(
        inputs=tuple(found.get("input", ())),
        target=found["target"][0],
        rules=tuple(found.get("rule", ())),
        default=found["default"][0],
        lets=tuple(found.get("let", ())),
        costs=tuple(found.get("cost", ())),
        learned=found.get("learned", [None])[0],
        counted=found.get("counted", [None])[0],
        format=found["format"][0],
        ending=ending,
        source=source,
    )
