"""Taking folders and single photos out of the library. No file is touched."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from ..client import Client
from ..client.library_sync import photos_changed
from ..errors import UsageError
from ..models import files, folders
from ..models.folder_tables import LOOSE
from ..models.folders import Folder
from ..models.photos import delete_fileless, known_file
from .folders import PHOTOS_A_STEP, find_folder


def forget(client: Client, paths: Sequence[str | Path]) -> None:
    """Indexed folders, and photos that a correction added outside them. A wrong path stops all."""
    rows = {path: client.transact(partial(known_file, path=path)) for path in paths}
    for path in (path for path, row in rows.items() if row and row.folder != LOOSE):
        raise UsageError(f"{path}: it is in an indexed folder. Use kintag folders exclude.")
    for folder in [find_folder(client, path) for path, row in rows.items() if row is None]:
        forget_folder(client, folder)

    def forget_loose(connection: Connection) -> None:
        folders.lock_folder(connection, LOOSE)
        _forget_files(connection, [row.id for row in rows.values() if row])

    client.transact(forget_loose)


def forget_folder(client: Client, folder: Folder) -> None:
    """Take a folder out of the library, with the photos and corrections that only it has."""

    def step(connection: Connection) -> bool:
        folders.lock_folder(connection, folder.id)
        folders.drop_directories(connection, folder.id)
        gone = files.some_files(connection, folder.id, PHOTOS_A_STEP)
        _forget_files(connection, gone)
        if len(gone) < PHOTOS_A_STEP:
            folders.delete_folder(connection, folder.id)
        return len(gone) == PHOTOS_A_STEP

    while client.transact(step):
        pass


def _forget_files(connection: Connection, ids: Collection[int]) -> None:
    if shown := files.delete_files(connection, ids):
        photos_changed(connection, shown)
        delete_fileless(connection, shown)
