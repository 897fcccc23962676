"""The pooling head, run on the whole photo and on windows of its patches."""

import numpy as np

from .patches import GRID
from .runtime import ops, ov
from .transformer import feed_forward, layer_norm, linear
from .weights import HEADS, QUERY_SCALE, WIDTH, Affine, Weights

_SPANS = [np.isin(np.arange(GRID), range(start, start + 3)) for start in (0, 3, 6, 8, 11)]
WINDOWS = np.array([np.outer(rows, columns).ravel() for rows in _SPANS for columns in _SPANS])
"""(regions, patches): which patches make up each region."""


def pool(tokens: ov.Node, head: Weights) -> ov.Node:
    """From the patches' final tokens (1, patches, width) to unit vectors (1 + regions, width).

    The first is the photo's, pooled by attention. A region is the plain mean of its patches.
    """
    to_query, to_key, to_value = np.split(head["attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(head["attention.in_proj_bias"], 3)
    # There is one fixed query, so the keys fold into it, and values are taken after pooling.
    query = (to_query @ head["probe"].ravel() + query_bias).reshape(HEADS, -1)
    probes = np.einsum("hd,hdw->hw", query, to_key.reshape(HEADS, -1, WIDTH))
    attention = ops.softmax(ops.matmul(probes * QUERY_SCALE, tokens, False, True), -1)
    means = (WINDOWS / WINDOWS.sum(axis=1, keepdims=True)).astype(np.float32)
    pooled = ops.matmul(ops.concat([attention, ops.constant(means[None])], 1), tokens, False, False)
    values = ops.squeeze(linear(pooled, Affine(to_value, value_bias)), 0)
    by_head, regions = ops.variadic_split(values, 0, [HEADS, len(WINDOWS)]).outputs()
    own_part = np.eye(HEADS, dtype=np.float32).repeat(WIDTH // HEADS, axis=1)
    whole = ops.reduce_sum(ops.multiply(by_head, own_part), [0], True)
    mixed = linear(ops.concat([whole, regions], 0), head.affine("attention.out_proj"))
    vectors = ops.add(mixed, feed_forward(layer_norm(mixed, head.affine("layernorm")), head))
    return ops.normalize_l2(vectors, [1], 1e-12, "add")
