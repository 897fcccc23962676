"""From a photo's neighbours to the relevance of their keywords."""

import numpy as np
from scipy.sparse import csr_array

from .arrays import Floats, Ints
from .corpus import Corpus, Neighbours

# With no fitted σ, the farthest neighbour weighs e^-8 of the nearest.
_UNFITTED_DECAY = 8


def gaussian(distances: Floats, sigma: float | Floats) -> Floats:
    """Similarity from squared distances of any shape (eq. 8).

    The factor 1 / sqrt(2πσ²) is left out, since it cancels wherever the result is used.
    """
    # Tiny values would be subnormal numbers, on which arithmetic is very slow.
    exponent = distances / np.float32(-2 * np.square(sigma))
    return np.exp(exponent, out=np.zeros_like(exponent), where=exponent > -60)


def beyond_nearest(distances: Floats) -> Floats:
    """Squared distances (queries, neighbours), less each query's least."""
    nearest = distances[:, :1]
    return distances - np.where(np.isfinite(nearest), nearest, 0)


def reach(distances: Floats) -> Floats:
    """(queries, 1) How far the last neighbour lies beyond the first, in squared distance."""
    beyond = beyond_nearest(distances)
    return beyond.max(axis=1, keepdims=True, where=np.isfinite(beyond), initial=1e-12)


def neighbour_weights(distances: Floats, sigma: float | None) -> Floats:
    """Eq. 8 over its value at the nearest neighbour, which can't all underflow to zero."""
    width = sigma or np.sqrt(reach(distances) / np.float32(2 * _UNFITTED_DECAY))
    return gaussian(beyond_nearest(distances), width)


def fuse(weights: Floats, scores: csr_array, rows: Ints | None = None) -> csr_array:
    """Each keyword's relevance: its scores, summed with the neighbours' weights (eq. 7).

    `weights` is (queries, neighbours), `scores` is (queries × neighbours, words), and the result
    is (queries, words). With the neighbours' `rows`, `scores` is the whole corpus's.
    """
    queries, neighbours = weights.shape
    # With the scores' own index type, SciPy has nothing to convert.
    kind = scores.indptr.dtype
    places = np.arange(weights.size, dtype=kind) if rows is None else rows.astype(kind).ravel()
    starts = np.arange(queries + 1, dtype=kind) * neighbours
    shape = (queries, len(scores.indptr) - 1)
    return csr_array((weights.ravel(), places, starts), shape=shape) @ scores


def similar_entries(corpus: Corpus, rows: Ints, count: int) -> Neighbours:
    """The nearest other entries to some of the corpus's own. No entry is its own neighbour."""
    found = corpus.search(corpus.vectors(rows), min(count, max(len(corpus) - 1, 1)) + 1)
    others = np.argsort(found.rows == rows[:, None], axis=1, kind="stable")[:, :-1]
    return Neighbours(
        np.take_along_axis(found.rows, others, 1), np.take_along_axis(found.distances, others, 1)
    )


def first_neighbours(near: Neighbours, count: int) -> Neighbours:
    return Neighbours(near.rows[:, :count], near.distances[:, :count])
