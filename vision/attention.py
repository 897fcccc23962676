"""Multi-head attention in integers of 16 bits, of which processors multiply twice as many.

Queries go sixteen at a time, so that their shares stay in the cache. Nothing can overflow: queries
and keys are no longer than `_MOST`, no value is greater, and a query's shares add up to it.
"""

import numpy as np

from ..annotation.arrays import Floats
from .compiling import compiled
from .lanes import LANES, dot, fused, greater, load, spread, store
from .pairs import Pairs, add_products, as_floats, pair
from .weights import HEADS, WIDTH

_HEAD = WIDTH // HEADS
_PARTS = _HEAD // LANES
_MOST = np.float32(2**15 - 8)
_SQUARINGS = 4
_EXP_SERIES = (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0)


@compiled
def attend(parts: Floats, bias: Floats, asking: int) -> Floats:
    """From each token's scaled query, key and value (tokens, 3 * width) to (queries, width).

    Only the tokens from `asking` on are queries. A key with a `bias` (heads, tokens) of log n
    counts n times.
    """
    count, steps = len(parts), _steps(parts)
    mixed = np.empty((count - asking, WIDTH), np.float32)
    queries, keys = np.empty((2, count, _HEAD // 2), np.float32)
    values = np.empty((_PARTS, (count + 1) // 2, LANES), np.float32)
    some = np.zeros((_HEAD // 2, LANES), np.float32)
    logits, shares = np.zeros((count + 1, LANES), np.float32), np.empty_like(values[0])
    sums = np.empty((LANES, LANES), np.float32)
    for head in range(HEADS):
        _pair_places(parts, head, steps[0, head], queries)
        _pair_places(parts, HEADS + head, steps[1, head], keys)
        _pair_tokens(parts, 2 * HEADS + head, steps[2, head], values)
        for first in range(asking, count, LANES):
            lanes = min(LANES, count - first)
            for lane in range(lanes):
                for place in range(len(some)):
                    some[place, lane] = queries[first + lane, place]
            _multiply(keys, some, steps[0, head] * steps[1, head], logits)
            _softmax(logits, bias[head], shares)
            for part in range(_PARTS):
                _multiply(shares.T[:lanes], values[part], steps[2, head] / _MOST, sums)
                for lane in range(lanes):
                    store(mixed[first - asking + lane], head * _PARTS + part, load(sums, lane))
    return mixed


@compiled
def _steps(parts: Floats) -> Floats:
    """(3, heads) What one is worth in the integers of the queries, keys and values."""
    peaks = np.full((3 * HEADS, _HEAD), 1e-9, np.float32)
    for token in range(len(parts)):
        for part in range(peaks.size // LANES):
            value = load(parts[token], part)
            store(peaks, part, greater(greater(value, spread(0) - value), load(peaks, part)))
    steps = np.empty(len(peaks), np.float32)
    for row, own in enumerate(peaks):
        steps[row] = (np.sqrt(dot(own, own)) if row < 2 * HEADS else own.max()) / _MOST
    return steps.reshape(3, HEADS)


@compiled
def _pair_places(parts: Floats, head: int, step: float, paired: Pairs) -> None:
    factor = spread(1 / step)
    for token in range(len(parts)):
        for part in range(_PARTS // 2):
            at = head * _PARTS + 2 * part
            both = load(parts[token], at) * factor, load(parts[token], at + 1) * factor
            store(paired[token], part, pair(*both))


@compiled
def _pair_tokens(parts: Floats, head: int, step: float, paired: Pairs) -> None:
    """A last token without a partner stands twice, and gets no share the second time."""
    factor = spread(1 / step)
    for token in range(0, len(parts), 2):
        one, other = parts[token], parts[min(token + 1, len(parts) - 1)]
        for part in range(_PARTS):
            at = head * _PARTS + part
            store(paired[part], token // 2, pair(load(one, at) * factor, load(other, at) * factor))


@compiled
def _multiply(left: Pairs, right: Pairs, scale: float, result: Floats) -> None:
    """(rows, inner) times (inner, LANES), four rows at a time. The last may be done twice."""
    last, factor = len(left) - 1, spread(scale)
    for first in range(0, len(left), 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b, c, d = left[first], left[second], left[third], left[fourth]
        one = two = three = four = spread(0)
        for inner in range(len(right)):
            row = load(right, inner)
            one = add_products(spread(a[inner]), row, one)
            two = add_products(spread(b[inner]), row, two)
            three = add_products(spread(c[inner]), row, three)
            four = add_products(spread(d[inner]), row, four)
        store(result, first, as_floats(one) * factor)
        store(result, second, as_floats(two) * factor)
        store(result, third, as_floats(three) * factor)
        store(result, fourth, as_floats(four) * factor)


@compiled
def _softmax(logits: Floats, bias: Floats, shares: Pairs) -> None:
    """Of each column. The logits, which end in a row of zeros, are used up."""
    peak, total = load(logits, 0) + spread(bias[0]), spread(0)
    for key in range(len(bias)):
        biased = load(logits, key) + spread(bias[key])
        store(logits, key, biased)
        peak = greater(peak, biased)
    for key in range(len(bias)):
        small = greater((load(logits, key) - peak) * spread(0.5**_SQUARINGS), spread(-1))
        power = spread(_EXP_SERIES[0])
        for term in range(1, len(_EXP_SERIES)):
            power = fused(power, small, spread(_EXP_SERIES[term]))
        for _ in range(_SQUARINGS):
            power = power * power
        store(logits, key, power)
        total = total + power
    factor = spread(_MOST) / total
    for key in range(0, len(bias), 2):
        store(shares, key // 2, pair(load(logits, key) * factor, load(logits, key + 1) * factor))
