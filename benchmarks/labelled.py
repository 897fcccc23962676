"""The labelled photos that the starter is fitted and measured on, and their encodings."""

import json
import pickle
from pathlib import Path
from typing import NamedTuple

from rich.progress import track

from kintag.annotation.records import Query
from kintag.settings import Settings
from kintag.vision.encoders import encode, prepare
from kintag.vision.encoding import VERSIONS, unpack

COCO_TRAINING_ROWS = 500


class Labelled(NamedTuple):
    queries: list[Query]
    rows: list[dict[str, list[str]]]


def labelled(manifest: Path, count: int | None = None) -> Labelled:
    """A manifest's first rows. The encodings are kept in the cache folder."""
    settings = Settings.load()
    rows = [json.loads(line) for line in manifest.read_text().splitlines()][:count]
    file = (
        settings.cache
        / "labelled"
        / f"{VERSIONS['siglip2']}-{manifest.parent.name}-{manifest.stem}"
    )
    packed = pickle.loads(file.read_bytes()) if file.exists() else []
    if len(packed) < len(rows):
        prepare(settings)
        for row in track(rows[len(packed) :], f"Encoding {manifest.parent.name}"):
            packed += encode("siglip2", [(manifest.parent / row["file"]).read_bytes()], settings)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(pickle.dumps(packed))
    encodings = map(unpack, packed[: len(rows)])
    return Labelled([Query(each.vector, each.regions) for each in encodings], rows)
