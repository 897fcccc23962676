"""SigLIP 2's image tower."""

import numpy as np
from PIL import Image

from ..settings import Settings
from .encoding import Encoding
from .reference import float_tower, patches
from .regions import pool
from .runtime import ONE_THREAD, ov
from .weights import Weights


class ImageTower:
    def __init__(self, settings: Settings) -> None:
        tower = Weights.open(settings).under("vision_model")
        model = float_tower(tower)
        pooled = pool(model.get_results()[0].input_value(0).get_node(), tower.under("head"))
        model = ov.Model([pooled], model.get_parameters())
        self._model = ov.Core().compile_model(model, "CPU", ONE_THREAD)

    def encode(self, photo: Image.Image) -> Encoding:
        vectors = self._model(patches(photo)[None])[0][0]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return Encoding(vectors[0], vectors[1:])
