"""A second look at a photo's likeliest words, with evidence too costly to gather for all."""

from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints
from .calibration import calibrated, log_odds
from .examples import Neighbourhood, Prior
from .fusion import neighbour_weights
from .kernel import misses
from .proposals import likeliest

_REVIEWED = 30
# A share of the neighbours' closeness that is too little to tell from none.
_FEW = 0.003


class Review(NamedTuple):
    places: Ints
    """(queries, reviewed) Among the candidates."""
    evidence: Floats
    """(kinds, queries, reviewed) The candidates' own kinds, and then the review's."""
    carried: Bools
    """(queries, reviewed) Whether any neighbour has the word. If not, the review doesn't count."""

    def applied(self, first: Floats, coefficients: Floats) -> Floats:
        """(queries, candidates) The first probabilities, with the review's where it has one."""
        revised = first.copy()
        queries, _ = np.nonzero(self.carried)
        second = calibrated(self.evidence[:, self.carried], coefficients)
        revised[queries, self.places[self.carried]] = second
        return revised


def review(
    prior: Prior | None, around: Neighbourhood, words: Ints, evidence: Floats, first: Floats
) -> Review:
    """The candidate `words` and their `first` probabilities are (queries, candidates)."""
    places = likeliest(first, _REVIEWED)
    words, first = np.take_along_axis(words, places, 1), np.take_along_axis(first, places, 1)
    carriers = _carriers(around, words)
    closeness = np.sqrt(neighbour_weights(around.near.distances, None))[:, :, None]
    closeness /= closeness.sum(axis=1, keepdims=True)
    missed = misses(around.inverse, carriers)
    # Where the neighbours can't tell each other's word, they tell less of the photo's too.
    noise = np.sqrt((closeness * np.square(missed)).sum(axis=1))
    kinds = [
        *np.take_along_axis(evidence, places[None], 2),
        noise,
        noise * log_odds(first),
        _company(closeness, carriers, first),
        *_leads(prior, around, words, [closeness * carriers, closeness * (1 - carriers)]),
    ]
    return Review(places, np.stack(kinds, dtype=np.float32), carriers.sum(axis=1) > 0)


def _carriers(around: Neighbourhood, words: Ints) -> Floats:
    """(queries, neighbours, words) 1 where the neighbour has the word."""
    queries, neighbours = around.weights.shape
    entries = np.arange(queries * neighbours)[:, None]
    counts = around.keywords[entries, words.repeat(neighbours, axis=0)].toarray()
    return np.sign(counts).reshape(queries, neighbours, words.shape[1])


def _company(closeness: Floats, carriers: Floats, first: Floats) -> Floats:
    """How much more often than by chance the neighbours have a word with the other likely ones."""
    together = (closeness * carriers).transpose(0, 2, 1) @ carriers
    shares = np.diagonal(together, axis1=1, axis2=2)
    chance = shares[:, :, None] * shares[:, None, :]
    affinity = np.log((together + _FEW) / (chance + _FEW))
    return np.matvec(affinity * ~np.eye(first.shape[1], dtype=np.bool_), first)


def _leads(
    prior: Prior | None, around: Neighbourhood, words: Ints, groups: list[Floats]
) -> list[Floats]:
    """How much better a word's prompt and prototype match the photo than some of its neighbours.

    Each group is the weights of those neighbours, (queries, neighbours, words).
    """
    if prior is None:
        return [np.zeros(words.shape, np.float32)] * (2 * len(groups))
    starter, places = prior.starter, prior.places[words]
    leads = []
    for directions in (starter.prompts[places] - starter.mean_prompt, starter.prototypes[places]):
        scaled = (np.float32(100) * (places >= 0)[:, :, None] * directions).transpose(0, 2, 1)
        lead = around.queries[:, None] @ scaled - around.vectors @ scaled
        leads += [(each * lead).sum(axis=1) / (each.sum(axis=1) + _FEW) for each in groups]
    return leads
