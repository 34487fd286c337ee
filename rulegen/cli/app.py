"""The `rulegen` program: finds the command, runs it, and turns failures into messages and exit statuses."""

import atexit
import contextlib
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import rulegen
from rulegen.cli.groups import with_groups
from rulegen.cli.output import BAD_INPUT, note
from rulegen.errors import RulegenError

# Each is the function `command` in the module of that name.
COMMANDS = {
    "Learn and use rules": ("learn", "predict", "evaluate", "emit", "verify"),
    "Work on a rule file": ("check", "fmt", "diff", "explain", "consult", "simplify", "report"),
    "Study the classic methods": ("tree", "compare"),
}
# Importing and parsing make many objects and no garbage, so the usual collection every 700 only costs time.
_OBJECTS_PER_COLLECTION = 100_000
_INTERRUPTED, _CLOSED_PIPE = 130, 141  # as if by SIGINT and SIGPIPE


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # nor is a last collection on the way out of any use
    words = list(sys.argv[1:] if arguments is None else arguments)
    _prepare_streams()
    try:
        _run(words)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        _abandon_output()
        sys.exit(_CLOSED_PIPE)
    except RulegenError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory\nhelp: use fewer rows or columns")
    except OSError as error:
        _abandon_output()
        _fail(f"{error.filename or 'input or output failed'}: {(error.strerror or str(error)).lower()}")


def build(chosen: str | None = None) -> typer.Typer:
    """The program. Where the command is known, the others are not even imported."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown")
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_program)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [chosen] if chosen in panels else panels:
        command = importlib.import_module(f"rulegen.cli.{name}").command
        app.command(name, rich_help_panel=panels[name])(with_groups(command))
    return app


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115 (open until the end)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _run(words: list[str]) -> None:
    try:
        build(words[0] if words else None)(words, prog_name="rulegen")
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer makes it status 1, which here means findings
            raise stop.__context__ from None
        raise
    finally:
        sys.stdout.flush()


def _version(asked: bool) -> None:
    if asked:
        print(f"rulegen {rulegen.__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")


def _program(version: Annotated[bool, _VERSION] = False) -> None:
    """Learn a short list of if-then rules from a table, edit it as text, and embed it as Python or SQL.

    Start with `rulegen learn DATA --target COLUMN -o FILE.rules`.
    """


def _fail(message: str) -> None:
    note(f"error: {message}")
    sys.exit(BAD_INPUT)


def _abandon_output() -> None:
    """Python flushes standard output once more as it exits, and would report the same failure as a traceback."""
    with contextlib.suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
