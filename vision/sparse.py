"""The second half of a network whose neurons are nearly all silent for any one token."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..annotation.arrays import Floats
from .activations import gelu
from .compiling import compiled
from .lanes import LANES, fused, load, spread, store
from .weights import Affine

SPARSE = {f"image.{index}.fc2" for index in range(8, 12)}
"""The layers that hear from about one neuron in thirty."""

_SILENT = np.float32(-2.25)
"""Below this, GELU gives less than a thirtieth."""


class Columns(NamedTuple):
    """A layer in int8, with each input's weights side by side."""

    weights: NDArray[np.int8]
    """(inputs, outputs) Both are multiples of LANES."""
    scales: Floats
    """(inputs,)"""
    bias: Floats


def round_columns(layer: Affine) -> Columns:
    scales = np.abs(layer.weight).max(axis=0).clip(min=1e-20) / np.float32(127)
    return Columns(np.rint(layer.weight / scales).astype(np.int8).T.copy(), scales, layer.bias)


@compiled
def after_gelu(hidden: Floats, layer: Columns) -> Floats:
    """The layer's outputs for the GELU of (tokens, inputs), from the inputs that aren't silent."""
    result = np.empty((len(hidden), len(layer.bias)), np.float32)
    inputs = np.uint32(len(layer.scales))
    active, values = np.zeros(inputs + LANES, np.uint32), np.zeros(inputs + LANES, np.float32)
    for token in range(len(hidden)):
        own, count = hidden[token], np.uint32(0)
        for neuron in range(inputs):
            active[count] = neuron
            count = np.uint32(count + (own[neuron] > _SILENT))
        for place in range(count):
            values[place] = own[active[place]]
        values[count : count + LANES] = 0
        gelu(values[: count + LANES - 1])
        _add_columns(active, values[:count], layer, result[token])
    return result


@compiled
def _add_columns(active: NDArray[np.uint32], values: Floats, layer: Columns, into: Floats) -> None:
    """Four at a time. Any values past the last are zero."""
    weights, scales, parts = layer.weights, layer.scales, len(into) // LANES
    for part in range(parts):
        store(into, part, load(layer.bias, part))
    for first in range(0, len(values), 4):
        a, b, c, d = active[first], active[first + 1], active[first + 2], active[first + 3]
        one, two = spread(values[first] * scales[a]), spread(values[first + 1] * scales[b])
        three, four = spread(values[first + 2] * scales[c]), spread(values[first + 3] * scales[d])
        for part in range(parts):
            total = fused(one, load(weights, a * parts + part), load(into, part))
            total = fused(two, load(weights, b * parts + part), total)
            total = fused(three, load(weights, c * parts + part), total)
            store(into, part, fused(four, load(weights, d * parts + part), total))
