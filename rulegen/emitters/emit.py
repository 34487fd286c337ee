"""Chooses the emitter for a target."""

from rulegen.emitters.options import TARGETS, EmitOptions, target_named
from rulegen.emitters.python.writer import python_text
from rulegen.emitters.sql.writer import sql_text
from rulegen.errors import RulegenError
from rulegen.files import FilePath
from rulegen.language.program import Program
from rulegen.sql.dialects import DIALECTS


def emit(program: Program, to: str | None, options: EmitOptions, template: FilePath | None = None) -> str:
    target = None if to is None else target_named(to)
    if template is not None:
        from rulegen.emitters.custom import custom_text  # Jinja's sandbox would slow every start

        return custom_text(program, template, target, options)
    if target is None:
        raise RulegenError("name a target with `--to`, or give `--template`", help=f"choose from {', '.join(TARGETS)}")
    return python_text(program, options) if target == "python" else sql_text(program, DIALECTS[target], options)
