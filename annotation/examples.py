"""Words' probabilities from a corpus of examples: retrieve, weigh, fuse and calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .calibration import log_odds
from .corpus import Corpus, Neighbours
from .fusion import fuse, neighbour_weights
from .records import Query
from .starter import Starter, views

UNFITTED = {
    "kin ridge": np.array([0.1], np.float32),
    "kin calibration": np.array([4, 0.5, 0, 0, 0.3, 0, -0.2, 0.2, 0.3, 0, -1.2], np.float32),
    "kin decision": np.array([0.97, 0.3, 0], np.float32),
}
"""For a corpus too small to fit, and what a larger one's calibration starts from."""

_MIDDLING_FREQUENCY = np.log(0.01)


class Prior(NamedTuple):
    """The starter, for those of a corpus's words that it knows."""

    starter: Starter
    places: Ints
    """(corpus words,) Each word's place in the starter, or -1."""


class Gathered(NamedTuple):
    words: Ints
    """(words,) Those that some neighbour has, or that the starter knows."""
    evidence: Floats
    """(kinds, queries, words)"""


def ridge_weights(queries: Floats, neighbours: Floats, decay: float, ridge: float) -> Floats:
    """The weights w = (K + λI)^-1 k, by which a burst of near-identical photos counts once.

    K is the Gaussian kernel among the neighbours and k that to the query. `queries` is (queries,
    dimensions) and `neighbours` is (queries, neighbours, dimensions).
    """
    offsets = neighbours - queries[:, None]
    products = offsets @ offsets.transpose(0, 2, 1)
    to_query = np.diagonal(products, axis1=1, axis2=2)
    among = np.maximum(to_query[:, :, None] + to_query[:, None, :] - 2 * products, 0)
    system = np.exp(-np.minimum(decay * among, 50)) + ridge * np.eye(neighbours.shape[1])
    near = np.exp(-np.minimum(decay * to_query, 50))
    return np.linalg.solve(system, near[:, :, None])[:, :, 0].astype(np.float32)


@dataclass(frozen=True)
class Examples:
    corpus: Corpus
    prior: Prior | None

    def weights(self, vectors: Floats, near: Neighbours, decay: float, ridge: float) -> Floats:
        neighbours = self.corpus.vectors(np.maximum(near.rows, 0))
        return ridge_weights(vectors, neighbours, decay, ridge) * (near.rows >= 0)

    def gather(
        self, queries: Sequence[Query], near: Neighbours, weights: Floats, extra: Ints
    ) -> Gathered:
        """The evidence for the words that anything speaks for, and for the `extra` ones."""
        keywords = self.corpus.keywords(near.rows.ravel())
        known = extra[:0] if self.prior is None else np.flatnonzero(self.prior.places >= 0)
        words = np.unique(np.hstack([keywords.indices, known, extra])).astype(np.int64)
        counts = keywords[:, words]
        present = counts.sign()
        fused = fuse(weights, present).toarray()
        closeness = neighbour_weights(near.distances, None)
        votes = fuse(closeness / closeness.sum(axis=1, keepdims=True), present).toarray()
        repeats = fuse(weights, counts.log1p()).toarray() - np.float32(np.log(2)) * fused
        frequency = np.log(np.maximum(self.corpus.frequencies[words], 1) / len(self.corpus))
        strengths = [fused.clip(-0.2, 1.2), np.log(fused.clip(0, 1) + 0.01)]
        evidence = [
            *strengths,
            # The same support means more for a rare word than for a common one.
            *(each * (frequency - _MIDDLING_FREQUENCY) for each in strengths),
            np.log(votes + 0.002),
            repeats.clip(-1, 2),
            *self._prior_evidence(queries, near, weights, words),
            frequency,
        ]
        return Gathered(words, np.stack(np.broadcast_arrays(*evidence), dtype=np.float32))

    def _prior_evidence(
        self, queries: Sequence[Query], near: Neighbours, weights: Floats, words: Ints
    ) -> list[Floats]:
        """Whether the starter knows the word, its log-odds, and how much better the word's prompt
        matches the query than it does the weighted neighbours."""
        if self.prior is None:
            return [np.zeros(len(words), np.float32)] * 3
        starter, places = self.prior.starter, self.prior.places[words]
        photos, known = list(map(views, queries)), (places >= 0).astype(np.float32)
        scores = np.stack([starter.probabilities(photo)[places] for photo in photos])
        explained = (weights[:, None] @ self.corpus.vectors(np.maximum(near.rows, 0)))[:, 0]
        novelty = np.stack([photo[0] for photo in photos]) - explained
        matches = 100 * novelty @ (starter.prompts[places] - starter.mean_prompt).T
        return [known, log_odds(scores) * known, matches * known]
