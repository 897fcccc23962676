"""The pooling head, run on the whole photo and on windows of its patches."""

import numpy as np

from ..annotation.arrays import Bools
from .reference import GRID
from .runtime import ops, ov
from .transformer import HEADS, WIDTH, feed_forward, layer_norm, linear
from .weights import Weights


def _windows(side: int, starts: tuple[int, ...]) -> Bools:
    spans = [(np.arange(GRID) >= start) & (np.arange(GRID) < start + side) for start in starts]
    return np.array([np.outer(rows, columns).ravel() for rows in spans for columns in spans])


WINDOWS = np.vstack([_windows(GRID, (0,)), _windows(3, (0, 3, 6, 8, 11))])
"""(windows, patches). The first is the whole photo."""


def pool(tokens: ov.Node, head: Weights) -> ov.Node:
    """From final tokens (1, patches, width) to (1, windows, width)."""
    to_query, to_key, to_value = np.split(head["attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(head["attention.in_proj_bias"], 3)
    query = (to_query @ head["probe"].ravel() + query_bias).reshape(HEADS, -1)
    probes = np.einsum("hd,hdw->hw", query / 8, to_key.reshape(HEADS, -1, WIDTH))
    logits = ops.reshape(ops.matmul(probes, tokens, False, True), [HEADS, 1, -1], False)
    attention = ops.softmax(ops.add(logits, np.where(WINDOWS, 0, -1e4).astype(np.float32)), -1)
    pooled = ops.matmul(attention, tokens, False, False)
    values = ops.matmul(pooled, to_value.reshape(HEADS, -1, WIDTH), False, True)
    values = ops.add(
        ops.reshape(ops.transpose(values, [1, 0, 2]), [1, -1, WIDTH], False), value_bias
    )
    mixed = linear(values, head.affine("attention.out_proj"))
    return ops.add(mixed, feed_forward(layer_norm(mixed, head.affine("layernorm")), head))
