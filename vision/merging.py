"""Token merging: the later layers see one token for each group of patches that are alike."""

import numpy as np

from ..annotation.arrays import Floats, Ints
from .runtime import ops, ov
from .transformer import standardise

TOKENS_KEPT = {4: 172, 6: 132, 8: 100}
"""How many tokens remain after the attention of these layers, counted from 0."""


def compare(tokens: ov.Node, importance: Floats, metric: Floats) -> list[ov.Node]:
    """Each token's log importance, and the inner products of all in the metric.

    Calibration fits both to the gradient of the photo's vector: `importance` (width,) predicts
    how strongly it depends on a token, and `metric` (width, rank) on which directions.
    """
    standard = standardise(tokens)
    projected = ops.matmul(standard, metric, False, False)
    return [
        ops.matmul(standard, importance, False, False),
        ops.matmul(projected, projected, False, True),
    ]


def group(products: Floats, weights: Floats, count: int) -> Ints:
    """Ward's clustering of weighted points: each one's group, from 0 to `count` - 1."""
    weights, squares = weights.copy(), products.diagonal()
    costs = (squares[:, None] + squares - 2 * products) / (1 / weights[:, None] + 1 / weights)
    np.fill_diagonal(costs, np.inf)
    groups = np.arange(len(weights))
    for _ in range(len(weights) - count):
        kept, gone = divmod(int(costs.argmin()), len(weights))
        joint = (weights[kept] + weights) * costs[kept] + (weights[gone] + weights) * costs[gone]
        weights[kept] += weights[gone]
        joint = (joint - weights * costs[kept, gone]) / (weights[kept] + weights)
        costs[kept] = costs[:, kept] = joint
        costs[gone] = costs[:, gone] = np.inf
        groups[groups == gone] = kept
    return np.unique(groups, return_inverse=True)[1]


def merge(tokens: Floats, weights: Floats, groups: Ints) -> Floats:
    """Each group's weighted mean, stretched back to its members' mean length."""
    means = np.zeros((groups.max() + 1, tokens.shape[1]), np.float32)
    shares = (weights / np.bincount(groups, weights)[groups]).astype(np.float32)
    for index, token in zip(groups, tokens * shares[:, None], strict=True):
        means[index] += token
    lengths = np.bincount(groups, shares * np.linalg.norm(tokens, axis=1))
    return means * (lengths / np.linalg.norm(means, axis=1)).astype(np.float32)[:, None]
