"""Where a command's results, notes and exit status go."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from rulegen.files import write_text

FINDINGS = 1  # the exit status when a check finds something
BAD_INPUT = 2

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Result(Protocol):
    def to_dict(self) -> Any: ...


def for_terminal(text: str) -> str:
    """Spells out control characters, so that a name or a cell cannot steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def note(text: str) -> None:
    print(for_terminal(text), file=sys.stderr, flush=True)


def put_notes(lines: Iterable[str]) -> None:
    for line in lines:
        note(f"note: {line}")


def put(text: str, output: Path | None = None) -> None:
    """A command's result, to standard output or atomically to a file."""
    text = text if text.endswith("\n") else text + "\n"
    if output is None:
        sys.stdout.write(for_terminal(text) if sys.stdout.isatty() else text)
    else:
        write_text(output, text)


def show(result: Result, as_json: bool, output: Path | None = None) -> None:
    put(json.dumps(result.to_dict(), indent=2, ensure_ascii=False, default=str) if as_json else str(result), output)
