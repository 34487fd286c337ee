"""Learn a short list of if-then rules from a table, edit it as text, and embed it as Python or SQL."""

import importlib
from typing import TYPE_CHECKING, Any

from rulegen.errors import RulegenError

if TYPE_CHECKING:
    from rulegen.model import Model, learn, load, parse

__all__ = ["Model", "RulegenError", "learn", "load", "parse"]

# Each name is imported when first used, so that commands which touch no data start quickly.
_HOMES = dict.fromkeys(["Model", "learn", "load", "parse"], "rulegen.model")


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("rulegen")
    if name not in _HOMES:
        raise AttributeError(f"module 'rulegen' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
