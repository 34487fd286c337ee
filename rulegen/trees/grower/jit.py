"""Kernels that allocate nothing, compiled without reference counting.

Counting references to each array of a tuple at each call would cost small nodes more than their rows do.
"""

from typing import cast

import numba

from rulegen.compiled import _SETTINGS, F


def kernel(function: F) -> F:
    return cast(F, numba.njit(cache=True, _nrt=False, **_SETTINGS)(function))


def step(function: F) -> F:
    return cast(F, numba.njit(no_cpython_wrapper=True, _nrt=False, **_SETTINGS)(function))
