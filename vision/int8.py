"""Runs a linear layer that quantisation.py has rounded."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..annotation.arrays import Floats
from .activations import gelu
from .compiling import compiled
from .instructions import AHEAD, CHOSEN, multiply_tile
from .lanes import LANES, add_up, fused, load, spread, store
from .quantisation import BLOCK, CODE_LENGTH, PANEL, Rounded
from .sparse import Columns, after_gelu

_ROWS, _PANELS, _ZERO = CHOSEN.rows, CHOSEN.panels, CHOSEN.zero
_FIRST_HALF = (np.arange(LANES) % 4 < 2).astype(np.float32)
_CACHE_LINE = 64
_Coded = tuple[NDArray[np.uint8], Floats]
"""Codes (tiles, blocks, rows of a tile, BLOCK), and what a step of each is worth."""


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
    return _product(_coded(tokens, layer), layer)


@compiled
def _network(tokens: Floats, first: Rounded, second: Rounded) -> Floats:
    """The hidden values are made and coded a block at a time, so that they stay in the cache."""
    coded, hidden = _coded(tokens, first), _empty(len(tokens), len(second.gain))
    values = _aligned(len(hidden[0]) * _ROWS, BLOCK)
    for block in range(len(second.gain)):
        _multiply(coded, first, block * BLOCK // PANEL, values)
        gelu(values)
        _code(values, 0, second, block, hidden)
    return _product(hidden, second)


@compiled
def _empty(tokens: int, blocks: int) -> _Coded:
    shape = (-(-tokens // _ROWS), blocks, _ROWS)
    return np.empty((*shape, BLOCK), np.uint8), np.zeros(shape, np.float32)


@compiled
def _aligned(rows: int, columns: int) -> Floats:
    memory = np.empty(rows * columns + _CACHE_LINE // 4, np.float32)
    start = (_CACHE_LINE - np.int64(memory.ctypes.data) % _CACHE_LINE) // 4
    return memory[start : start + rows * columns].reshape(rows, columns)


@compiled
def _coded(tokens: Floats, layer: Rounded) -> _Coded:
    coded = _empty(len(tokens), len(layer.gain))
    for block in range(len(layer.gain)):
        _code(tokens, block * BLOCK, layer, block, coded)
    return coded


@compiled
def _code(tokens: Floats, first: int, layer: Rounded, block: int, coded: _Coded) -> None:
    (codes, steps), centre, gain = coded, layer.centre[block], layer.gain[block]
    for token in range(len(tokens)):
        values, squares = tokens[token, first:], spread(0)
        for part in range(BLOCK // LANES):
            moved = (load(values, part) - load(centre, part)) * load(gain, part)
            squares = fused(moved, moved, squares)
        half = squares * load(_FIRST_HALF, 0)
        length = np.sqrt(max(add_up(half), add_up(squares - half), np.float32(1e-30)))
        steps[token // _ROWS, block, token % _ROWS] = length / np.float32(CODE_LENGTH)
    for token in range(len(tokens)):
        values, own = tokens[token, first:], codes[token // _ROWS, block, token % _ROWS]
        factor = spread(np.float32(1) / steps[token // _ROWS, block, token % _ROWS])
        for part in range(BLOCK // LANES):
            moved = (load(values, part) - load(centre, part)) * load(gain, part)
            store(own, part, fused(moved, factor, spread(_ZERO)))


@compiled
def _product(coded: _Coded, layer: Rounded) -> Floats:
    result = _aligned(len(coded[0]) * _ROWS, len(layer.weights) * PANEL)
    _multiply(coded, layer, 0, result)
    return result


@compiled
def _multiply(coded: _Coded, layer: Rounded, first: int, result: Floats) -> None:
    """Fills the result with the outputs from one panel on."""
    multiply: Any = multiply_tile
    (codes, steps), weights = coded, layer.weights
    for panel in range(first, first + result.shape[1] // PANEL, _PANELS):
        parts = weights[panel], layer.sums[panel], layer.affine[panel]
        following = weights[min(panel + _PANELS, len(weights) - _PANELS)]
        for tile in range(len(codes)):
            # The weights come from main memory, so each tile fetches a part of the next ones.
            later = following[AHEAD * tile % (BLOCK // 4) :]
            target = result[tile * _ROWS :, (panel - first) * PANEL :]
            multiply(codes[tile], steps[tile], *parts, target, later)
