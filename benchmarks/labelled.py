"""The labelled photos that the starter is fitted and measured on, and their encodings."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rich.progress import track

from kintag.annotation.records import Query
from kintag.corpus.starter.matching import place
from kintag.settings import Settings
from kintag.vision.encoders import encode, prepare
from kintag.vision.encoding import VERSIONS, unpack

COCO_TRAINING_ROWS = 500


class Labelled(NamedTuple):
    queries: list[Query]
    rows: list[dict[str, list[str]]]


def coco_words(data: Path) -> dict[str, int]:
    """The place of each of COCO's words among the starter's."""
    synonyms = json.loads((data / "coco" / "synonyms.json").read_text())
    words = {word: word for word in (data / "coco" / "words.txt").read_text().splitlines()}
    found = ((word, place(name)) for name, word in (synonyms | words).items())
    return {word: at for word, at in found if at is not None}


def labelled(manifest: Path, chosen: Iterable[int]) -> Labelled:
    """Some of a manifest's rows. Their encodings are kept in the cache folder."""
    settings = Settings.load()
    prepare(settings)
    lines = manifest.read_text().splitlines()
    rows = [json.loads(lines[row]) for row in chosen]
    folder = settings.cache / "labelled" / VERSIONS["siglip2"] / manifest.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    queries = []
    for row in track(rows, f"Encoding {manifest.parent.name}"):
        photo = manifest.parent / row["file"]
        if not (file := folder / photo.stem).exists():
            (packed,) = encode("siglip2", [photo.read_bytes()], settings)
            assert isinstance(packed, bytes), packed
            file.write_bytes(packed)
        encoding = unpack(file.read_bytes())
        queries.append(Query(encoding.vector, encoding.regions))
    return Labelled(queries, rows)
