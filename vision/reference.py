"""SigLIP 2's image tower in float: what the fast tower is calibrated on, and held to."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .runtime import ops, ov
from .transformer import LAYERS, WIDTH, block, layer_norm, linear
from .weights import Affine, Weights

SIDE = 224
GRID = 14
_PATCH = SIDE // GRID


def patches(photo: Image.Image) -> NDArray[np.uint8]:
    """The photo squashed to a square and cut up, row by row: (patches, values of a patch)."""
    pixels = np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return pixels.reshape(GRID, _PATCH, GRID, _PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(-1, WIDTH)


def patch_embedding(tower: Weights) -> Affine:
    """From a patch's bytes to its token. The bias is (patches, width): it holds the position."""
    weight, bias = tower.affine("embeddings.patch_embedding")
    weight = weight.reshape(WIDTH, -1)
    positions = tower["embeddings.position_embedding.weight"]
    return Affine(weight / np.float32(127.5), bias - weight.sum(axis=1) + positions)


def float_tower(tower: Weights) -> ov.Model:
    """From one photo's patches to its final tokens, both (1, patches, width)."""
    pixels = ops.parameter([1, GRID**2, WIDTH], np.uint8)
    tokens = linear(ops.convert(pixels, np.float32), patch_embedding(tower))
    for index in range(LAYERS):
        tokens = block(tokens, tower, index)
    return ov.Model([layer_norm(tokens, tower.affine("post_layernorm"))], [pixels])
