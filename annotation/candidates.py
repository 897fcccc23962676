"""The first half of every published method: scored words for a batch of photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints
from .confidence import NEIGHBOURS, mapped_confidence
from .corpus import Corpus
from .fusion import first_neighbours, fuse, neighbour_weights
from .keywords import keyword_scores
from .ranking import Ranking, inverse_sum, rank
from .records import Query
from .settings import MethodSettings


@dataclass(frozen=True, slots=True)
class Order:
    """What a stage is asked for."""

    queries: Sequence[Query]
    corpus: Corpus
    settings: MethodSettings
    depth: int
    """How many words to rank: the candidates, and any more that `top` asks for."""
    allowed: Bools | None

    def vectors(self) -> Floats:
        return np.array([query.vector for query in self.queries], np.float32)

    def weights(self, distances: Floats) -> Floats:
        [fitted] = self.corpus.fitted.get("sigma", [None])
        return neighbour_weights(distances, self.settings.sigma or fitted)


@dataclass(frozen=True, slots=True)
class Candidates:
    """What a stage answers."""

    ranking: Ranking
    confidence: Floats | None = None
    """(queries,) None leaves it to the candidates' coherence."""
    neighbours: tuple[Ints, Floats] | None = None
    """Their rows and weights, each (queries, neighbours)."""
    own_words: tuple[Sequence[str], Ints] | None = None
    """Where the ranking's words aren't the corpus's: their spellings, and their ids in it."""


def restart_vectors(order: Order, relevance: csr_array) -> Ranking:
    """The ranking, scaled so that the candidates sum to 1, as the restart vector v does.

    Words that aren't allowed count in that sum, or a lone allowed word would always score 1.
    """
    ranking = rank(relevance, order.depth, order.allowed)
    count = order.settings.candidates
    unmasked = ranking.first(count) if order.allowed is None else rank(relevance, count)
    return ranking.scaled(inverse_sum(unmasked.scores))


def by_search(order: Order) -> Candidates:
    """Retrieve similar images, score their keywords and merge them (sections 3.1 to 3.3)."""
    corpus, settings = order.corpus, order.settings
    found = corpus.search(order.vectors(), min(max(settings.s, NEIGHBOURS), len(corpus)))
    near = first_neighbours(found, settings.s)
    weights = order.weights(near.distances)
    relevance = fuse(weights, keyword_scores(corpus, near.rows, settings.scorer, settings.phrases))
    ranking = restart_vectors(order, relevance)
    return Candidates(ranking, mapped_confidence(corpus, found), (near.rows, weights))


def as_given(order: Order) -> Candidates:
    """The queries' own candidates, spelled as they came, whether or not the corpus has them."""
    given = [query.candidates or {} for query in order.queries]
    words = [word for each in given for word in each]
    ids = order.corpus.word_ids(words)
    # Scores of any size have to fit in single precision.
    peaks = [max(each.values(), default=0) or 1 for each in given]
    scores = [s / peak for each, peak in zip(given, peaks, strict=True) for s in each.values()]
    starts = np.cumsum([0, *map(len, given)])
    relevance = csr_array(
        (np.array(scores, np.float32), np.arange(len(words)), starts),
        shape=(len(given), max(len(words), 1)),
    )
    allowed = None if order.allowed is None else np.append(order.allowed, True)[ids]
    ranking = restart_vectors(replace(order, allowed=allowed), relevance)
    return Candidates(ranking, own_words=(words, ids))
