"""What keeps a pool process in bounds: a limit on decoding time, and freeing memory when idle."""

import ctypes
import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

IDLE_SECONDS = 120.0
BASE_SECONDS = 60.0
SECONDS_A_FILE = 10.0

_releases: set[Callable[[], object]] = set()
_busy = threading.Lock()
_idle_timer: threading.Timer | None = None


@contextmanager
def time_limit(files: int) -> Iterator[None]:
    """End this process if reading some files takes far too long. The sweep finds the culprit.

    The kernel does it, because a decoder that hangs in native code never returns to Python.
    """
    outer, _ = signal.setitimer(signal.ITIMER_REAL, BASE_SECONDS + SECONDS_A_FILE * files)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, outer)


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
