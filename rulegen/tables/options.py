"""What a table may be, and the options that settle how it is read."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from rulegen.errors import RulegenError, did_you_mean
from rulegen.options import Group, option

# A path, "-" for standard input, an open file, a pandas, Polars or Arrow frame, a numpy array, a mapping from column
# name to values, or a list of rows. Naming those types here would import them all.
Source: TypeAlias = Any

TASKS = ("classification", "regression")
TYPES = ("number", "category", "exact", "date", "boolean")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions(Group):
    """Reading the table.

    In the library, `missing` and `types` may also be mappings from column name.
    """

    separator: str | None = option(None, "The character between cells, or `tab`.", metavar="CHAR")
    encoding: str | None = option(None, "The text encoding, such as cp1251.", metavar="NAME")
    header_row: int | None = option(None, "The line that holds the column names; 0 if there is none.", low=0)
    sheet: str | None = option(None, "The sheet of a workbook.", metavar="NAME")
    decimal: Literal["point", "comma"] | None = option(None, "The decimal mark, which settles 1.234 and 1,234.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(None, "The order in dates such as 01/02/2024.")
    missing: tuple[str, ...] = option((), "A value that means missing. Repeatable.", metavar="[COLUMN=]VALUE")
    types: tuple[str, ...] = option(
        (), f"Learn from a column as this type: {', '.join(TYPES)}. Repeatable.", metavar="COLUMN=TYPE"
    )

    def __post_init__(self) -> None:
        settle = object.__setattr__
        settle(self, "missing", _entries(self.missing))
        settle(self, "types", _entries(self.types))
        settle(self, "decimal", {".": "point", ",": "comma"}.get(str(self.decimal), self.decimal))
        settle(self, "separator", _SEPARATOR_NAMES.get(str(self.separator).lower(), self.separator))
        super().__post_init__()
        if self.separator is not None and not _can_separate(self.separator):
            raise RulegenError(f"`separator` must be one ASCII character or `tab`, not {self.separator!r}")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise RulegenError(f"unknown encoding `{self.encoding}`", help="try utf-8 or cp1252") from None
        for entry in self.types:
            name, _, kind = entry.rpartition("=")
            if not name or kind not in TYPES:
                raise RulegenError(f"`types` takes COLUMN=TYPE, not `{entry}`", help=did_you_mean(kind, TYPES))


def type_option(column: str, kind: str) -> str:
    """For messages, ready to be pasted into a shell."""
    return f"`--types {shlex.quote(f'{column}={kind}')}`"


def _can_separate(text: object) -> bool:
    return isinstance(text, str) and len(text) == 1 and text.isascii() and text not in '"\r\n\0'


def _entries(given: Any) -> tuple[str, ...]:
    """One value, several, or a mapping, in the form that the command line uses."""
    if isinstance(given, Mapping):
        return tuple(f"{name}={value}" for name, values in given.items() for value in _entries(values))
    if hasattr(given, "__iter__") and not isinstance(given, str):
        return tuple(map(str, given))
    return () if given is None else (str(given),)
