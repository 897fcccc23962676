"""Cheap jobs whose right answers are known: features near four centres, and plain colours."""

import io
import json

import numpy as np
from PIL import Image

from kintag.client import Request

WORDS = ("north", "east", "south", "west")
COLOURS = ("red", "green", "blue")
FEATURES = Request("sbia", ["compass"], top=2, settings={"s": 10})
PHOTOS = Request("sbia", ["colours"], top=1, settings={"s": 2})


def vectors(count, seed=1):
    """Row i lies near the centre of `word_of(i)`."""
    centres = np.eye(len(WORDS), 64, dtype=np.float32)
    noise = np.random.default_rng(seed).normal(0, 0.02, (count, 64)).astype(np.float32)
    return centres[np.arange(count) % len(WORDS)] + noise


def word_of(row):
    return WORDS[row % len(WORDS)]


def best_word(result):
    return result.tags[0].word if result.tags else result.error


def photo(colour):
    file = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(file, "PNG")
    return file.getvalue()


def add_compass(client):
    rows = [
        {"features": vector.tolist(), "keywords": [word_of(row)]}
        for row, vector in enumerate(vectors(80, seed=0))
    ]
    _add(client, "compass", rows)


def add_colours(client):
    rows = []
    for colour in COLOURS:
        for copy in range(3):
            path = client.settings.home / f"{colour}{copy}.png"
            path.write_bytes(photo(colour))
            rows.append({"file": path.name, "keywords": [colour]})
    _add(client, "colours", rows, encoder="colour64")


def _add(client, name, rows, **options):
    manifest = client.settings.home / f"{name}.jsonl"
    manifest.write_text("".join(json.dumps(row) + "\n" for row in rows))
    client.corpora.add(name, manifest, **options)
