"""What each of `kin`'s sources of words says of a photo."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import Floats, Ints
from .impression import Photo
from .records import Reason
from .walk import similarity, walk

WALKED = 24
"""How many of a photo's likeliest words the walk joins."""
RESTARTS = (0.3, 0.5, 0.7, 0.9, 0.97)
"""The values of c that fitting chooses from."""
WITNESSES = 5


class Proposed(NamedTuple):
    probability: float
    bar: float
    """The probability from which the word is shown."""


class Proposal(NamedTuple):
    words: Mapping[str, Proposed]
    confidence: float
    reject: float
    """The confidence below which the source doesn't understand the photo."""
    reason: Callable[[str], Reason]


class Source(Protocol):
    def propose(self, photos: Sequence[Photo], count: int) -> list[Proposal]:
        """At least each photo's `count` likeliest words, where the source has so many."""
        ...


def likeliest(probabilities: Floats, count: int) -> Ints:
    """The places of each row's `count` highest values, highest first."""
    count = min(count, probabilities.shape[-1])
    places = np.argpartition(-probabilities, max(count - 1, 0), axis=-1)[..., :count]
    places.sort()
    order = np.argsort(-np.take_along_axis(probabilities, places, -1), kind="stable")
    return np.take_along_axis(places, order, -1)


def refined(probabilities: Floats, cooccurrence: Callable[[Ints], Floats], c: float) -> Floats:
    """(queries, words) The probabilities, with their odds scaled as the walk scales them.

    A word outside the walk's graph is scaled by c, as if no edge led to it.
    """
    words = likeliest(probabilities, WALKED)
    restart = np.maximum(np.take_along_axis(probabilities, words, 1), 1e-9)
    gains = np.full_like(probabilities, max(c, 1e-4))
    np.put_along_axis(gains, words, walk(similarity(cooccurrence(words)), restart, c) / restart, 1)
    odds = probabilities * gains
    return np.divide(odds, 1 - probabilities + odds)
