"""Lets a command take a whole option group as one parameter."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from rulegen.options import Group, alternatives, flag, hints


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Each parameter whose type is a Group becomes one option for each field, under the group's first docstring line.

    A field is left out if the command has a parameter of that name, which is then also passed to the group.
    """
    parameters = inspect.signature(command, eval_str=True).parameters
    groups = {name: p.annotation for name, p in parameters.items() if _is_group(p.annotation)}
    own = {name: p.replace(kind=p.KEYWORD_ONLY) for name, p in parameters.items() if name not in groups}
    fields = {f.name: _parameter(group, f) for group in groups.values() for f in dataclasses.fields(group)}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        made = {name: group(**{field: given[field] for field in hints(group)}) for name, group in groups.items()}
        command(**{name: given[name] for name in own}, **made)

    expanded = [*own.values(), *(parameter for name, parameter in fields.items() if name not in own)]
    run.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded}
    return run


def _is_group(annotation: Any) -> bool:
    return inspect.isclass(annotation) and not typing.get_origin(annotation) and issubclass(annotation, Group)


def _parameter(group: type, field: dataclasses.Field[Any]) -> inspect.Parameter:
    """The first member of a field's type decides how it is typed in a shell; a tuple is a repeatable option."""
    kind = alternatives(hints(group)[field.name])[0]
    metavar, default = field.metadata["metavar"], field.default
    if typing.get_origin(kind) is Literal:
        kind, metavar = str, metavar or "|".join(typing.get_args(kind))
    elif typing.get_origin(kind) is tuple:
        item = typing.get_args(kind)[0]
        kind, default = list[item if item in (int, float) else str], None  # type: ignore[misc]
    elif kind not in (bool, int, float):
        kind = str
    names = flag(field.name)
    if kind is bool and default is not False:
        names += "/" + flag(f"no_{field.name}")
    panel = inspect.cleandoc(group.__doc__ or "").partition("\n")[0].rstrip(".")
    details = typer.Option(
        names,
        help=field.metadata["help"],
        metavar=metavar or None,
        rich_help_panel=panel,
        autocompletion=(lambda: metavar.split("|")) if "|" in metavar else None,
    )
    annotation = Annotated[kind | None, details]  # type: ignore[valid-type]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
