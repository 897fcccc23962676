"""Words' probabilities from a corpus of examples: retrieve, weigh, fuse and calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .arrays import Floats, Ints
from .calibration import log_odds
from .corpus import Corpus, Neighbours
from .fusion import fuse, neighbour_weights
from .impression import Photo, probabilities
from .kernel import Kernel, distances, regress
from .starter import Starter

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


class Neighbourhood(NamedTuple):
    """Some queries' neighbours, weighed."""

    near: Neighbours
    keywords: csr_array
    """(queries × neighbours, corpus words)"""
    queries: Floats
    """(queries, dimensions)"""
    vectors: Floats
    """(queries, neighbours, dimensions)"""
    inverse: Floats
    """As in `Regression`."""
    weights: Floats
    """(queries, neighbours)"""


@dataclass(frozen=True)
class Examples:
    corpus: Corpus
    prior: Prior | None

    def around(self, queries: Floats, near: Neighbours, kernel: Kernel) -> Neighbourhood:
        keywords = self.corpus.keywords(near.rows.ravel())
        vectors = self.corpus.vectors(np.maximum(near.rows, 0))
        weights, inverse = regress(distances(queries, vectors, kernel.centre), kernel)
        return Neighbourhood(near, keywords, queries, vectors, inverse, weights * (near.rows >= 0))

    def gather(
        self,
        photos: Sequence[Photo],
        around: Neighbourhood,
        extra: Ints,
        own: csr_array | None = None,
    ) -> Gathered:
        """The evidence for the words that anything speaks for, and for the `extra` ones.

        For photos that are entries, `own` has their keywords, which the evidence must not betray.
        """
        near, keywords, weights = around.near, around.keywords, around.weights
        known = extra[:0] if self.prior is None else np.flatnonzero(self.prior.places >= 0)
        words = np.unique(np.hstack([keywords.indices, known, extra])).astype(np.int64)
        counts = keywords[:, words]
        present = counts.sign()
        fused = fuse(weights, present).toarray()
        closeness = neighbour_weights(near.distances, None)
        votes = fuse(closeness / closeness.sum(axis=1, keepdims=True), present).toarray()
        repeats = fuse(weights, counts.log1p()).toarray() - np.float32(np.log(2)) * fused
        others = self.corpus.frequencies[words] - (
            0 if own is None else own[:, words].toarray() > 0
        )
        frequency = np.log(np.maximum(others, 1) / len(self.corpus))
        strengths = [fused.clip(-0.2, 1.2), np.log(fused.clip(0, 1) + 0.01)]
        evidence = [
            *strengths,
            # The same support means more for a rare word than for a common one.
            *(each * (frequency - _MIDDLING_FREQUENCY) for each in strengths),
            np.log(votes + 0.002),
            repeats.clip(-1, 2),
            *self._prior_evidence(photos, around, words),
            frequency,
        ]
        return Gathered(words, np.stack(np.broadcast_arrays(*evidence), dtype=np.float32))

    def _prior_evidence(
        self, photos: Sequence[Photo], around: Neighbourhood, words: Ints
    ) -> list[Floats]:
        """Whether the starter knows the word, its log-odds, and how much better the word's prompt
        matches the query than it does the weighted neighbours."""
        if self.prior is None:
            return [np.zeros(len(words), np.float32)] * 3
        starter, places = self.prior.starter, self.prior.places[words]
        known = (places >= 0).astype(np.float32)
        scores = np.stack([probabilities(starter, photo)[places] for photo in photos])
        explained = np.vecmat(around.weights, around.vectors)
        novelty = np.stack([photo.views[0] for photo in photos]) - explained
        matches = 100 * novelty @ (starter.prompts[places] - starter.mean_prompt).T
        return [known, log_odds(scores) * known, matches * known]
