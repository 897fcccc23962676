"""Runs a linear layer that quantisation.py has rounded."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..annotation.arrays import Floats
from .activations import gelu
from .codes import Coded, blank, code, code_block
from .compiling import compiled
from .instructions import CHOSEN
from .quantisation import BLOCK, PANEL, Rounded
from .sparse import Columns, after_gelu
from .tiles import AHEAD, multiply_tile

_ROWS, _PANELS, _CROSSES = CHOSEN.rows, CHOSEN.panels, CHOSEN.crosses
_CACHE_LINE = 64


def int8_layers(layers: Mapping[str, Rounded | Columns]) -> dict[str, Callable[[Floats], Floats]]:
    """Each `Rounded` as a function, and for each "fc1" and "fc2" an "mlp" that does both."""
    dense = {name: layer for name, layer in layers.items() if isinstance(layer, Rounded)}
    networks = [name.removesuffix(".fc1") for name in layers if name.endswith(".fc1")]
    return {name: partial(int8_linear, layer) for name, layer in dense.items()} | {
        f"{name}.mlp": partial(_int8_network, dense[f"{name}.fc1"], layers[f"{name}.fc2"])
        for name in networks
    }


def int8_linear(layer: Rounded, tokens: Floats) -> Floats:
    """(tokens, inputs) to (tokens, padded outputs). No row depends on the others."""
    return _linear(_inputs(layer, tokens), layer)[: len(tokens)]


def _int8_network(first: Rounded, second: Rounded | Columns, tokens: Floats) -> Floats:
    if isinstance(second, Columns):
        return after_gelu(int8_linear(first, tokens), second)
    return _network(_inputs(first, tokens), first, second)[: len(tokens)]


def _inputs(layer: Rounded, tokens: Floats) -> Floats:
    return np.ascontiguousarray(tokens, np.float32).reshape(len(tokens), layer.gain.size)


@compiled
def _linear(tokens: Floats, layer: Rounded) -> Floats:
    return _product(code(tokens, layer), layer)


@compiled
def _network(tokens: Floats, first: Rounded, second: Rounded) -> Floats:
    """The hidden values are made and coded a block at a time, so that they stay in the cache."""
    coded, hidden = code(tokens, first), blank(len(tokens), len(second.gain))
    values = _aligned(len(hidden.codes) * _ROWS, BLOCK)
    for block in range(len(second.gain)):
        _multiply(coded, first, block * BLOCK // PANEL, values)
        gelu(values)
        code_block(values, 0, second, block, hidden)
    return _product(hidden, second)


@compiled
def _aligned(rows: int, columns: int) -> Floats:
    memory = np.empty(rows * columns + _CACHE_LINE // 4, np.float32)
    start = (_CACHE_LINE - np.int64(memory.ctypes.data) % _CACHE_LINE) // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@compiled
def _product(coded: Coded, layer: Rounded) -> Floats:
    result = _aligned(len(coded.codes) * _ROWS, len(layer.weights) * PANEL)
    _multiply(coded, layer, 0, result)
    return result


@compiled
def _multiply(coded: Coded, layer: Rounded, first: int, result: Floats) -> None:
    """Fills the result with the outputs from one panel on."""
    multiply: Any = multiply_tile
    (codes, steps, origins), weights = coded, layer.weights
    sums = layer.crossed if _CROSSES else layer.sums
    for panel in range(first, first + result.shape[1] // PANEL, _PANELS):
        parts = weights[panel], sums[panel], layer.affine[panel]
        following = weights[min(panel + _PANELS, len(weights) - _PANELS)]
        for tile in range(len(codes)):
            # The weights come from main memory, so each tile fetches a part of the next ones.
            later = following[AHEAD * tile % (BLOCK // 4) :]
            target = result[tile * _ROWS :, (panel - first) * PANEL :]
            multiply(codes[tile], steps[tile], origins[tile], *parts, target, later)
