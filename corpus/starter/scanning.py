"""A photo's views against all the starter's vectors, in int8, which is several times as fast."""

from pathlib import Path
from typing import Any

import faiss
import numpy as np

from ...annotation.arrays import Floats, Ints
from ...vision.int8 import int8_linear
from ...vision.layer_files import read_layers, write_layers
from ...vision.quantisation import round_layer
from ...vision.weights import Affine

_FILE = "rounded.npy"
_GROUP = 8


def write_scanner(folder: Path, prompts: Floats, prototypes: Floats, scenes: Floats) -> None:
    """What all prompts or all scenes share would only use up their bytes' range."""
    matrices = {
        "prompts": prompts - prompts.mean(axis=0),
        "prototypes": prototypes,
        "scenes": scenes - scenes.mean(axis=0),
    }
    layers = {name: Affine(each, np.zeros(len(each), "f")) for name, each in matrices.items()}
    write_layers(folder / _FILE, {name: round_layer(layer) for name, layer in layers.items()})


class Scanner:
    def __init__(self, folder: Path, index: Any, words: int) -> None:
        """`index` is the scenes' flat FAISS index."""
        self._layers, self._index, self._words = read_layers(folder / _FILE), index, words

    def match(self, views: Floats) -> tuple[Floats, Floats]:
        """The cosines to the words' prompts, less their mean, and to the words' prototypes."""
        prompts, prototypes = (
            int8_linear(self._layers[name], views)[:, : self._words]
            for name in ("prompts", "prototypes")
        )
        return prompts, prototypes

    def search(self, views: Floats, count: int) -> tuple[Floats, Ints]:
        """The cosines and rows of the nearest scenes. The index gives their exact cosines."""
        rough = int8_linear(self._layers["scenes"], views)
        rough[:, self._index.ntotal :] = -np.inf
        rows = highest(rough, count)
        cosines, views = np.empty(rows.shape, np.float32), np.ascontiguousarray(views, np.float32)
        at = faiss.swig_ptr
        self._index.compute_distance_subset(len(views), at(views), count, at(cosines), at(rows))
        return cosines, rows


def highest(scores: Floats, count: int) -> Ints:
    """The places of each row's `count` highest scores. A row's length is a multiple of `_GROUP`.

    They lie in the groups with the highest peaks, and only those are looked into.
    """
    rows = np.arange(len(scores))[:, None]
    peaks = scores.reshape(len(scores), _GROUP, -1).max(axis=1)
    groups = np.argpartition(peaks, -count)[:, None, -count:]
    places = (groups + peaks.shape[1] * np.arange(_GROUP)[:, None]).reshape(len(scores), -1)
    return places[rows, np.argpartition(scores[rows, places], -count)[:, -count:]]
