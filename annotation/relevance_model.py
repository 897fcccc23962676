"""The cross-media relevance model (Jeon, Lavrenko and Manmatha 2003), on blobs."""

import numpy as np
from scipy.sparse import csr_array

from .arrays import Floats
from .candidates import Candidates, Order
from .keywords import occurrences, row_sums, with_values
from .ranking import inverse_sum, rank


def image_posterior(queries: csr_array, blobs: csr_array, sizes: Floats, beta: float) -> Floats:
    """The product of P(b | J) over a query's blobs, scaled to sum to 1 over the images J.

    P(b | J) = (1 - β) #(b, J) / |J| + β #(b, T) / |T|. `queries` is (queries, blobs), `blobs` is
    (images, blobs), `sizes` is |J|, and the result is (queries, images).
    """
    background = beta * blobs.sum(axis=0)[blobs.indices] / sizes.sum()
    own = (1 - beta) * blobs.data / np.repeat(sizes, np.diff(blobs.indptr))
    # Over its background P(b | J) is 1 wherever J lacks b, so the logarithms are sparse.
    logs = (queries @ with_values(blobs, np.log1p(own / background)).T).toarray()
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True)) * (sizes > 0)
    return likelihood * inverse_sum(likelihood)


def word_probability(posterior: Floats, words: csr_array, sizes: Floats, alpha: float) -> Floats:
    """P(w | b1 … bm), (queries, words), which sums to 1 (eq. 2 of the refinement paper).

    P(w | J) = (1 - α) #(w, J) / |J| + α #(w, T) / |T|, and `words` is (images, words).
    """
    own = np.divide(posterior, sizes, out=np.zeros_like(posterior), where=sizes > 0) @ words
    joint = (1 - alpha) * own + alpha * words.sum(axis=0) / max(sizes.sum(), 1)
    return joint * inverse_sum(joint)


def by_relevance_model(order: Order) -> Candidates:
    """The most probable words. Confidence is the probability that the candidates hold."""
    settings, blobs = order.settings, order.corpus.blobs()
    images, kinds = blobs.shape
    words = occurrences(order.corpus, np.arange(images), settings.phrases)
    sizes = row_sums(blobs) + row_sums(words)
    # A blob that no image has would make every image impossible.
    known = [[b for b in query.blobs or () if 0 <= b < kinds] for query in order.queries]
    columns = np.array([blob for each in known for blob in each], np.int64)
    queries = csr_array(
        (np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, known)])),
        shape=(len(known), kinds),
    )
    posterior = image_posterior(queries, blobs, sizes, settings.beta)
    probability = csr_array(word_probability(posterior, words, sizes, settings.alpha))
    held = rank(probability, settings.candidates).scores.sum(axis=1).clip(0, 1)
    informed = queries @ blobs.sum(axis=0) > 0
    ranking = rank(probability, order.depth, order.allowed)
    rows = np.broadcast_to(np.arange(images), posterior.shape)
    return Candidates(
        ranking if settings.c == 1 else ranking.scaled(1 / np.maximum(held, 1e-30)[:, None]),
        held * informed,
        (rows, posterior),
    )
