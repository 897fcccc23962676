"""`kintag index`, `folders`, `sidecars`, `pause` and `resume`."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

import click

from ..client import Client
from ..desktop import progress
from ..desktop.folders import exclude_patterns, find_folder, forget_folder, include_patterns
from ..desktop.indexing import Report, index_folders, open_folders
from ..desktop.sidecars import remove_tags
from ..models.folders import Naming
from . import output
from .services import connected

_PATH = click.Path(path_type=Path)
_folders_argument = click.argument(
    "paths", metavar="FOLDER...", nargs=-1, required=True, type=_PATH
)
_patterns_argument = click.argument("patterns", metavar="PATTERN...", nargs=-1, required=True)


@click.command()
@_folders_argument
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
        if client.bulk_limits().paused:
            output.note("Bulk work is paused, so new photos wait. Run kintag resume.")
        with _watching(client, [each.id for each in opened]) if watch else ExitStack():
            with output.stages() as show:
                report = index_folders(client, opened, retry=retry, patient=watch, progress=show)
            _show(report, len(progress.problems(client, 1)) > 0)
            if report.errors and not watch:
                sys.exit(1)


@click.group(invoke_without_command=True)
@click.pass_context
def folders(context: click.Context) -> None:
    """List, narrow or forget the indexed folders."""
    if context.invoked_subcommand is None:
        context.invoke(list_folders)


@folders.command("list")
@output.json_option
def list_folders(as_json: bool) -> None:
    """The folders, and how far they are indexed."""
    with connected(workers=False) as client:
        status = progress.indexing_status(client)
    if as_json:
        for each in status.folders:
            output.json_line(asdict(each) | {"scanned": each.scanned and each.scanned.isoformat()})
        return
    rows = [
        (
            each.path + (" (offline)" if each.offline else ""),
            *(f"{n:,}" for n in (each.files, each.pending, each.failed + each.failed_writes)),
            each.naming if each.write_xmp else "off",
            " ".join(each.exclude),
        )
        for each in status.folders
    ]
    output.table(("folder", "files", "waiting", "problems", "sidecars", "excluded"), rows)
    if status.paused:
        output.note("Bulk work is paused. Run kintag resume.")
    elif status.seconds_left:
        output.note(f"About {status.seconds_left / 60:,.0f} min left.")


@folders.command()
@output.json_option
def problems(as_json: bool) -> None:
    """The files that couldn't be read, and the sidecars that couldn't be written."""
    with connected(workers=False) as client:
        for problem in progress.problems(client):
            if as_json:
                output.json_line(asdict(problem))
            else:
                output.line(f"{problem.source}: {problem.error}")


@folders.command()
@click.argument("path", metavar="FOLDER", type=_PATH)
@_patterns_argument
def exclude(path: Path, patterns: Sequence[str]) -> None:
    """Skip the names, or paths from FOLDER, that match a pattern."""
    with connected(workers=False) as client:
        exclude_patterns(client, find_folder(client, path), patterns)


@folders.command()
@click.argument("path", metavar="FOLDER", type=_PATH)
@_patterns_argument
def include(path: Path, patterns: Sequence[str]) -> None:
    """Take patterns off a folder's list of what to skip."""
    with connected(workers=False) as client:
        include_patterns(client, find_folder(client, path), patterns)
    output.note("What they matched is added at the next kintag index, or by a running watch.")


@folders.command()
@_folders_argument
def forget(paths: Sequence[Path]) -> None:
    """Take folders out of the library, with their photos' tags and corrections.

    No file is touched.
    """
    with connected(workers=False) as client:
        for folder in [find_folder(client, path) for path in paths]:
            forget_folder(client, folder)


@click.group()
def sidecars() -> None:
    """Take kintag's tags out of XMP sidecars. They are written by kintag index --write-xmp."""


@sidecars.command()
@_folders_argument
def remove(paths: Sequence[Path]) -> None:
    """Take kintag's tags out of all sidecars in folders, and write no more there."""
    checked = changed = failed = 0
    with connected(workers=False) as client, output.progress("Checking sidecars") as update:
        for folder in [find_folder(client, path) for path in paths]:
            for writes in remove_tags(client, folder):
                checked += writes.checked
                changed += writes.changed
                failed += len(writes.errors)
                update(checked)
                for error in writes.errors:
                    output.note(error)
    output.line(f"Sidecars: {changed:,} cleared, {failed:,} failed.")
    if failed:
        sys.exit(1)


@click.command()
def pause() -> None:
    """Start no more bulk work, such as indexing, until kintag resume."""
    with connected(workers=False) as client:
        client.pause()
    output.line("Bulk work is paused.")


@click.command()
@click.option("--cores", type=click.IntRange(0, 9999), help="Use this many at most. 0 means all.")
def resume(cores: int | None) -> None:
    """Let bulk work run, perhaps on fewer cores. The limit stays until it is changed."""
    with connected(workers=False) as client:
        if cores is not None:
            client.limit_bulk(cores or None)
        client.resume()
        limit = client.bulk_limits().cores
    output.line(f"Bulk work runs. Cores: {limit or 'all'}.")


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
