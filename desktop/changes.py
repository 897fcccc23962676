"""Being told by the system what changes in some directories."""

import logging
import threading
from collections.abc import Generator, Sequence
from pathlib import Path

import psutil
import watchfiles

TICK_SECONDS = 0.5

# What another machine changes on these is not announced.
_REMOTE = ("nfs", "cifs", "smb", "afp", "afs", "9p", "ceph", "davfs", "drvfs", "virtiofs", "fuse.")

log = logging.getLogger(__name__)


class Changes:
    """One watch on each directory, and none on the junk below them."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._events: Generator[set[tuple[watchfiles.Change, str]]] | None = None
        self._failure = ""

    @property
    def listening(self) -> bool:
        return self._events is not None

    def listen(self, directories: Sequence[str]) -> None:
        """Start again, on these. What changes before this returns has to be found by a scan."""
        self.close()
        self._events = watchfiles.watch(
            *filter(lambda each: Path(each).is_dir(), directories),
            watch_filter=None,
            debounce=1000,
            step=100,
            stop_event=self._stop,
            rust_timeout=int(1000 * TICK_SECONDS),
            yield_on_timeout=True,
            force_polling=False,
            recursive=False,
            ignore_permission_denied=True,
        )
        self.wait()

    def wait(self) -> set[str]:
        """The paths that have changed, after one tick at most."""
        if self._events is None:
            self._stop.wait(TICK_SECONDS)
            return set()
        try:
            return {path for _, path in next(self._events, ())}
        except (OSError, RuntimeError, ValueError) as error:
            # Such as the limit on watches, or a name that isn't UTF-8.
            cause = str(error).partition(" about [")[0]
            if cause != self._failure:
                log.warning("Can't watch for changes (%s). Scanning for them instead.", cause)
            self._failure = cause
            self.close()
            return set()

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._events = None


def is_remote(folder: str) -> bool:
    """Whether a folder lies on a network share, or has one mounted inside."""
    mounts = {
        each.mountpoint.removesuffix("/") + "/": each.fstype
        for each in psutil.disk_partitions(all=True)
    }
    own = max((point for point in mounts if folder.startswith(point)), key=len, default="")
    kinds = (kind for point, kind in mounts.items() if point == own or point.startswith(folder))
    return any(kind.startswith(_REMOTE) for kind in kinds)
