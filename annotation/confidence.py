"""How far a photo's tags can be trusted."""

import numpy as np
from scipy.sparse import csr_array

from .arrays import Floats, Ints
from .corpus import Corpus, Neighbours
from .fusion import first_neighbours, fuse, gaussian, similar_entries
from .keywords import occurrences, row_sums, unit_rows

NEIGHBOURS = 50
"""The size of the similar image sets in eqs. 12 and 13. Larger ones blur the map."""
_BATCH = 512


def consistency(similarity: Floats, keywords: csr_array, neighbours: csr_array) -> Floats:
    """Each entry's sum, over its neighbours, of visual times semantic similarity (eq. 12).

    `similarity` is (entries, neighbours), `keywords` is (entries, words) and `neighbours` is
    (entries × neighbours, words). The result is (entries,).
    """
    return row_sums(csr_array(fuse(similarity, unit_rows(neighbours)) * unit_rows(keywords)))


def confidence(similarity: Floats, consistency: Floats) -> Floats:
    """How far each query's neighbours agree on their keywords (eq. 13).

    Both arguments are (queries, neighbours); the result is (queries,).
    """
    return (similarity * consistency).sum(axis=1)


def consistency_map(corpus: Corpus, rows: Ints, sigma: float | None = None) -> Floats:
    """(rows,) Eq. 12 for some entries, by default with the fitted σ. Without any, it is zero."""
    values = np.zeros(len(rows), np.float32)
    if sigma is None and "confidence" not in corpus.fitted:
        return values
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        near = similar_entries(corpus, batch, NEIGHBOURS)
        values[start : start + _BATCH] = consistency(
            gaussian(near.distances, sigma or corpus.fitted["confidence"][0]),
            occurrences(corpus, batch),
            occurrences(corpus, near.rows),
        )
    return values


def mapped_confidence(corpus: Corpus, near: Neighbours) -> Floats | None:
    """(queries,) Eq. 13 in [0, 1], or None for a corpus that has no consistency map.

    The scale keeps eq. 13's order, and tells roughly what share of the entries score less.
    """
    if "confidence" not in corpus.fitted:
        return None
    sigma, centre, spread = corpus.fitted["confidence"]
    rows, distances = first_neighbours(near, NEIGHBOURS)
    raw = confidence(gaussian(distances, sigma), corpus.consistency(rows))
    odds = np.exp(np.clip((logarithm(raw) - centre) / spread, -80, 80))
    return odds / (1 + odds)


def logarithm(raw: Floats) -> Floats:
    """Of eq. 13, which may be zero."""
    return np.log(np.maximum(raw, np.float32(1e-37)))


def coherence(similarity: Floats, scores: Floats) -> Floats:
    """(queries,) The mean similarity of two candidates drawn by score, in [0, 1].

    It stands in where there is no consistency map. `similarity` is (queries, n, n), and
    `scores` is (queries, n).
    """
    share = scores / np.maximum(scores.sum(axis=1, keepdims=True), 1e-30)
    with_self = np.maximum(similarity, np.eye(scores.shape[1], dtype=np.float32))
    return np.einsum("qi,qij,qj->q", share, with_self, share).clip(0, 1)
