"""The fast tower's own OpenVINO nodes."""

import numpy as np

from .quantisation import Rounded
from .runtime import ops, ov

_GELU_REACH = 3.75
_GELU_SERIES = (
    0.396230144,
    -0.0625547085,
    0.00787697834,
    -0.000624382872,
    2.7430143e-05,
    -5.04183574e-07,
)
"""GELU(x) / x - 1/2 in odd powers of x, by least squares, made to be 1/2 at the reach."""


def int8_linear(tokens: ov.Node, layer: Rounded) -> ov.Node:
    """(1, tokens, inputs) to (1, tokens, outputs)."""
    low, step, scale = layer["low"], layer["step"], layer["scale"]
    # As a 1x1 convolution, for which OpenVINO has faster int8 code than for a matrix product.
    codes = ops.fake_quantize(tokens, low, low + 255 * step, np.float32(0), np.float32(255), 256)
    picture = ops.transpose(ops.unsqueeze(codes, 1), [0, 3, 1, 2])
    weight = ops.constant(layer["weight"][..., None, None], shared_memory=True)
    weight = ops.multiply(ops.convert(weight, np.float32), scale.reshape(-1, 1, 1, 1))
    sums = ops.convolution(picture, weight, [1, 1], [0, 0], [0, 0], [1, 1])
    return ops.add(ops.squeeze(ops.transpose(sums, [0, 2, 3, 1]), 1), layer["bias"])


def quick_gelu(values: ov.Node) -> ov.Node:
    """GELU to within 0.001, as a polynomial, which is several times as fast."""
    clamped = ops.clamp(values, -_GELU_REACH, _GELU_REACH)
    squared = ops.multiply(clamped, clamped)
    series = np.float32(_GELU_SERIES[-1])
    for coefficient in _GELU_SERIES[-2::-1]:
        series = ops.add(ops.multiply(squared, series), np.float32(coefficient))
    return ops.multiply(values, ops.add(ops.multiply(series, clamped), np.float32(0.5)))
