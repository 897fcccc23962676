"""The commands that run services, and every other command's way to reach them.

Imports are late, so that the servers start meanwhile and a worker can limit its libraries' threads.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

import click

from ..embedded import flower as monitor
from ..embedded.foreground import check_port, check_worker, everything, until_stopped
from ..embedded.services import in_background, services
from ..settings import Settings

if TYPE_CHECKING:
    from ..client import Client


@contextmanager
def connected(workers: bool = True) -> Iterator[Client]:
    """A client of the running services, or of ones that run until the block ends."""
    with services(workers=workers) as settings:
        from ..client import Client

        with Client(settings) as client, _showing_download(settings):
            yield client


@click.command()
def up() -> None:
    """Run the servers, a worker, Flower, the folder watcher and the web server until stopped."""
    with until_stopped(), everything(Settings.load()) as settings, _showing_download(settings):
        click.echo(f"Flower:  {settings.flower_url}")
        _serve(settings)


@click.command()
def serve() -> None:
    """Run the gallery and the HTTP API, with no worker, until stopped."""
    with until_stopped(), services(workers=False) as settings:
        check_port(settings)
        _serve(settings)


@click.command()
@click.option("--check", is_flag=True, help="Only check that a worker is alive on this machine.")
def worker(check: bool) -> None:
    """Run one worker on the configured database and broker, until stopped."""
    if check:
        check_worker(Settings.load())
        return
    from ..workers.__main__ import main

    with until_stopped(), services(workers=False):
        main()


@click.command()
def flower() -> None:
    """Run Flower, read-only, with the port and password of KINTAG_FLOWER_URL or new ones."""
    given = Settings.load()
    with until_stopped(), services(monitor.with_address(given), workers=False) as settings:
        if not given.flower_url:
            click.echo(f"Flower:  {settings.flower_url}")
        monitor.run(settings)


@click.command()
def migrate() -> None:
    """Bring the database's tables up to date."""
    with services(workers=False):
        click.echo("The database is up to date.", err=True)


def _serve(settings: Settings) -> None:
    from ..web import server

    click.echo(f"Gallery: {server.sign_in_link(settings)}")
    server.serve(settings)


def _showing_download(settings: Settings) -> AbstractContextManager[None]:
    """A worker's output goes to its log, so its download of the model is shown from here."""
    from ..vision.download import fetching
    from .output import progress

    def show(stop: threading.Event) -> None:
        while not stop.wait(1):
            if fetching(settings):
                with progress("Downloading the model, in MB") as update:
                    while not stop.wait(0.5) and (sizes := fetching(settings)):
                        update(*(size // 10**6 for size in sizes))

    return in_background(show)
