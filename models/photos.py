"""Which photo a file shows."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from .files import FileRow, file_at
from .folder_tables import files, fingerprints, photos
from .folders import TRACES
from .job_tables import encodings
from .library_tables import corrections


def spellings(path: str | Path) -> list[str]:
    """The absolute paths under which a file may be known. Folders are kept by their real path."""
    given = Path(os.path.normpath(Path(path).absolute()))
    real_starts = (os.path.realpath(start) / given.relative_to(start) for start in given.parents)
    return list(dict.fromkeys(map(str, real_starts)))


def known_file(connection: Connection, path: str | Path) -> FileRow | None:
    """The present file at a path, in any of its spellings."""
    return next(filter(None, (file_at(connection, each) for each in spellings(path))), None)


def photo_at(connection: Connection, path: str | Path) -> int | None:
    """The photo that the library last saw in a file."""
    row = known_file(connection, path)
    return None if row is None else row.photo


def find_fingerprints(connection: Connection, hashes: Collection[bytes]) -> dict[bytes, int]:
    """The photos of those that are known."""
    rows = connection.execute(select(fingerprints).where(fingerprints.c.fingerprint.in_(hashes)))
    return dict(rows.all())


def add_fingerprints(connection: Connection, owners: Mapping[bytes, int]) -> None:
    rows = [{"fingerprint": key, "photo": photo} for key, photo in owners.items()]
    connection.execute(insert(fingerprints).values(rows).on_conflict_do_nothing())


def mislaid(connection: Connection) -> dict[str, list[Any]]:
    """The corrected photos that no file shows, by the names of the files that did.

    Each has the `photo`, and the `digest` and `version` of its encoding.
    """
    other = files.alias()
    shown = exists().where(other.c.photo == photos.c.id, other.c.present)
    corrected = exists().where(corrections.c.photo == photos.c.id)
    query = select(files.c.path, files.c.photo, photos.c.digest, photos.c.version)
    found = defaultdict[str, list[Any]](list)
    for row in connection.execute(query.join_from(files, photos).where(corrected, ~shown)):
        found[Path(row.path.partition(TRACES)[0]).name].append(row)
    return dict(found)


def stored_encoding(connection: Connection, digest: bytes, version: str) -> bytes:
    query = select(encodings.c.data).where(encodings.c.digest == digest)
    return connection.execute(query.where(encodings.c.version == version)).scalar_one()


def save_photo(connection: Connection, photo: int | None, digest: bytes, version: str) -> int:
    """Point a photo, or else a new one, to an encoding."""
    statement = insert(photos) if photo is None else update(photos).where(photos.c.id == photo)
    values = statement.values(digest=digest, version=version)
    return connection.execute(values.returning(photos.c.id)).scalar_one()


def word_history(
    connection: Connection, ids: Collection[int]
) -> dict[int, tuple[Sequence[str], Sequence[str]]]:
    """For each photo, the words that kintag wrote to its sidecars, and its files' keywords."""
    given = select(func.unnest(files.c.keywords)).where(files.c.photo == photos.c.id)
    rows = connection.execute(
        select(photos.c.id, photos.c.written, func.array(given.scalar_subquery())).where(
            photos.c.id.in_(ids)
        )
    )
    return {photo: (written, keywords) for photo, written, keywords in rows}


def delete_fileless(connection: Connection, ids: Collection[int]) -> None:
    """Delete those of the photos that no file points to, and with them their corrections."""
    shown = exists().where(files.c.photo == photos.c.id)
    connection.execute(delete(photos).where(photos.c.id.in_(ids), ~shown))


def delete_unplaced(connection: Connection) -> None:
    """Once no file is left, delete the photos that left no trace of where they came from."""
    connection.execute(delete(photos).where(~exists().select_from(files)))
