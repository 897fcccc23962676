"""Adding folders to the library, setting them up, and following one that was renamed."""

import glob
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from ..client import Client
from ..client.files import reached, size_and_time
from ..client.library_sync import photos_changed
from ..errors import NotFoundError, UsageError
from ..models import files, folders
from ..models.folders import Folder, Naming
from ..models.photos import spellings
from ..models.sidecars import doubt_folder, drop_failed_writes
from .scanning import check_online, identity_of, scan_folder

PHOTOS_A_STEP = 2000
_SAMPLE = 20


def root_of(path: str | Path) -> str:
    """A folder's path as the library keeps it."""
    return os.path.realpath(path).removesuffix("/") + "/"


def find_folder(client: Client, path: str | Path) -> Folder:
    root = root_of(path)
    for folder in client.transact(folders.all_folders):
        if folder.path == root:
            return folder
    raise NotFoundError(f"{path}: it is not an indexed folder. See kintag folders list.")


def add_folder(client: Client, path: str | Path) -> Folder:
    """The library's folder at or around a path. A new one takes over those inside it."""
    root = root_of(path)
    known = client.transact(folders.all_folders)
    for folder in known:
        if folder.path == root or reached(folder, [root]):
            return _absorb(client, folder)
    if not Path(root).is_dir():
        raise NotFoundError(
            f"{path}: no such folder. Check the path, and that its disk is mounted."
        )
    if root == "/":
        raise UsageError("/: that is the whole system. Name the folders that hold photos.")
    offline = [folder for folder in known if not check_online(client, folder)]
    renamed = next((folder for folder in offline if _has_moved_to(client, folder, root)), None)
    if renamed is None:
        client.transact(partial(folders.insert_folder, path=root))
    else:
        client.transact(partial(_rename, renamed, root))
    return _absorb(client, find_folder(client, root))


def configure_folder(
    client: Client,
    folder: Folder,
    *,
    exclude: Sequence[str] | None = None,
    write_xmp: bool | None = None,
    naming: Naming | None = None,
) -> Folder:
    """Change the settings that are given. They count from the next scan on."""
    patterns = None if exclude is None else list(dict.fromkeys(exclude))
    given = {"exclude": patterns, "write_xmp": write_xmp, "naming": naming}
    changes: dict[str, Any] = {
        name: value for name, value in given.items() if value not in (None, getattr(folder, name))
    }

    def change(connection: Connection) -> None:
        folders.lock_folder(connection, folder.id)
        folders.update_folder(connection, folder.id, **changes)
        if "naming" in changes:
            doubt_folder(connection, folder.id)
        if write_xmp is False:
            drop_failed_writes(connection, folder.id)

    if changes:
        client.transact(change)
    return find_folder(client, folder.path)


def with_patterns(folder: Folder, patterns: Sequence[str]) -> list[str]:
    """A folder's patterns, and these."""
    return [*folder.exclude, *(_as_pattern(folder, given) for given in patterns)]


def exclude_patterns(client: Client, folder: Folder, patterns: Sequence[str]) -> None:
    """Skip what the patterns match, and take it out of the search results now."""
    scan_folder(client, configure_folder(client, folder, exclude=with_patterns(folder, patterns)))


def include_patterns(client: Client, folder: Folder, patterns: Sequence[str]) -> None:
    patterns = [each if each in folder.exclude else _as_pattern(folder, each) for each in patterns]
    for pattern in set(patterns).difference(folder.exclude):
        raise NotFoundError(f"{pattern}: it is not excluded. See kintag folders list.")
    kept = [pattern for pattern in folder.exclude if pattern not in patterns]
    configure_folder(client, folder, exclude=kept)


def _as_pattern(folder: Folder, given: str) -> str:
    """A path as the shell completes it would match nothing, so it is put from the folder on."""
    is_from_folder = not given.startswith(".") and os.path.lexists(folder.path + given)
    is_path = "/" in given.rstrip("/") and not is_from_folder and os.path.lexists(given)
    for path in spellings(given) if is_path else ():
        if path.startswith(folder.path):
            return "/" + glob.escape(path.removeprefix(folder.path))
    return given.removeprefix(".") if given.startswith("./") else given


def _has_moved_to(client: Client, folder: Folder, root: str) -> bool:
    """A rename keeps the inode. A backup on another disk has the same files, but not that."""
    if folder.inode != identity_of(root).inode:
        return False
    rows = client.transact(partial(files.sample_files, folder=folder.id, count=_SAMPLE))
    same = sum(size_and_time(Path(root + row.path)) == (row.size, row.mtime) for row in rows)
    return 2 * same > len(rows)


def _rename(folder: Folder, root: str, connection: Connection) -> None:
    folders.lock_folder(connection, folder.id)
    folders.update_folder(connection, folder.id, path=root)
    if loose := folders.move_loose_files(connection, folder.path, root):
        photos_changed(connection, loose)
    after = 0
    while shown := files.photos_of_folder(connection, folder.id, after, PHOTOS_A_STEP):
        photos_changed(connection, shown)
        after = shown[-1]


def _absorb(client: Client, outer: Folder) -> Folder:
    def absorb(connection: Connection) -> None:
        folders.lock_folder(connection, outer.id)
        moved: set[int] = set()
        exclude = list(outer.exclude)
        for inner in folders.all_folders(connection):
            if inner.id != outer.id and reached(outer, [inner.path]):
                folders.lock_folder(connection, inner.id)
                moved |= folders.absorb_folder(connection, outer, inner)
                exclude += _rebased(inner.exclude, inner.path.removeprefix(outer.path))
        if exclude != outer.exclude:
            folders.update_folder(connection, outer.id, exclude=exclude)
        if moved:
            photos_changed(connection, moved)

    client.transact(absorb)
    return find_folder(client, outer.path)


def _rebased(patterns: Sequence[str], directory: str) -> list[str]:
    """An inner folder's patterns, as the folder around it has to put them."""
    start = glob.escape(directory)
    anywhere = [f"{start}*/{each}" for each in patterns if "/" not in each.rstrip("/")]
    return [start + each.lstrip("/") for each in patterns] + anywhere
