"""Numba compiles the model's loops on first use, and keeps the machine code on disk."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])
_jit: Any = partial(numba.njit, error_model="numpy", nogil=True)


def compiled(function: _Function) -> _Function:
    """Without `fastmath`, which would round differently in fresh code and in code from the disk.

    Merging turns the smallest difference into other vectors. Sums are vectorised with lanes.py.
    """
    return _jit(cache=True)(function)


def inlined(function: _Function) -> _Function:
    """For a small step of a compiled loop, where a call would take longer than the work."""
    return _jit(forceinline=True)(function)
