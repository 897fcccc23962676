"""`kintag tag`."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

import click

from ..annotation.settings import METHODS
from ..client import Client, Item, Request, Result
from ..client.sources import read_source
from ..client.submitting import (
    MOST_INTERACTIVE,
    attended,
    check_request,
    uses_model,
    workers_are_local,
)
from ..embedded.supervisor import log_path
from ..errors import UsageError
from ..settings import Settings
from ..vision.preparation import prepare
from . import output
from .services import connected

_STALL_SECONDS = 20

Command = TypeVar("Command", bound=Callable[..., object])


def request_options(command: Command) -> Command:
    """The options that shape a request, but for its method."""
    options = [
        click.option(
            "--corpus", multiple=True, metavar="NAME", help="Tag from this corpus. Repeatable."
        ),
        click.option(
            "--words",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="A file of words, one a line, that replaces the vocabulary.",
        ),
        click.option("--top", type=int, metavar="M", help="The M best words, with no threshold."),
        click.option(
            "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a setting."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@output.json_option
@click.option(
    "--method", default="kin", metavar="NAME", help=f"The method (kin): {', '.join(METHODS)}."
)
@request_options
@click.option("--no-wait", is_flag=True, help="Queue the jobs, print their ids and return.")
@click.option("--server", metavar="URL", help="Encode here, and have this service do the rest.")
@click.option("--token", help="The service's token, if not KINTAG_TOKEN.")
def tag(
    sources: Sequence[Path],
    as_json: bool,
    corpus: Sequence[str],
    method: str,
    words: Path | None,
    top: int | None,
    changes: Sequence[str],
    no_wait: bool,
    server: str | None,
    token: str | None,
) -> None:
    """Tag photos, and print the results in the order of the inputs.

    A SOURCE is a photo, a folder, a .npy matrix of features, a saved .html page, or a manifest in
    JSON Lines or CSV.
    """
    request = Request(method, corpus, read_words(words), top, read_changes(changes))
    check_request(request)
    items = chain(*[read_source(source, request) for source in sources])
    if server is not None:
        if no_wait:
            raise click.UsageError("--no-wait doesn't go with --server.")
        from .remote import tag_remotely

        settings = Settings.load()
        results = tag_remotely(server, token or settings.token, items, request, settings)
        statuses = _show(results, None, as_json)
    elif no_wait:
        statuses = _submit_only(items, request, as_json)
    else:
        statuses = _submit_and_show(items, request, as_json)
    if not statuses:
        output.note("There is nothing to tag: the sources hold no photos or rows.")
    if statuses["failed"]:
        output.note(f"{statuses['failed']:,} of {statuses.total():,} failed.")
        sys.exit(1)


def _submit_only(items: Iterable[Item], request: Request, as_json: bool) -> Counter[str]:
    with connected(workers=False) as client:
        ids = client.submit_many(items, request)
        if as_json:
            for result in client.snapshot(ids):
                output.json_line(result.record())
        elif ids:
            output.line(f"Queued {len(ids):,}, from job {ids[0]} to job {ids[-1]}.")
        if ids and not client.status().workers:
            output.note(output.NO_WORKER)
    return Counter(queued=len(ids)) if ids else Counter()


def _submit_and_show(items: Iterable[Item], request: Request, as_json: bool) -> Counter[str]:
    with (
        connected() as client,
        attended(client, with_model(client, items, request), request) as ids,
    ):
        if len(ids) > MOST_INTERACTIVE and client.bulk_limits().paused:
            output.note("Bulk work is paused, so these jobs wait. Run kintag resume.")
        return _show(_watched(client, ids), len(ids), as_json)


def _watched(client: Client, ids: Sequence[int]) -> Iterator[Result]:
    """The results in order, with a word on where to look if the work stands still."""
    position, warned = 0, False
    while position < len(ids):
        before = client.last_event()
        with suppress(TimeoutError):
            for result in client.results(ids[position:], ordered=True, timeout=_STALL_SECONDS):
                position += 1
                yield result
            return
        idle = client.last_event() == before and not client.status().running
        if idle and not warned and not client.bulk_limits().paused:
            log = log_path(client.settings.home, "worker")
            output.note(f"No job has run for {_STALL_SECONDS} s. Is the broker up? See {log}.")
            warned = True


def with_model(client: Client, items: Iterable[Item], request: Request) -> Iterator[Item]:
    """Fetch the model before the first job that needs it, here where its progress can be seen."""
    looked = False
    for item in items:
        if not looked and (item.path is not None or request.words):
            looked = True
            if uses_model(client, request) and workers_are_local(client):
                prepare(client.settings)
        yield item


def _show(results: Iterable[Result], total: int | None, as_json: bool) -> Counter[str]:
    statuses: Counter[str] = Counter()
    with output.progress("Tagging", total) as update:
        for count, result in enumerate(results, 1):
            if result.status == "cancelled":
                result = replace(result, status="failed", error="the job was cancelled.")
            statuses[result.status] += 1
            if as_json:
                output.json_line(result.record())
            else:
                output.line(f"{result.source}: {output.summary(result)}")
            update(count)
    return statuses


def read_words(file: Path | None) -> list[str] | None:
    if file is None:
        return None
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise UsageError(f"{file}: it isn't UTF-8 text. Save it as UTF-8.") from error
    if any("\0" in line for line in lines):
        raise UsageError(f"{file}: it holds NUL bytes, as UTF-16 does. Save it as UTF-8.")
    return list(dict.fromkeys(line.strip() for line in lines if line.strip()))


def read_changes(changes: Sequence[str]) -> dict[str, str]:
    for change in changes:
        if "=" not in change:
            raise UsageError(f"--set {change}: there is no value. Write it as KEY=VALUE.")
    return {key.strip(): value for key, value in (change.split("=", 1) for change in changes)}
