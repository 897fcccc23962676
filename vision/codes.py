"""Turns tokens into the bytes that a rounded layer multiplies. quantisation.py has the rules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..annotation.arrays import Floats
from .compiling import compiled, inlined
from .instructions import CHOSEN
from .lanes import LANES, add_up, fused, greater, greatest, load, nearest, spread, store
from .quantisation import BLOCK, CODE_LENGTH, CODE_PEAK, CROSSED, Rounded

_ROWS, _ZERO, _CROSSES = CHOSEN.rows, CHOSEN.zero, CHOSEN.crosses
_PARTS = BLOCK // LANES
_FIRST_HALF = (np.arange(LANES) % 4 < 2).astype(np.float32)
_CROSSED = ((np.arange(LANES) < CROSSED) & _CROSSES).astype(np.float32)
_BY_LENGTH, _BY_PEAK = np.float32(CODE_LENGTH**-2), np.float32(CODE_PEAK**-2)


class Coded(NamedTuple):
    """Tokens in tiles, of as many rows as the processor multiplies at once."""

    codes: NDArray[np.uint8]
    """(tiles, blocks, rows, BLOCK)"""
    steps: Floats
    """(tiles, blocks, rows) What a code of 1 is worth."""
    origins: Floats
    """(tiles, rows) Takes off the products of codes with each other, which crossing adds."""


@compiled
def blank(tokens: int, blocks: int) -> Coded:
    tiles = -(-tokens // _ROWS)
    steps = np.zeros((tiles, blocks, _ROWS), np.float32)
    origins = np.zeros((tiles, _ROWS), np.float32)
    return Coded(np.empty((*steps.shape, BLOCK), np.uint8), steps, origins)


@compiled
def code(tokens: Floats, layer: Rounded) -> Coded:
    coded = blank(len(tokens), len(layer.gain))
    for block in range(len(layer.gain)):
        code_block(tokens, block * BLOCK, layer, block, coded)
    return coded


@compiled
def code_block(tokens: Floats, first: int, layer: Rounded, block: int, coded: Coded) -> None:
    """Fills one block, from the tokens' values from `first` on."""
    centre, gain = layer.centre[block], layer.gain[block]
    mixed = np.empty((_ROWS, BLOCK), np.float32)
    for tile in range(len(coded.codes)):
        rows, steps = min(_ROWS, len(tokens) - tile * _ROWS), coded.steps[tile, block]
        for row in range(rows):
            _mix(tokens[tile * _ROWS + row, first:], centre, gain, mixed[row])
            steps[row] = _step(mixed[row])
        for row in range(rows):
            surplus = _round(mixed[row], steps[row], coded.codes[tile, block, row])
            coded.origins[tile, row] -= surplus * steps[row]


@inlined
def _mix(values: Floats, centre: Floats, gain: Floats, mixed: Floats) -> None:
    """The fast Hadamard transform of the eight parts, each of which is LANES long."""
    for part in range(_PARTS):
        store(mixed, part, (load(values, part) - load(centre, part)) * load(gain, part))
    for stage in range(3):
        for pair in range(_PARTS // 2):
            low = pair + (pair >> stage << stage)
            one, other = load(mixed, low), load(mixed, low + (1 << stage))
            store(mixed, low, one + other)
            store(mixed, low + (1 << stage), one - other)


@inlined
def _step(mixed: Floats) -> np.float32:
    squares, peaks = spread(0), spread(1e-30)
    for part in range(_PARTS):
        square = load(mixed, part) * load(mixed, part)
        squares, peaks = squares + square, greater(peaks, square)
    half = squares * load(_FIRST_HALF, 0)
    longest = max(add_up(half), add_up(squares - half))
    return np.sqrt(max(longest * _BY_LENGTH, greatest(peaks) * _BY_PEAK))


@inlined
def _round(mixed: Floats, step: np.float32, codes: NDArray[np.uint8]) -> np.float32:
    """Returns the sum of the crossed codes' products. The second of two has a sign."""
    factor, zero, crossed = spread(np.float32(1) / step), spread(_ZERO), load(_CROSSED, 0)
    products = spread(0)
    for part in range(0, _PARTS, 2):
        one = fused(load(mixed, part), factor, zero)
        other = fused(load(mixed, part + 1), factor, zero - zero * crossed)
        store(codes, part, one)
        store(codes, part + 1, other)
        products = fused(nearest(one), nearest(other), products)
    return add_up(products * crossed) if _CROSSES else np.float32(0)
