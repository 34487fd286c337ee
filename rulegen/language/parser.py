"""Reads the text of a rule file into a checked RuleSet."""

import bisect
import dataclasses
import functools
import os
import re
from importlib import resources
from typing import Any, NamedTuple

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from rulegen.errors import Place, RulegenError
from rulegen.files import FilePath, read_text
from rulegen.language.builder import Builder, Written, span_of
from rulegen.language.expressions import Span
from rulegen.language.mistakes import syntax_mistake
from rulegen.language.printer import to_text
from rulegen.language.ruleset import Comment, RuleSet, SourceText, Statement
from rulegen.language.typecheck import checked
from rulegen.language.words import Mistake

MOST_BYTES = 32 * 2**20

_COMMENT = re.compile(r"#([^\r\n]*)")
_NEEDED = {"format": "format 1", "target": 'target churn: category {"no", "yes"}', "default": 'default "no"'}


class _Remark(NamedTuple):
    """A comment, and where the token after it starts."""

    text: str
    beside: bool
    next_token: int


def load(path: FilePath) -> RuleSet:
    return parse(read_text(path, MOST_BYTES), os.fspath(path))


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
        return checked(_arrange(*_attach(statements, remarks, len(source.text)), source))
    except Mistake as mistake:
        raise RulegenError(mistake.message, source.place(mistake.span), mistake.help) from None


@functools.cache
def _lark() -> Lark:
    grammar = resources.files("rulegen.grammar").joinpath("rules.lark").read_text(encoding="utf-8")
    # The basic lexer is what makes keywords reserved everywhere.
    return Lark(grammar, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=Builder())


def _read(text: str) -> tuple[tuple[Written, ...], list[_Remark]]:
    """The statements, and the comments, which are found in the gaps between tokens."""
    parser = _lark().parse_interactive(text)
    remarks: list[_Remark] = []
    previous = span = Span(0, 0)
    try:
        for token in parser.iter_parse():
            previous, span = span, span_of(token)
            remarks += _remarks(text, previous.end, span.start)
            if token.type == "NAME" and not token.isidentifier():
                at = span.start + next(i for i, c in enumerate(token) if not ("a" * bool(i) + c).isidentifier())
                raise syntax_mistake(text, Span(at, at + 1), _accepted(parser), previous)
        previous, span = span, Span(len(text), len(text))
        return parser.feed_eof(), remarks + _remarks(text, previous.end, len(text))  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        raise syntax_mistake(text, Span(at, at + 1), _accepted(parser), span) from None
    except UnexpectedToken:
        raise syntax_mistake(text, span, _accepted(parser), previous) from None


def _accepted(parser: Any) -> set[str]:
    return set(parser.accepts())


def _remarks(text: str, start: int, end: int) -> list[_Remark]:
    if end - start < 2 and text[start:end] != "#":
        return []
    return [
        _Remark(found[1].rstrip(), start > 0 and i == 0 and not re.search("[\r\n]", text[start : found.start()]), end)
        for i, found in enumerate(_COMMENT.finditer(text, start, end))
    ]


def _attach(
    statements: tuple[Written, ...], remarks: list[_Remark], end: int
) -> tuple[list[Written], tuple[Comment, ...]]:
    """Gives each comment to the printed line that it ends or comes before. Those left over end the file."""
    lines = [(start, i, line) for i, item in enumerate(statements) for line, start in enumerate(item.line_starts)]
    starts = [start for start, _, _ in lines]
    comments: dict[int, list[Comment]] = {}
    ending = []
    for text, beside, next_token in remarks:
        if not beside and next_token == end:
            ending.append(Comment(text))
            continue
        at = bisect.bisect_left(starts, next_token)
        starts_statement = at < len(lines) and starts[at] == next_token
        # A comment on a line of its own looks ahead, but not past the statement that it is inside of.
        ahead = not beside and (starts_statement or (at < len(lines) and lines[at][2] > 0))
        _, i, line = lines[at if ahead else at - 1]
        own = comments.setdefault(i, [])
        if own and own[-1].line == line:  # only one comment fits beside a line
            own[-1] = Comment(own[-1].text, line)
        own.append(Comment(text, line, beside))
    result = list(statements)
    for i, own in comments.items():
        result[i] = result[i]._replace(statement=dataclasses.replace(result[i].statement, comments=tuple(own)))
    return result, tuple(ending)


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
