"""The steps between linear layers, for arrays in C's order whose rows are whole lanes."""

import numpy as np

from ..annotation.arrays import Floats
from .compiling import compiled
from .lanes import LANES, dot, fused, greater, lesser, load, spread, store

_GELU_REACH = np.float32(4)
_GELU_SERIES = np.array(
    [
        *(-1.13539939e-09, 9.55422637e-08, -3.49006901e-06, 7.34626246e-05),
        *(-0.00100262731, 0.00950739364, -0.0658502955, 0.398477736),
    ],
    np.float32,
)
"""GELU(x) / x - 1/2 in odd powers of x, highest first, made to be 1/2 at the reach."""


@compiled
def standardise(tokens: Floats) -> Floats:
    """Layer normalisation without its scale and shift, which the next linear layer has taken in."""
    result, ones = np.empty_like(tokens), np.ones(tokens.shape[1], np.float32)
    for token in range(len(tokens)):
        own, centred = tokens[token], result[token]
        mean = spread(dot(own, ones) / len(own))
        for part in range(len(own) // LANES):
            store(centred, part, load(own, part) - mean)
        factor = spread(1 / np.sqrt(dot(centred, centred) / len(own) + 1e-6))
        for part in range(len(own) // LANES):
            store(centred, part, load(centred, part) * factor)
    return result


@compiled
def gelu(values: Floats) -> None:
    """In place, to within 0.0001."""
    for part in range(values.size // LANES):
        value = load(values, part)
        clamped = lesser(greater(value, spread(-_GELU_REACH)), spread(_GELU_REACH))
        squared, series = clamped * clamped, spread(_GELU_SERIES[0])
        for term in range(1, len(_GELU_SERIES)):
            series = fused(series, squared, spread(_GELU_SERIES[term]))
        store(values, part, value * fused(series, clamped, spread(0.5)))
