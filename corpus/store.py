"""The store of corpus files and uploads: a folder, or any fsspec URL that the machines share."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from ..errors import ServiceError, UsageError
from ..settings import Settings


class Store:
    """Immutable files by name, such as `corpora/ID/vectors.npy`.

    A missing file raises `FileNotFoundError`, and any other failure `ServiceError`.
    """

    def __init__(self, settings: Settings) -> None:
        try:
            files, self._root = (
                url_to_fs(settings.store_url, use_listings_cache=False)
                if settings.store_url
                else (LocalFileSystem(), settings.store)
            )
        except (ImportError, ValueError) as error:
            raise UsageError(f"KINTAG_STORE_URL can't be used: {error}.") from error
        self._files: Any = files
        self._is_local = isinstance(self._files, LocalFileSystem)
        self._copies = settings.home / "copies"

    def put(self, name: str, content: bytes | Path) -> None:
        """Store bytes, or a copy of a file. Readers see all of it or none."""
        with _explained(name):
            if self._is_local:
                with _replacing(Path(self._path(name))) as partial:
                    if isinstance(content, Path):
                        shutil.copyfile(content, partial)
                    else:
                        partial.write_bytes(content)
            elif isinstance(content, Path):
                self._files.put_file(str(content), self._path(name))
            else:
                self._files.pipe_file(self._path(name), content)

    def get(self, name: str) -> bytes:
        with _explained(name):
            return self._files.cat_file(self._path(name))

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """A file to read in parts."""
        with _explained(name):
            file = self._files.open(self._path(name), "rb")
        with file:
            yield file

    def local(self, name: str) -> Path:
        """A path at which to map the file. A remote one is fetched once a machine."""
        path = Path(self._path(name)) if self._is_local else self._copies / name
        with _explained(name):
            if not self._is_local and not path.exists():
                self._copies.mkdir(parents=True, exist_ok=True)
                with FileLock(self._copies / ".lock"):
                    if not path.exists():
                        with _replacing(path) as partial:
                            self._files.get_file(self._path(name), str(partial))
            path.stat()
        return path

    def names(self, folder: str) -> list[str]:
        """The names of the files and folders directly in a folder."""
        with _explained(folder), suppress(FileNotFoundError):
            paths = self._files.ls(self._path(folder), detail=False)
            return [f"{folder}/{path.rstrip('/').rpartition('/')[2]}" for path in paths]
        return []

    def all_names(self) -> list[str]:
        """The name of every whole file, at any depth."""
        root = self._path("")
        with _explained("the list of files"):
            paths = self._files.find(root)
        return [path.removeprefix(root) for path in paths if not path.endswith(".partial")]

    def delete(self, name: str) -> None:
        """Remove a file or a whole folder, if it is there."""
        with _explained(name), suppress(FileNotFoundError):
            self._files.rm(self._path(name), recursive=True)
        self.drop_copy(name)

    def drop_copy(self, name: str) -> None:
        """Remove this machine's copy of a remote file or folder, which is outdated or damaged."""
        copy = self._copies / name
        if copy.is_dir():
            shutil.rmtree(copy, ignore_errors=True)
        else:
            copy.unlink(missing_ok=True)

    def keep_copies(self, folder: str, names: Collection[str]) -> None:
        """Drop this machine's copies directly in a folder, but for the named ones."""
        for copy in (self._copies / folder).glob("*"):
            if (name := f"{folder}/{copy.name}") not in names:
                self.drop_copy(name)

    def _path(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once it is safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    # Each fsspec backend raises its own library's errors.
    except Exception as error:
        raise ServiceError(
            f"{name}: the store failed ({error}). Check its free space and KINTAG_STORE_URL."
        ) from error
