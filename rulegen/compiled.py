"""How every numba kernel is compiled: cached on disk, outside the interpreter lock, and without fastmath."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# The C-callable wrapper is never used, and division by zero is ruled out by the kernels themselves.
_SETTINGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compiles a loop that Python calls."""
    return cast(F, numba.njit(cache=True, **_SETTINGS)(function))


def step(function: F) -> F:
    """Compiles a part of a kernel. Only compiled code may call it, which saves building a Python wrapper."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_SETTINGS)(function))
