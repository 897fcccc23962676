"""The parts of a transformer that both towers are made of, as OpenVINO nodes."""

import numpy as np

from .runtime import ops, ov
from .weights import HEADS, QUERY_SCALE, WIDTH, Affine, Weights

Source = ov.Node | ov.Output


def linear(tokens: ov.Node, layer: Affine) -> ov.Node:
    weight = ops.constant(layer.weight, shared_memory=True)
    return ops.add(ops.matmul(tokens, weight, False, True), layer.bias)


def standardise(tokens: ov.Node) -> ov.Node:
    return ops.mvn(tokens, np.array([-1]), True, 1e-6, "inside_sqrt")


def layer_norm(tokens: ov.Node, norm: Affine) -> ov.Node:
    return ops.add(ops.multiply(standardise(tokens), norm.weight), norm.bias)


def split_heads(tokens: Source) -> ov.Node:
    """(batch, tokens, width) to (batch, heads, tokens, width of a head)."""
    return ops.transpose(ops.reshape(tokens, [0, 0, HEADS, WIDTH // HEADS], True), [0, 2, 1, 3])


def attend(queries: Source, keys: Source, values: Source, bias: ov.Node | None = None) -> ov.Node:
    """Multi-head attention for scaled queries. A bias of log n makes a key count n times."""
    logits = ops.matmul(split_heads(queries), split_heads(keys), False, True)
    attention = ops.softmax(logits if bias is None else ops.add(logits, bias), -1)
    mixed = ops.matmul(attention, split_heads(values), False, False)
    return ops.reshape(ops.transpose(mixed, [0, 2, 1, 3]), [0, 0, WIDTH], True)


def feed_forward(tokens: ov.Node, weights: Weights) -> ov.Node:
    hidden = ops.gelu(linear(tokens, weights.affine("mlp.fc1")), "tanh")
    return linear(hidden, weights.affine("mlp.fc2"))


def block(tokens: ov.Node, tower: Weights, index: int, wanted: int | None = None) -> ov.Node:
    """One layer in float, (batch, tokens, width) to the same, or to the one wanted position."""
    layer = tower.under(f"encoder.layers.{index}")
    normed = layer_norm(tokens, layer.affine("layer_norm1"))
    keys, values = (linear(normed, layer.affine(f"self_attn.{part}_proj")) for part in "kv")
    if wanted is not None:
        tokens, normed = ops.gather(tokens, [wanted], 1), ops.gather(normed, [wanted], 1)
    queries = ops.multiply(linear(normed, layer.affine("self_attn.q_proj")), QUERY_SCALE)
    mixed = attend(queries, keys, values)
    tokens = ops.add(tokens, linear(mixed, layer.affine("self_attn.out_proj")))
    return ops.add(tokens, feed_forward(layer_norm(tokens, layer.affine("layer_norm2")), layer))
