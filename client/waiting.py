"""Waiting for jobs. Each commit wakes the waiters, so nothing polls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import errors
from ..models.events import ended_since, last_event
from ..models.job_tables import USER_TASKS, Queue
from ..models.jobs import cancel_jobs, read_jobs, unfinished_among
from ..models.submissions import NewJob, enqueue
from .records import Result

if TYPE_CHECKING:
    from .api import Client

_PAGE = 1024


def pages(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _PAGE] for start in range(0, len(ids), _PAGE))


def in_order(client: Client, ids: Sequence[int], timeout: float | None) -> Iterator[Result]:
    """A result for each id in turn, holding one page of them at most."""
    position = 0
    for _ in client.wakeups(timeout):
        while position < len(ids):
            page = ids[position : position + _PAGE]
            unfinished = client.transact(partial(unfinished_among, ids=page))
            ready = next((at for at, job in enumerate(page) if job in unfinished), len(page))
            for result in client.snapshot(page[:ready]):
                # Somebody may have retried the job in between.
                if not result.finished:
                    break
                position += 1
                yield result
            if ready < len(page):
                break
        else:
            return
    raise _late(len(ids) - position, timeout)


def as_finished(client: Client, ids: Sequence[int], timeout: float | None) -> Iterator[Result]:
    """A result for each job, as it ends. The events say which of a million jobs to look at."""
    pending = set(ids)
    if ids and _is_housekeeping(client, ids[0]):
        yield from in_order(client, list(dict.fromkeys(ids)), timeout)
        return

    def finished(candidates: Sequence[int]) -> Iterator[Result]:
        for result in client.snapshot([job for job in candidates if job in pending]):
            if result.finished and result.job in pending:
                pending.remove(result.job)
                yield result

    cursor = client.transact(last_event)
    for page in pages(ids):
        unfinished = client.transact(partial(unfinished_among, ids=page))
        yield from finished([job for job in page if job not in unfinished])
    for _ in client.wakeups(timeout):
        while pending:
            cursor, ended = client.transact(partial(ended_since, after=cursor, limit=_PAGE))
            yield from finished(ended)
            if len(ended) < _PAGE:
                break
        if not pending:
            return
    raise _late(len(pending), timeout)


def call(
    client: Client, task: str, arguments: Mapping[str, Any], queue: Queue, timeout: float | None
) -> Any:
    """Queue one housekeeping job, and wait for its value."""
    new = [NewJob(arguments=arguments)]
    ids = client.transact(partial(enqueue, task=task, new_jobs=new, queue=queue))
    for _ in client.wakeups(timeout):
        stored = client.transact(partial(read_jobs, ids=ids))[ids[0]].result
        if stored is None:
            continue
        if "value" in stored:
            return stored["value"]
        kind = getattr(errors, stored.get("kind", ""), errors.KintagError)
        raise kind(stored.get("error", "The job was cancelled."))
    client.transact(partial(cancel_jobs, ids=ids))
    raise _late(1, timeout)


def _is_housekeeping(client: Client, job: int) -> bool:
    """Such jobs have no events."""
    rows = client.transact(partial(read_jobs, ids=[job]))
    return any(row.task not in USER_TASKS for row in rows.values())


def _late(count: int, timeout: float | None) -> TimeoutError:
    return TimeoutError(
        f"{count:,} of the jobs had not finished after {timeout:g} s."
        " See kintag status: is a worker running?"
    )
