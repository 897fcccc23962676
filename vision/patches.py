"""How a photo enters the image tower."""

import numpy as np
from PIL import Image

from ..annotation.arrays import Floats
from .weights import WIDTH, Affine, Weights

SIDE = 224
GRID = 14
_PATCH = SIDE // GRID


def patches(photo: Image.Image) -> Floats:
    """The photo squashed to a square and cut up, row by row: (patches, values of a patch)."""
    pixels = np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    cut = pixels.reshape(GRID, _PATCH, GRID, _PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(-1, WIDTH)
    return cut.astype(np.float32) / np.float32(127.5) - np.float32(1)


def embedding(model: Weights) -> Affine:
    """The layer from `patches` to the first tokens. Rounding it would cost more than any other."""
    tower = model.under("vision_model.embeddings")
    weight, bias = tower.affine("patch_embedding")
    return Affine(weight.reshape(WIDTH, -1), bias + tower["position_embedding.weight"])
