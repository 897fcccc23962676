"""Asking a worker about one photo, which needn't be in the library and isn't added to it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from ..errors import InputError
from ..models.corpora_tables import LIBRARY
from ..models.job_tables import Queue
from ..models.jobs import read_jobs
from ..models.tags import present_files
from . import library_reading as reading
from .files import unchanged_photo
from .library_records import ExplainedTag, Explanation, Neighbour, Photo
from .records import Request
from .submitting import check_corpora, check_request, new_jobs, submit_jobs

if TYPE_CHECKING:
    from .api import Client

PhotoName = int | str | Path
"""A library photo's id, or a file's path."""


def ask_about(
    client: Client, name: PhotoName, task: str, arguments: Mapping[str, Any], queue: Queue
) -> tuple[Photo | None, Any]:
    """The library's photo, if it is one, and a task's answer.

    A library photo's job goes to `queue`. Any other file has to be decoded, as interactive work.
    """
    if photo := client.transact(partial(_unchanged, name=name)):
        return photo, client.call(task, {**arguments, "photo": photo.id}, queue)
    return None, _ask_about_file(client, name, task, arguments)


def _ask_about_file(
    client: Client,
    name: PhotoName,
    task: str,
    arguments: Mapping[str, Any],
    body: dict[str, Any] | None = None,
) -> Any:
    (job,) = new_jobs(client, [Path(str(name))])
    job.arguments, job.chunk_size = {**(job.arguments or {}), **arguments}, 1
    ids = submit_jobs(client, task, [job], "interactive", body)
    if (result := client.wait(ids[0])).status != "done":
        raise InputError(f"{name}: {result.error or 'its job was cancelled. Try again.'}")
    stored = client.transact(partial(read_jobs, ids=ids))[ids[0]].result or {}
    return stored["value"]


def explain(client: Client, name: PhotoName, request: Request) -> Explanation:
    if request == Request():
        photo, answer = ask_about(client, name, "why", {}, "interactive")
    else:
        check_request(request)
        check_corpora(client, request)
        photo, answer = None, _ask_about_file(client, name, "why", {}, request.body())
    witnesses = [each for tag in answer["tags"] for each in tag["neighbours"]]
    ids = {int(source) for corpus, source, _ in witnesses if corpus == LIBRARY}
    files = client.transact(partial(present_files, photo_ids=ids))

    def neighbour(corpus: str, source: str, weight: float) -> Neighbour:
        if corpus == LIBRARY and int(source) in files:
            return Neighbour(corpus, files[int(source)][0].source, weight, int(source))
        return Neighbour(corpus, source, weight, None)

    tags = [
        ExplainedTag(**tag | {"neighbours": [neighbour(*each) for each in tag["neighbours"]]})
        for tag in answer["tags"]
    ]
    if isinstance(name, int):
        source = next((file.source for file in photo.files), "") if photo else ""
    else:
        source = str(Path(name).absolute())
    rejected_words = photo.rejected_words if photo else []
    return Explanation(
        source, tags, answer["confidence"], answer["rejected"], rejected_words, answer["version"]
    )


def _unchanged(connection: Connection, name: PhotoName) -> Photo | None:
    if isinstance(name, int):
        return reading.photo(connection, name)
    photo = unchanged_photo(connection, name)
    return None if photo is None else reading.photo(connection, photo)
