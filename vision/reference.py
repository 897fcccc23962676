"""SigLIP 2's image tower in float: what the fast tower is held to."""

import numpy as np
from PIL import Image

from ..annotation.arrays import Floats
from ..settings import Settings
from .patches import GRID, embed, patches
from .regions import pool
from .runtime import compile_graph, ops
from .transformer import block, layer_norm
from .weights import LAYERS, WIDTH, Weights


class FloatTower:
    def __init__(self, settings: Settings) -> None:
        tower = Weights.open(settings).under("vision_model")
        pixels = ops.parameter([1, GRID**2, WIDTH], np.uint8)
        tokens = embed(pixels, tower)
        for index in range(LAYERS):
            tokens = block(tokens, tower, index)
        vectors = pool(layer_norm(tokens, tower.affine("post_layernorm")), tower.under("head"))
        self._graph = compile_graph([pixels], [vectors])

    def encode(self, photo: Image.Image) -> Floats:
        """Unit vectors (1 + regions, width): the photo's, then its regions'."""
        return self._graph([patches(photo)[None]])[0]
