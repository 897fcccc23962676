"""Numba compiles the model's loops on first use, and keeps the machine code on disk."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """The function may be reordered for vector instructions, and must meet no NaN or infinity."""
    jit: Any = numba.njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
    return jit(function)
