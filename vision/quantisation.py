"""Rounds a linear layer to int8, given the ranges of its inputs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..annotation.arrays import Floats
from .weights import Affine

Rounded = Mapping[str, NDArray[Any]]
"""A layer's arrays. An input x is coded as (x - low) / step, rounded to a byte."""

_TOP_CODE = np.float32(255)
_GELU_FLOOR = np.float32(-0.17)


def dense_coding(weight: Floats, lowest: Floats, highest: Floats) -> tuple[Floats, Floats]:
    """Each input's low and step, with its range in the middle of the codes."""
    span = _spans(weight, highest - lowest, 0.5, 0.9)
    return (lowest + highest - span) / np.float32(2), span / _TOP_CODE


def sparse_coding(weight: Floats, highest: Floats, first: bool) -> tuple[Floats, Floats]:
    """The same for inputs that come from GELU, most of which are zero and have to stay zero.

    After the first layer, a neuron that was quiet in calibration may answer strongly to another
    subject, so all get much the same range.
    """
    ranges = np.maximum(highest, np.median(highest)) - _GELU_FLOOR
    step = _spans(weight, ranges, *((0.9, 0.9) if first else (0.3, 0.995))) / _TOP_CODE
    return step * np.rint(_GELU_FLOOR / step), step


def _spans(weight: Floats, ranges: Floats, strength: float, covered: float) -> Floats:
    """SmoothQuant: share the rounding error between inputs and weights, but clip no input."""
    ranges = np.maximum(ranges, 1e-4)
    spans = ranges**strength / (np.linalg.norm(weight, axis=0) + 1e-6) ** (1 - strength)
    return np.maximum(spans * np.quantile(ranges / spans, covered), ranges)


def round_layer(layer: Affine, low: Floats, step: Floats, mean: Floats) -> Rounded:
    """The layer in int8, with a bias that makes it exact for the mean input."""
    weight = layer.weight * step
    # Without VNNI, each two neighbouring products are added in 16 bits. If two weights add up to
    # at most 128, that can't saturate, and every processor works with the same integers.
    pairs = np.abs(weight[:, ::2] + weight[:, 1::2])
    scale = np.maximum(np.abs(weight).max(axis=1), pairs.max(axis=1)) / 127
    rounded = np.rint(weight / scale[:, None])
    bias = layer.bias + layer.weight @ mean - rounded @ ((mean - low) / step) * scale
    floats = {"low": low, "step": step, "scale": scale, "bias": bias}
    arrays = {name: array.astype(np.float32) for name, array in floats.items()}
    return {"weight": rounded.astype(np.int8), **arrays}
