"""Finds the separator of delimited text."""

import itertools

from rulegen.tables.notation import numbers
from rulegen.tables.readers.header import HEAD_ROWS, find_header, is_figure
from rulegen.tables.readers.records import Record, records

NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_TRIED = "\t;|,"  # on a tie, the rarer in text wins
_FEWEST_SPACED = 3  # columns and rows


def first_records(head: str, separator: str, header_row: int | None) -> list[Record]:
    return list(itertools.islice(records(head, separator, skip_spaces=separator == " "), HEAD_ROWS + (header_row or 0)))


def find_separator(head: str, header_row: int | None) -> str:
    """The one that splits the most lines from the header on, and then the one that splits them most evenly."""
    head = "\n".join(head.split("\n", HEAD_ROWS + (header_row or 0))[:-1]) + "\n"

    def merit(separator: str) -> tuple[int, int]:
        first = [r for r in first_records(head, separator, header_row) if r.line >= (header_row or 0)]
        at = find_header([record.cells for record in first]) if header_row is None else 0
        split = [record for record in first[at:] if len(record.cells) > 1]
        if not split or split[0] is not first[at]:
            return 0, 0
        if at and (len(split) == 1 or all(map(numbers.PLAIN.fullmatch, split[0].cells))):
            return 0, 0  # not a title and a header, but one column: of decimal commas, say
        return sum(r.n_lines for r in split), sum(len(r.cells) == len(split[0].cells) for r in split)

    merits = {separator: merit(separator) for separator in _TRIED if separator in head}
    best = max(merits, key=merits.__getitem__, default=",")
    if merits.get(best, (0, 0)) > (0, 0):
        return best
    if _is_split_by_spaces(head):
        return " "
    # One column. If its cells have commas of their own, any other character serves.
    is_split = any(len(record.cells) > 1 for record in first_records(head, ",", header_row))
    return ";" if is_split and "," not in head.partition("\n")[0] else ","


def _is_split_by_spaces(head: str) -> bool:
    """One column of text has spaces too, but not equally many in each line, and no column of numbers between them."""
    rows = [cells for record in first_records(head, " ", None) if (cells := list(filter(None, record.cells)))]
    if len(rows) <= _FEWEST_SPACED or len(rows[0]) < _FEWEST_SPACED or len(set(map(len, rows))) > 1:
        return False
    if all(is_figure(" ".join(row)) for row in rows[1:]):  # as in 31 Jan 2024 and 1 234 567
        return False
    return any(all(map(numbers.PLAIN.fullmatch, column)) for column in zip(*rows[1:], strict=True))
