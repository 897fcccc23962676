"""The steps between linear layers, each in one pass over the tokens."""

import numpy as np

from ..annotation.arrays import Floats
from .compiling import compiled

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
    count, width = tokens.shape
    result = np.empty((count, width), np.float32)
    for token in range(count):
        mean = variance = np.float32(0)
        for place in range(width):
            mean += tokens[token, place]
        mean /= np.float32(width)
        for place in range(width):
            variance += (tokens[token, place] - mean) * (tokens[token, place] - mean)
        factor = np.float32(1 / np.sqrt(variance / width + 1e-6))
        for place in range(width):
            result[token, place] = (tokens[token, place] - mean) * factor
    return result


@compiled
def gelu(values: Floats) -> None:
    """In place, to within 0.0001."""
    for row in range(values.shape[0]):
        for place in range(values.shape[1]):
            clamped = min(max(values[row, place], -_GELU_REACH), _GELU_REACH)
            series = np.float32(0)
            for term in range(len(_GELU_SERIES)):
                series = series * clamped * clamped + _GELU_SERIES[term]
            values[row, place] *= series * clamped + np.float32(0.5)
