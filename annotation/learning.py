"""Learning one word from a few photos that have it, among many that may or may not."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats

LEAST_EXAMPLES = 3
LEAST_STRENGTH = 0.14
"""Below it, the examples share too little to tell them from other photos."""

_EXAMPLE_RIDGE = 1
_BACKGROUND_RIDGE = 0.5
# An untagged photo that scores this share of what the examples do may well show the word too.
_SUSPECT = 0.7
_ROUNDS = 2


def distinctive(vectors: Floats, centre: Floats) -> Floats:
    """Unit vectors, (..., dimensions), of what sets photos apart from photos at large."""
    moved = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True) - centre
    return moved / np.linalg.norm(moved, axis=-1, keepdims=True)


def likeness(photos: Floats) -> float:
    """The mean cosine between two of some `distinctive` vectors."""
    return float((np.square(photos.sum(axis=0)).sum() / len(photos) - 1) / (len(photos) - 1))


@dataclass(frozen=True)
class Learnt:
    """A direction along which the examples, each left out in turn, score 1 on average."""

    direction: Floats
    examples: Floats
    """(examples, dimensions)"""
    weights: Floats
    """(examples,)"""
    strength: float
    """What that average was before scaling: high where the examples share much."""
    crowding: float
    """The score that the best twentieth of the other photos pass."""

    def evidence(self, photos: Floats) -> Floats:
        """(kinds, photos) from (photos, views, dimensions): first the whole, then the best view."""
        scores = (photos @ self.direction).clip(-1, 1.3)
        kinds = (scores[:, 0], scores.max(axis=1), min(self.strength, 0.3), self.crowding)
        return np.stack(np.broadcast_arrays(*kinds), dtype=np.float32)


def learn(examples: Floats, counter_examples: Floats, untagged: Floats) -> Learnt:
    """Ridge regression from `distinctive` vectors to 1 for the examples and 0 for the others.

    People tag sparsely, so the untagged photos that resemble the examples are left out of it.
    """
    others = untagged[:0]
    learnt = _regress(examples, counter_examples, others)
    for _ in range(_ROUNDS):
        others = untagged[untagged @ learnt.direction < _SUSPECT]
        learnt = _regress(examples, counter_examples, others)
    return learnt


def _regress(examples: Floats, counter_examples: Floats, background: Floats) -> Learnt:
    photos, count = np.vstack([examples, counter_examples, background]), len(examples)
    truth = (np.arange(len(photos)) < count).astype(np.float32)
    ridges = np.where(truth > 0, _EXAMPLE_RIDGE, _BACKGROUND_RIDGE).astype(np.float32)
    inverse = np.linalg.inv(photos @ photos.T + np.diag(ridges))
    weights = inverse @ truth
    left_out = truth - weights / np.diagonal(inverse)
    strength = max(float(left_out[:count].mean()), 0.02)
    left_out /= strength
    crowding = float(np.quantile(left_out[count:], 0.95)) if len(photos) > count else 0.0
    weights = (weights / strength).astype(np.float32)
    return Learnt(np.matmul(weights, photos), examples, weights[:count], strength, crowding)
