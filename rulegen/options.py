"""Option groups: frozen dataclasses that serve as both library keywords and command-line options.

A module that defines a group imports nothing heavy, since `--help` reads it.
"""

import dataclasses
import functools
import numbers
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

from rulegen.errors import RulegenError, did_you_mean

T = TypeVar("T")


def option(default: T, help: str, *, low: float | None = None, high: float | None = None, metavar: str = "") -> T:
    """A field of an option group. `low` and `high` are inclusive."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high, "metavar": metavar})


hints: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def flag(name: str) -> str:
    """A keyword as the command line spells it, which is also how messages name it."""
    return "--" + name.replace("_", "-")


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or the type alone."""
    return typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)


@dataclasses.dataclass(frozen=True)
class Group:
    """Checks choices, numbers and ranges by the fields' own declarations."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not field.default:
                object.__setattr__(self, field.name, _checked(field, hints(type(self))[field.name], value))

    def given(self) -> list[str]:
        """The names of the options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return [f.name for f, value in values if (value is not None if f.default is None else value != f.default)]


G = TypeVar("G", bound=Group)


def pick(group: type[G], keywords: Mapping[str, Any]) -> G:
    """The group, from those of the keywords that belong to it."""
    return group(**{name: value for name, value in keywords.items() if name in hints(group)})


def reject_unknown(keywords: Mapping[str, Any], *groups: type[Group]) -> None:
    known = [name for group in groups for name in hints(group)]
    for name in keywords:
        if name not in known:
            raise RulegenError(f"unknown option `{name}`", help=did_you_mean(name, known))


def only(group: type[G], keywords: Mapping[str, Any]) -> G:
    """The group, from keywords that must all belong to it."""
    reject_unknown(keywords, group)
    return group(**keywords)


def _checked(field: dataclasses.Field[Any], hint: Any, value: Any) -> Any:
    kinds = [kind for kind in alternatives(hint) if kind is not type(None)]
    if value is None:
        return field.default
    if typing.get_origin(kinds[0]) is tuple and len(kinds) == 1:
        return tuple(value) if hasattr(value, "__iter__") and not isinstance(value, str) else (value,)
    if typing.get_origin(kinds[0]) is Literal and len(kinds) == 1:
        choices = typing.get_args(kinds[0])
        if (choice := str(value).lower()) not in choices:
            raise RulegenError(f"`{flag(field.name)}` cannot be `{value}`", help=did_you_mean(choice, choices))
        return choice
    if kinds == [bool] and value not in (True, False):
        raise RulegenError(f"`{field.name}` must be True or False, not {value!r}")
    if kinds in ([int], [float]):
        return _in_range(field, kinds[0], value)
    return value


def _in_range(field: dataclasses.Field[Any], kind: type, value: Any) -> Any:
    if not isinstance(value, numbers.Integral if kind is int else numbers.Real) or value != value:
        raise RulegenError(f"`{flag(field.name)}` must be a {'whole ' if kind is int else ''}number, not {value!r}")
    number, low, high = kind(value), field.metadata["low"], field.metadata["high"]
    if low is not None and number < low:
        raise RulegenError(f"`{flag(field.name)}` must be at least {low:,}, not {number}")
    if high is not None and number > high:
        raise RulegenError(f"`{flag(field.name)}` must be at most {high:,}, not {number}")
    return number
