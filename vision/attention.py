"""Multi-head attention, for sixteen queries at a time, so that their shares stay in the cache."""

import numpy as np

from ..annotation.arrays import Floats
from .compiling import compiled
from .lanes import LANES, fused, greater, load, spread, store
from .weights import HEADS, WIDTH

_HEAD = WIDTH // HEADS
_LEAST_LOGIT = -30.0
_SQUARINGS = 5
_EXP_SERIES = (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0)


@compiled
def attend(parts: Floats, bias: Floats, asking: int) -> Floats:
    """From each token's scaled query, key and value (tokens, 3 * width) to (queries, width).

    Only the tokens from `asking` on are queries. A key with a `bias` (heads, tokens) of log n
    counts n times.
    """
    count = len(parts)
    mixed = np.empty((count - asking, WIDTH), np.float32)
    keys, values = np.empty((count, _HEAD), np.float32), np.empty((count, _HEAD), np.float32)
    queries, sums = np.zeros((_HEAD, LANES), np.float32), np.empty((_HEAD, LANES), np.float32)
    shares, totals = np.empty((count, LANES), np.float32), np.empty((1, LANES), np.float32)
    for head in range(0, WIDTH, _HEAD):
        for token in range(count):
            key, value = parts[token, WIDTH + head :], parts[token, 2 * WIDTH + head :]
            for place in range(_HEAD):
                keys[token, place], values[token, place] = key[place], value[place]
        for first in range(asking, count, LANES):
            for lane in range(min(LANES, count - first)):
                query = parts[first + lane, head:]
                for place in range(_HEAD):
                    queries[place, lane] = query[place]
            _multiply(keys, queries, shares)
            _exponentiate(shares, bias[head // _HEAD], totals)
            _multiply(values.T, shares, sums)
            for lane in range(min(LANES, count - first)):
                result = mixed[first - asking + lane, head:]
                factor = np.float32(1) / totals[0, lane]
                for place in range(_HEAD):
                    result[place] = sums[place, lane] * factor
    return mixed


@compiled
def _multiply(left: Floats, right: Floats, result: Floats) -> None:
    """(rows, inner) times (inner, LANES), four rows at a time. The last may be done twice."""
    last = len(left) - 1
    for first in range(0, len(left), 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b, c, d = left[first], left[second], left[third], left[fourth]
        one = two = three = four = spread(0)
        for inner in range(len(right)):
            row = load(right, inner)
            one, two = fused(spread(a[inner]), row, one), fused(spread(b[inner]), row, two)
            three, four = fused(spread(c[inner]), row, three), fused(spread(d[inner]), row, four)
        store(result, first, one)
        store(result, second, two)
        store(result, third, three)
        store(result, fourth, four)


@compiled
def _exponentiate(logits: Floats, bias: Floats, totals: Floats) -> None:
    """The softmax of each column, in place, but for the division by its total."""
    peak, total = load(logits, 0) + spread(bias[0]), spread(0)
    for key in range(len(logits)):
        peak = greater(peak, load(logits, key) + spread(bias[key]))
    for key in range(len(logits)):
        logit = greater(load(logits, key) + spread(bias[key]) - peak, spread(_LEAST_LOGIT))
        small, power = logit * spread(0.5**_SQUARINGS), spread(0)
        for term in _EXP_SERIES:
            power = fused(power, small, spread(term))
        for _ in range(_SQUARINGS):
            power = power * power
        store(logits, key, power)
        total = total + power
    store(totals, 0, total)
