"""Rounds a linear layer to int8, so that no input can overflow a sum of 16 bits.

A layer's inputs are taken in blocks. A processor adds up the products of a block in two halves,
one for the first pair of every four inputs and one for the second. Each half of a token's codes is
scaled to a known length as it is coded, and each half of an output's weights here. By the
Cauchy-Schwarz inequality, the product of the two lengths bounds their sum.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..annotation.arrays import Floats
from .weights import Affine

BLOCK = 128
PANEL = 16
"""How many outputs have their weights side by side."""
OUTPUTS = 2 * PANEL
"""A layer's outputs are padded to a multiple of this, the most that any processor makes at once."""
CODE_LENGTH = 127
"""The greatest length of half a block of codes, before they are rounded."""

_ROUNDING = 0.5 * (BLOCK / 2) ** 0.5
_WEIGHT_LENGTH = (2**15 - 1) / (CODE_LENGTH + _ROUNDING) - _ROUNDING


class Rounded(NamedTuple):
    """A layer as int8.py reads it. An input x is coded from (x - centre) * gain."""

    weights: NDArray[np.int8]
    """(panels, fours of inputs, PANEL, 4)"""
    sums: NDArray[np.int16]
    """(panels, blocks, PANEL, halves) Of the weights."""
    affine: Floats
    """(panels, 2, PANEL) Each output's scale and bias."""
    centre: Floats
    """(blocks, BLOCK)"""
    gain: Floats
    """(blocks, BLOCK)"""


def round_layer(layer: Affine, typical: Floats | None = None) -> Rounded:
    """The layer in int8. `typical` is its inputs' centre and their spread, (2, inputs)."""
    outputs, inputs = len(layer.bias) + -len(layer.bias) % OUTPUTS, layer.weight.shape[1]
    layer = Affine(*(part[np.arange(outputs) % len(part)] for part in layer))
    centre, spread = np.array([[0], [1]], "f").repeat(inputs, 1) if typical is None else typical
    # As in SmoothQuant, the inputs and the weights share the rounding error.
    columns = _floored(np.linalg.norm(layer.weight, axis=0))
    gain = np.sqrt(columns / _floored(spread))
    # A block of codes has its own step, so all blocks of weights can be made equally long.
    gain *= np.linalg.norm((columns / gain).reshape(-1, BLOCK), axis=1).repeat(BLOCK)
    # The axes are: fours of inputs in a block, half, place in the pair, block, output.
    weight = (layer.weight / gain).reshape(outputs, -1, BLOCK // 4, 2, 2)
    weight = weight.transpose(2, 3, 4, 1, 0).copy()
    lengths = np.sqrt(np.square(weight).sum(axis=(0, 2)).max(axis=(0, 1)))
    # Two neighbouring products are added first, and with codes of up to 255 that could saturate.
    peaks = np.maximum(np.abs(weight).max(axis=2), np.abs(weight.sum(axis=2))).max(axis=(0, 1, 2))
    scale = np.maximum(lengths / _WEIGHT_LENGTH, peaks / 127).clip(min=1e-20)
    rounded = np.rint(weight / scale).astype(np.int8).reshape(*weight.shape[:-1], -1, PANEL)
    sums = rounded.sum(axis=(0, 2), dtype=np.int16)
    affine = np.stack([scale.reshape(-1, PANEL), layer(centre).reshape(-1, PANEL)], axis=1)
    return Rounded(
        rounded.transpose(4, 3, 0, 5, 1, 2).reshape(outputs // PANEL, -1, PANEL, 4).copy(),
        sums.transpose(2, 1, 3, 0).copy(),
        affine.astype(np.float32),
        *(each.reshape(-1, BLOCK).astype(np.float32) for each in (centre, gain)),
    )


def _floored(sizes: Floats) -> Floats:
    return np.maximum(sizes, 0.05 * sizes.mean() + np.float32(1e-12))
