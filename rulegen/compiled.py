"""How every numba kernel is compiled: cached on disk, outside the interpreter lock, and without fastmath."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which would cost small calls more than their rows.
# The C-callable wrapper is never used, and the kernels themselves rule out division by zero.
_SETTINGS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compiles a loop that Python calls."""
    return cast(F, numba.njit(cache=True, **_SETTINGS)(function))


def step(function: F) -> F:
    """Compiles a part of a kernel. Only compiled code may call it, which saves building a Python wrapper."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_SETTINGS)(function))
