"""Finds the comments between tokens, and gives each to the statement that it belongs to."""

import bisect
import dataclasses
import re
from collections.abc import Iterator
from typing import NamedTuple

from rulegen.language.builder import Written
from rulegen.language.ruleset import Comment

_COMMENT = re.compile(r"#([^\r\n]*)")
_LINE_BREAK = re.compile(r"[\r\n]")


class Remark(NamedTuple):
    """A comment that has no statement yet, and where the token after it starts."""

    text: str
    beside: bool
    next_token: int


def remarks_between(text: str, start: int, end: int) -> Iterator[Remark]:
    """The comments in the gap between two tokens. Only the first can stand beside the token before."""
    for number, found in enumerate(_COMMENT.finditer(text, start, end)):
        beside = start > 0 and number == 0 and not _LINE_BREAK.search(text, start, found.start())
        yield Remark(found[1].rstrip(), beside, end)


def attach(
    statements: tuple[Written, ...], remarks: list[Remark], end: int
) -> tuple[list[Written], tuple[Comment, ...]]:
    """Gives each comment to the printed line that it ends or comes before. Those left over end the file."""
    starts = [start for item in statements for start in item.line_starts]
    lines = [(owner, line) for owner, item in enumerate(statements) for line in range(len(item.line_starts))]
    comments: dict[int, list[Comment]] = {}
    ending = []
    for text, beside, next_token in remarks:
        if not beside and next_token == end:
            ending.append(Comment(text))
            continue
        at = bisect.bisect_left(starts, next_token)
        # A comment on a line of its own looks ahead, but not past the statement that it is inside of.
        looks_ahead = not beside and at < len(lines) and (starts[at] == next_token or lines[at][1] > 0)
        owner, line = lines[at if looks_ahead else at - 1]
        own = comments.setdefault(owner, [])
        if own and own[-1].line == line:  # only one comment fits beside a line
            own[-1] = Comment(own[-1].text, line)
        own.append(Comment(text, line, beside))
    result = list(statements)
    for owner, own in comments.items():
        commented = dataclasses.replace(result[owner].statement, comments=tuple(own))
        result[owner] = result[owner]._replace(statement=commented)
    return result, tuple(ending)
