"""Keeps the commands that write rules from overwriting a person's work."""

from pathlib import Path

from rulegen.errors import RulegenError
from rulegen.language.fingerprints import is_unedited
from rulegen.language.parser import text_of_file


def check_replaceable(path: Path, *tips: str) -> None:
    """Only an absent or empty file, or one that is exactly as `learn` wrote it, can be lost without harm."""
    if not (path.is_file() and path.stat().st_size):
        return
    try:
        if is_unedited(text_of_file(path)):
            return
    except RulegenError:
        pass  # then it is certainly not ours
    advice = "; ".join(["write to another file, or add `--force`", *tips])
    raise RulegenError(f"{path} has been edited or written by hand, and would be overwritten", help=advice)
