"""How every numba kernel is compiled: cached on disk, outside the interpreter lock, and without fastmath."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which would cost small calls more than their rows.
# The C-callable wrapper is never used, and the kernels themselves rule out division by zero.
_SETTINGS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
COMPILE_EVENT = "numba:compile"


def kernel(function: F) -> F:
    """Compiles a loop that Python calls."""
    try:
        return cast(F, numba.njit(cache=True, **_SETTINGS)(function))
    except RuntimeError:  # neither the package nor the user's cache folder can be written to
        return cast(F, numba.njit(**_SETTINGS)(function))


def step(function: F) -> F:
    """Compiles a part of a kernel. Only compiled code may call it, which saves building a Python wrapper."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_SETTINGS)(function))


class OnCompile(event.Listener):  # type: ignore[misc]
    """Acts once, when one of our kernels turns out not to be in the cache. The action hears if there is a cache."""

    def __init__(self, action: Callable[[bool], object]) -> None:
        self._action, self._done = action, False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if not self._done and dispatcher.py_func.__module__.startswith("rulegen."):
            self._done = True
            self._action(dispatcher.stats.cache_path is not None)

    def on_end(self, ended: Any) -> None:
        pass


def _explain_the_wait(has_cache: bool) -> None:
    outlook = "later runs start at once" if has_cache else "set NUMBA_CACHE_DIR to a writable folder to do so only once"
    logging.getLogger("rulegen").warning("compiling the learner for this machine; %s", outlook)


event.register(COMPILE_EVENT, OnCompile(_explain_the_wait))
