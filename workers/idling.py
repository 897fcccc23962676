"""A pool process gives its memory back when it has been idle for a while."""

import ctypes
import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

IDLE_SECONDS = 120.0

_releases: set[Callable[[], object]] = set()
_busy = threading.Lock()
_idle_timer: threading.Timer | None = None


def release_when_idle(release: Callable[[], object]) -> None:
    """Have `release` called once this process has had no work for a while."""
    _releases.add(release)


@contextmanager
def working() -> Iterator[None]:
    """Nothing is released during this block, and the idle time starts after it."""
    global _idle_timer
    if _idle_timer is not None:
        _idle_timer.cancel()
    with _busy:
        try:
            yield
        finally:
            if _releases:
                _idle_timer = threading.Timer(IDLE_SECONDS, _release)
                _idle_timer.daemon = True
                _idle_timer.start()


def _release() -> None:
    with _busy:
        while _releases:
            _releases.pop()()
        gc.collect()
        # glibc keeps freed memory for itself until it is told otherwise.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
