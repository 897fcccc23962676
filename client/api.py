"""The client: jobs in, results and events out. It needs only Postgres."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from sqlalchemy import Connection, Engine

from .. import migrations
from ..errors import UsageError
from ..models import counters, events, jobs, leases, window
from ..models.database import connect, transact
from ..models.job_tables import QUEUES, USER_TASKS, Queue, State
from ..models.notifications import FINISHED, Listener
from ..settings import Settings
from . import reading, waiting
from .records import Event, JobDetails, Metrics, Request, Result, Status
from .submitting import Input, submit

if TYPE_CHECKING:
    from ..annotation.arrays import Floats
    from ..corpus.store import Store
    from .corpora import Corpora
    from .library import Library
    from .subscriber import Subscriber

Answer = TypeVar("Answer")


class Client:
    """Safe to share between threads. A timeout is in seconds, and raises `TimeoutError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()
        self._engine = connect(self.settings)
        self._listener = Listener(self._engine, FINISHED)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. Jobs go on."""
        self._listener.close()
        self._engine.dispose()

    @cached_property
    def engine(self) -> Engine:
        """The database, once its tables have proved to be this version's."""
        migrations.check(self._engine)
        return self._engine

    @cached_property
    def store(self) -> Store:
        from ..corpus.store import Store

        return Store(self.settings)

    @cached_property
    def corpora(self) -> Corpora:
        from .corpora import Corpora

        return Corpora(self)

    @cached_property
    def library(self) -> Library:
        from .library import Library

        return Library(self)

    def transact(self, work: Callable[[Connection], Answer]) -> Answer:
        """Run `work` in a transaction, riding out a restart of Postgres."""
        return transact(self.engine, work)

    def submit(
        self,
        photo: Input,
        request: Request | None = None,
        *,
        queue: Queue = "interactive",
        upload: bool | None = None,
    ) -> int:
        """Queue a path, a file's bytes, a vector or an `Item`, and return its job's id."""
        return self.submit_many([photo], request, queue=queue, upload=upload)[0]

    def submit_many(
        self,
        photos: Iterable[Input] | Floats,
        request: Request | None = None,
        *,
        queue: Queue | None = None,
        upload: bool | None = None,
    ) -> list[int]:
        """Queue any number of inputs, or a matrix's rows, and return their jobs' ids in order.

        By default a few are `interactive` and many are `bulk`, and files are uploaded unless all
        workers run on this machine.
        """
        return submit(self, photos, request or Request(), queue, upload)

    def result(self, job: int) -> Result:
        """A job as it is now, finished or not."""
        return next(self.snapshot([job]))

    def snapshot(self, job_ids: Iterable[int]) -> Iterator[Result]:
        """The same, for many jobs in turn."""
        for page in waiting.pages(list(job_ids)):
            yield from self.transact(partial(reading.results, job_ids=page))

    def wait(self, job: int, timeout: float | None = None) -> Result:
        """A job's result, once it is done, failed or cancelled."""
        return next(self.results([job], ordered=True, timeout=timeout))

    def results(
        self, job_ids: Iterable[int], *, ordered: bool = False, timeout: float | None = None
    ) -> Iterator[Result]:
        """Results as their jobs finish or, if `ordered`, one for each id in turn."""
        follow = waiting.in_order if ordered else waiting.as_finished
        return follow(self, list(job_ids), timeout)

    def job(self, job: int) -> JobDetails:
        found = self.jobs(before=job + 1, limit=1)
        if not found or found[0].result.job != job:
            raise reading.no_such_job(job)
        return found[0]

    def jobs(
        self, state: State | None = None, *, before: int | None = None, limit: int = 50
    ) -> list[JobDetails]:
        """Jobs, newest first. For the next page, pass the last one's id as `before`."""
        return self.transact(lambda connection: reading.details(connection, state, before, limit))

    def job_ids(self, state: State) -> list[int]:
        """All jobs in a state, oldest first."""
        return self.transact(lambda connection: jobs.user_jobs_in(connection, state))

    def cancel(self, job_ids: Iterable[int]) -> list[int]:
        """Cancel the jobs that haven't finished, and return those."""
        return self._change(jobs.cancel_jobs, list(job_ids))

    def retry(self, job_ids: Iterable[int]) -> list[int]:
        """Queue the failed and the cancelled jobs again, under the same ids, and return those."""
        return self._change(jobs.retry_jobs, list(job_ids))

    def _change(
        self, change: Callable[[Connection, Sequence[int]], Sequence[int]], ids: Sequence[int]
    ) -> list[int]:
        changed: list[int] = []
        for page in waiting.pages(ids):
            changed += self.transact(lambda connection, page=page: change(connection, page))
        return sorted(changed)

    def status(self) -> Status:
        with self.engine.connect() as connection:
            states = counters.count_states(connection, USER_TASKS)
            workers = len(leases.worker_hosts(connection))
        return Status(
            states["queued"], states["running"], states["done"], states["failed"], workers
        )

    def metrics(self) -> Metrics:
        with self.engine.connect() as connection:
            sums = counters.read_counters(connection, USER_TASKS)
            oldest = window.oldest_waiting(connection)
        totals = {name: by_queue.total() for name, by_queue in sums.items()}
        return Metrics(
            {queue: int(sums.get("queued", {}).get(queue, 0)) for queue in QUEUES},
            oldest,
            {name: int(totals.get(f"total {name}", 0)) for name in ("done", "failed", "rejected")},
            {
                name.removeprefix("seconds "): seconds
                for name, seconds in totals.items()
                if name.startswith("seconds ")
            },
        )

    def events(
        self, after: int = 0, *, follow: bool = False, timeout: float | None = None
    ) -> Iterator[Event]:
        """The stored events with ids above `after`, in order.

        With `follow` it goes on with new ones, and ends quietly after `timeout`.
        """
        for _ in self.wakeups(timeout if follow else 0):
            while page := self.transact(
                lambda connection, after=after: reading.events(connection, after)
            ):
                yield from page
                after = page[-1].id

    def last_event(self) -> int:
        """The id to pass as `after` for only what happens from now on."""
        return self.transact(events.last_event)

    def subscribe(self, name: str, *, after: int | None = None) -> Subscriber:
        """Events through the broker, in a named queue that keeps them while you are away.

        A new name starts now, or from `after`. A known one goes on where it stopped.
        """
        from .subscriber import Subscriber

        return Subscriber(self, name, after)

    def wakeups(self, timeout: float | None = None) -> Iterator[None]:
        """Yield now, and whenever any job may have ended, until the timeout."""
        return self._listener.wakeups(timeout)

    def call(
        self,
        task: str,
        arguments: Mapping[str, Any],
        queue: Queue = "interactive",
        timeout: float | None = None,
    ) -> Any:
        """Run one housekeeping job and return its answer, or raise its error."""
        return waiting.call(self, task, arguments, queue, timeout)

    def pause(self) -> None:
        """Start no more bulk work, on any worker, until `resume`."""
        self.transact(lambda connection: window.set_bulk_limits(connection, paused=True))

    def resume(self) -> None:
        self.transact(lambda connection: window.set_bulk_limits(connection, paused=False))

    def limit_bulk(self, cores: int | None) -> None:
        """Hold bulk work to a number of cores, over all workers. None lifts the limit."""
        if cores is not None and cores < 1:
            raise UsageError(f"Bulk work can't run on {cores} cores. Give 1 or more, or pause it.")
        self.transact(lambda connection: window.set_bulk_limits(connection, bulk_cores=cores))

    def bulk_limits(self) -> window.BulkLimits:
        return self.transact(window.bulk_limits)
