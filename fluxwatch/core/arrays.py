"""Array types, and the one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Labels = NDArray[np.str_]
Times = NDArray[np.datetime64]


# Python's error model guards every division, which keeps a loop from being vectorised.
_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "reassoc"},
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function for one thread.

    Kernels that call each other must share a file: numba's cache does not notice a change to a
    callee in another one.
    """
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a part of a kernel that allocates nothing, to be merged into its callers.

    Without reference counts, slicing an array is free and threads do not contend for it.
    """
    options = _OPTIONS | {"cache": False, "forceinline": True, "_nrt": False}
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function)
    )


def parallel_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function whose ``numba.prange`` loops run on all threads."""
    return cast(Function, numba.njit(parallel=True, **_OPTIONS)(function))
