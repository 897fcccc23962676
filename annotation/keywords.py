"""How relevant each keyword is to the entry that carries it.

Every matrix here is (entries, words).
"""

import numpy as np
from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints
from .corpus import Corpus

_BM25_K1 = 1.2
_BM25_B = 0.75
_LENGTH_SAMPLE = 1000


def occurrences(corpus: Corpus, rows: Ints, phrases: bool = False) -> csr_array:
    """occurrence(i, j) for rows of any shape, flattened. Mined phrases count only if asked for."""
    found = corpus.keywords(rows.ravel())
    if phrases or not corpus.phrases.any():
        return found
    return without(found, corpus.phrases[found.indices])


def prominence(occurrence: csr_array) -> csr_array:
    """Each keyword's share of its entry's occurrences (eq. 5)."""
    return with_values(occurrence, occurrence.data / _spread(occurrence, row_sums(occurrence)))


def if_ikf(occurrence: csr_array) -> csr_array:
    """Image frequency times inverse keyword frequency (eq. 6)."""
    size = np.diff(occurrence.indptr).astype(np.float32)
    return with_values(occurrence, occurrence.data / _spread(occurrence, np.log2(size + 1)))


def bm25(occurrence: csr_array, rarity: Floats, mean_length: float) -> csr_array:
    """Okapi BM25, with entries as the documents. `rarity` has a value for each stored one."""
    damping = _BM25_K1 * (1 - _BM25_B + _BM25_B * row_sums(occurrence) / mean_length)
    count = occurrence.data
    saturated = count * (_BM25_K1 + 1) / (count + _spread(occurrence, damping))
    return with_values(occurrence, rarity * saturated)


def rarity(corpus: Corpus, words: Ints) -> Floats:
    """BM25's inverse document frequency of each word, which is never zero."""
    entries = corpus.frequencies[words]
    return np.log1p((len(corpus) - entries + 0.5) / (entries + 0.5)).astype(np.float32)


def keyword_scores(corpus: Corpus, rows: Ints, scorer: str, phrases: bool) -> csr_array:
    """Score_relevance(i, j) for rows of any shape, flattened."""
    occurrence = occurrences(corpus, rows, phrases)
    if scorer != "bm25":
        return if_ikf(occurrence) if scorer == "if-ikf" else prominence(occurrence)
    lengths = row_sums(occurrences(corpus, corpus.sample(_LENGTH_SAMPLE), phrases))
    mean_length = float(lengths.mean()) if lengths.any() else 1
    return bm25(occurrence, rarity(corpus, occurrence.indices.astype(np.int64)), mean_length)


def unit_rows(matrix: csr_array) -> csr_array:
    """The rows at unit length, so that their products are cosines."""
    lengths = np.sqrt(row_sums(with_values(matrix, matrix.data**2)))
    return with_values(matrix, matrix.data / _spread(matrix, np.maximum(lengths, 1e-20)))


def row_sums(matrix: csr_array) -> Floats:
    return np.asarray(matrix.sum(axis=1), np.float32)


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """A matrix with other values in the same places."""
    values = values.astype(np.float32, copy=False)
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def without(matrix: csr_array, dropped: Bools) -> csr_array:
    """A matrix with some of its stored values left out."""
    kept = matrix.copy()
    kept.data *= ~dropped
    kept.eliminate_zeros()
    return kept


def _spread(matrix: csr_array, by_row: np.ndarray) -> np.ndarray:
    return np.repeat(by_row, np.diff(matrix.indptr))
