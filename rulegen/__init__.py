"""Learn a short list of if-then rules from a table, edit it as text, and embed it as Python or SQL."""

import importlib
from typing import TYPE_CHECKING, Any

from rulegen.errors import RulegenError

if TYPE_CHECKING:
    from rulegen.model import Model, curve, learn, load, parse
    from rulegen.textbook import entropy, gain, gain_ratio, gini, grow_tree
    from rulegen.workflows.compare.comparison import compare

__all__ = [
    "Model", "RulegenError", "compare", "curve", "entropy", "gain", "gain_ratio", "gini", "grow_tree", "learn", "load",
    "parse",
]  # fmt: skip

# Each name is imported when first used, so that commands which touch no data start quickly.
_HOMES = {
    **dict.fromkeys(["Model", "curve", "learn", "load", "parse"], "rulegen.model"),
    **dict.fromkeys(["entropy", "gain", "gain_ratio", "gini", "grow_tree"], "rulegen.textbook"),
    "compare": "rulegen.workflows.compare.comparison",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("rulegen")
    if name in ("sklearn", "textbook"):
        return importlib.import_module(f"rulegen.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'rulegen' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
