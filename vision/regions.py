"""The pooling head, run on the whole photo and on windows of its patches."""

import numpy as np

from ..annotation.arrays import Floats, Ints
from .activations import standardise
from .patches import GRID
from .transformer import Layers, feed_forward
from .weights import HEADS, WIDTH

_SPANS = [np.isin(np.arange(GRID), range(start, start + 3)) for start in (0, 3, 6, 8, 11)]
_WINDOWS = np.array([np.outer(rows, columns).ravel() for rows in _SPANS for columns in _SPANS])
MEANS = (_WINDOWS / _WINDOWS.sum(axis=1, keepdims=True)).astype(np.float32)
"""(regions, patches): each patch's share in each region."""


def pool(layers: Layers, tokens: Floats, owners: Ints) -> Floats:
    """From the final tokens, and each patch's among them, to unit vectors (1 + regions, width).

    The first is the photo's, pooled by attention. A region is the plain mean of its patches.
    """
    tokens = standardise(tokens)
    logits = layers["head.probes"](tokens)[owners, :HEADS].T
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    # Values are linear in the tokens, so they are taken after pooling.
    mixtures = np.vstack([shares, MEANS]) @ np.eye(len(tokens), dtype=np.float32)[owners]
    values = layers["head.value"](mixtures @ tokens)
    whole = values[np.arange(HEADS).repeat(WIDTH // HEADS), np.arange(WIDTH)]
    mixed = layers["head.out"](np.vstack([whole, values[HEADS:]]))
    vectors = mixed + feed_forward(layers, "head", mixed)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
