"""How a photo enters the image tower."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .runtime import ops, ov
from .transformer import linear
from .weights import WIDTH, Affine, Weights

SIDE = 224
GRID = 14
_PATCH = SIDE // GRID


def patches(photo: Image.Image) -> NDArray[np.uint8]:
    """The photo squashed to a square and cut up, row by row: (patches, values of a patch)."""
    pixels = np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return pixels.reshape(GRID, _PATCH, GRID, _PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(-1, WIDTH)


def embed(pixels: ov.Node, tower: Weights) -> ov.Node:
    """From the patches' bytes to their first tokens, both (1, patches, width)."""
    weight, bias = tower.affine("embeddings.patch_embedding")
    centred = ops.subtract(
        ops.divide(ops.convert(pixels, np.float32), np.float32(127.5)), np.float32(1)
    )
    bias = bias + tower["embeddings.position_embedding.weight"]
    return linear(centred, Affine(weight.reshape(WIDTH, -1), bias))
