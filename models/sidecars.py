"""What kintag has written to sidecars, and which of them are behind their photo's tags."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, Select, delete, func, text, update
from sqlalchemy.dialects.postgresql import insert

from .files import FILES, FileRow
from .folder_tables import files, photos, sidecars

_DUE = ~files.c.pending & sidecars.c.revision.is_distinct_from(photos.c.revision)


def tags_changed(connection: Connection, photo_ids: Collection[int]) -> None:
    """Have the sidecars of some photos compared with their tags again."""
    changed = update(photos).where(photos.c.id.in_(photo_ids))
    connection.execute(changed.values(revision=photos.c.revision + 1))


def due_files(
    connection: Connection, folder: int, after: int, limit: int, *, removing: bool
) -> Sequence[FileRow]:
    """In order of id, the files whose sidecar is behind or, for removal, that have a record."""
    query = _files(folder, sidecars.c.file.is_not(None) if removing else _DUE)
    query = query.add_columns(sidecars.c.name.label("sidecar"), photos.c.revision)
    return connection.execute(
        query.where(files.c.id > after).order_by(files.c.id).limit(limit)
    ).all()


def count_due(connection: Connection, folder: int) -> int:
    query = _files(folder, _DUE).with_only_columns(func.count())
    return connection.execute(query).scalar_one()


def record_write(
    connection: Connection, row: FileRow, name: str, words: Sequence[str], error: str | None
) -> None:
    """Note what one of the `due_files` was given, or why it wasn't."""
    values = {"revision": row.revision, "error": error}
    if error is None:
        values |= {"name": name, "words": list(words)}
        connection.execute(
            text("""
                UPDATE photos SET written = ARRAY(SELECT DISTINCT unnest(written || :words))
                WHERE id = :photo AND NOT written @> :words
            """),
            {"photo": row.photo, "words": list(words)},
        )
    new = insert(sidecars).values({"file": row.id, "name": name} | values)
    connection.execute(new.on_conflict_do_update(index_elements=["file"], set_=values))


def doubt_sidecars(connection: Connection, file_ids: Collection[int]) -> None:
    """Have some files' sidecars compared again, because another program may have changed them."""
    _doubt(connection, sidecars.c.file.in_(file_ids))


def doubt_folder(connection: Connection, folder: int) -> None:
    _doubt(connection, _in_folder(folder))


def doubt_failed_writes(connection: Connection, folder: int) -> None:
    _doubt(connection, _in_folder(folder) & sidecars.c.error.is_not(None))


def drop_failed_writes(connection: Connection, folder: int) -> None:
    failed = update(sidecars).where(_in_folder(folder), sidecars.c.error.is_not(None))
    connection.execute(failed.values(error=None, revision=None))


def drop_records(connection: Connection, file_ids: Collection[int]) -> None:
    connection.execute(delete(sidecars).where(sidecars.c.file.in_(file_ids)))


def _files(folder: int, which: ColumnElement[bool]) -> Select:
    joined = FILES.join(photos, photos.c.id == files.c.photo)
    joined = joined.outerjoin(sidecars, sidecars.c.file == files.c.id)
    return joined.where(files.c.folder == folder, files.c.present, which)


def _in_folder(folder: int) -> ColumnElement[bool]:
    return (sidecars.c.file == files.c.id) & (files.c.folder == folder)


def _doubt(connection: Connection, which: ColumnElement[bool]) -> None:
    connection.execute(update(sidecars).where(which).values(revision=None))
