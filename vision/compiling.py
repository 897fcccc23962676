"""Numba compiles the model's loops on first use, and keeps the machine code on disk."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Without `fastmath`, which would round differently in fresh code and in code from the disk.

    Merging turns the smallest difference into other vectors. Sums are vectorised with lanes.py.
    """
    jit: Any = numba.njit(cache=True, error_model="numpy", nogil=True)
    return jit(function)
