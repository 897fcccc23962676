"""The parts that both towers are made of. Their linear layers may be in float or in int8."""

from collections.abc import Callable, Mapping

import numpy as np

from ..annotation.arrays import Floats
from .activations import gelu, standardise
from .attention import attend
from .weights import HEADS

Layers = Mapping[str, Callable[[Floats], Floats]]
"""A tower's linear layers, by the names that linear_layers.py gives them."""


def attention(
    layers: Layers, index: int, tokens: Floats, bias: Floats | None = None, asking: int = 0
) -> Floats:
    """What attention adds to the tokens from `asking` on."""
    parts = layers[f"{index}.qkv"](standardise(tokens))
    bias = np.zeros((HEADS, len(tokens)), np.float32) if bias is None else bias
    return layers[f"{index}.out"](attend(parts, bias, asking))


def feed_forward(layers: Layers, index: int | str, tokens: Floats) -> Floats:
    """What the two-layer network adds to the tokens."""
    if whole := layers.get(f"{index}.mlp"):
        return whole(standardise(tokens))
    hidden = layers[f"{index}.fc1"](standardise(tokens))
    gelu(hidden)
    return layers[f"{index}.fc2"](hidden)
