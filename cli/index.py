"""`kintag index`."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from ..client import Client
from ..desktop import progress
from ..desktop.indexing import Report, index_folders, open_folders
from ..models.folders import Naming
from . import output
from .connection import connected, note_pause
from .folders import folders_argument


@click.command()
@folders_argument
@click.option("--watch", is_flag=True, help="Keep going, and tag photos as they arrive.")
@click.option(
    "--write-xmp/--no-write-xmp", default=None, help="Keep the tags in sidecars, from now on."
)
@click.option(
    "--sidecar-name",
    "naming",
    type=click.Choice(["full", "stem"]),
    help="a.nef.xmp (full, the default) or a.xmp (stem, as Lightroom has it).",
)
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Skip these, from now on.")
@click.option("--retry", is_flag=True, help="Read the files again that couldn't be decoded.")
def index(
    paths: Sequence[Path],
    watch: bool,
    write_xmp: bool | None,
    naming: Naming | None,
    exclude: Sequence[str],
    retry: bool,
) -> None:
    """Tag what is new or changed in folders, newest first, and add it to the library.

    It can be interrupted, and goes on where it stopped.
    """
    with connected() as client:
        opened = open_folders(client, paths, write_xmp=write_xmp, naming=naming, exclude=exclude)
        note_pause(client, "new photos wait")
        with _watching(client, [each.id for each in opened]) if watch else ExitStack():
            with output.stages() as show:
                report = index_folders(client, opened, retry=retry, patient=watch, progress=show)
            _show(report, len(progress.problems(client, 1)) > 0)
            if report.errors and not watch:
                sys.exit(1)


@contextmanager
def _watching(client: Client, folder_ids: Sequence[int]) -> Iterator[None]:
    """Watch from the start, so that new photos pass the backlog, and go on after the block."""
    from ..desktop.watching import watch_folders

    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stop = threading.Event()
    watcher = threading.Thread(target=watch_folders, args=(client, stop, folder_ids))
    watcher.start()
    try:
        yield
        output.note("Watching for changes. Stop with Ctrl-C.")
        for event in client.events(client.last_event(), follow=True):
            if event.task == "index" and event.result.status != "cancelled":
                output.line(f"{event.result.source}: {output.summary(event.result)}")
    except KeyboardInterrupt:
        pass
    finally:
        stop.set()
        watcher.join()


def _show(report: Report, has_problems: bool) -> None:
    for error in report.errors:
        output.note(error)
    for path in report.offline:
        output.note(
            f"{path} is missing or empty, so its disk is taken to be unplugged, and its photos"
            " are kept. If they are gone for good, run kintag folders forget."
        )
    counts = {
        "tagged": report.tagged,
        "failed": report.failed,
        "removed": report.removed,
        "sidecars written": report.sidecars,
        "sidecars not written": report.failed_writes,
    }
    summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    seen = "1 file" if report.files == 1 else f"{report.files:,} files"
    output.line(f"{seen}: {summary or 'nothing has changed'}.")
    if has_problems:
        output.note("Some files in the library have problems. See kintag folders problems.")
