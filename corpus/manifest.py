"""The rows of a manifest."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..annotation.arrays import Floats
from ..errors import InputError
from . import cells
from .manifest_records import read_records
from .paths import absolute
from .text import FIELD_WEIGHTS


@dataclass(slots=True)
class Row:
    source: str
    """The photo's absolute path, or `FILE#ROW` for a row without a file."""
    place: str = ""
    """Where to look for it: the manifest and its line."""
    path: Path | None = None
    features: Floats | None = None
    blobs: Sequence[int] | None = None
    keywords: Sequence[str] = ()
    """As they were spelled."""
    text: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Free text, by the fields of `FIELD_WEIGHTS`."""
    seed: str | None = None
    candidates: Mapping[str, float] | None = None

    @property
    def is_listed(self) -> bool:
        """Whether it is a row of some list, and not a photo that was found by itself."""
        return self.place != self.source


@dataclass(frozen=True, slots=True)
class BadRow:
    source: str
    error: str
    """The place, the cause and the way out."""


def read_manifest(path: Path) -> Iterator[Row | BadRow]:
    """Every row in turn. `InputError` means that the file as a whole can't be read."""
    path = absolute(path)
    for index, (line, record) in enumerate(read_records(path)):
        row = Row(f"{path}#{index}", f"{path}, line {line}")
        try:
            if isinstance(record, InputError):
                raise record
            _fill(row, record, path)
        except InputError as error:
            yield BadRow(row.source, f"{row.place}: {error}")
        else:
            yield row


def _fill(row: Row, record: dict[str, Any], manifest: Path) -> None:
    if not record:
        raise InputError("it has no known field. Give file, features or blobs, and keywords.")
    if "file" in record:
        name = record["file"]
        if not isinstance(name, str):
            raise InputError("its file isn't text. Give a path, relative to the manifest.")
        if name.lower().startswith(("http://", "https://")):
            record.setdefault("url", name)
        else:
            row.path = _photo_path(name, manifest.parent)
            row.source = str(row.path)
    if "features" in record:
        row.features = cells.features(record["features"])
    if "blobs" in record:
        row.blobs = cells.blobs(record["blobs"])
    if "keywords" in record:
        row.keywords = cells.keywords(record["keywords"])
    if "seed" in record:
        row.seed = next(iter(cells.keywords(record["seed"], "seed")), None)
    if "candidates" in record:
        row.candidates = cells.candidates(record["candidates"])
    row.text = {name: cells.texts(record[name], name) for name in record if name in FIELD_WEIGHTS}


def _photo_path(name: str, folder: Path) -> Path:
    path = absolute(folder / name)
    if "\\" in name and not os.path.exists(path):  # noqa: PTH110 (doesn't raise on a long name)
        return absolute(folder / name.replace("\\", "/"))
    return path
