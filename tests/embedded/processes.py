"""The processes of a running command."""

from contextlib import suppress

import psutil


def family(pid):
    return psutil.Process(pid).children(recursive=True)


def alive(processes):
    """A process that has ended counts as gone, also while nobody has reaped it."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def service(pid, ending):
    """The service among a command's descendants whose program or module ends like this."""
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            is_guard = process.name() in ("sh", "dash", "bash")
            if not is_guard and any(part.endswith(ending) for part in process.cmdline()[:4]):
                return process
    return None
