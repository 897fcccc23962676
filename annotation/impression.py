"""Words' probabilities with no examples, from prompts and from scenes that stand in for photos."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .calibration import calibrated, log_odds, sigmoid
from .fusion import fuse
from .records import Query
from .starter import Listed, Starter

_PROMPT_SCALE = 100
# Listed words compete with each other, and a little with all the others.
_UNLISTED_WEIGHT = np.float32(0.003)
_ANY_PERSON = 0.3
_SUBJECTS = 3


class Evidence(NamedTuple):
    known: Floats
    """(kinds, words) For the starter's words."""
    other: Floats
    """(kinds, others) For the other listed words."""
    totals: Floats
    """(views, 1) The logarithm of the softmax's denominator."""


class Impression(NamedTuple):
    """What the starter makes of a photo, whatever words are asked for."""

    scores: Floats
    """(words,) Before `Starter.substance`."""
    totals: Floats
    subjects: Ints
    """The words whose prompts best match the photo as a whole."""


@dataclass(eq=False)
class Photo:
    """A query on its way through `kin`. What several sources ask of it is worked out once."""

    query: Query
    _impression: Impression | None = None

    @cached_property
    def views(self) -> Floats:
        """(views, dimensions) Unit vectors of the whole photo, and then of any regions."""
        vector, regions = self.query.vector, self.query.regions
        assert vector is not None
        stacked = np.vstack([vector] if regions is None else [vector, regions])
        return stacked / np.linalg.norm(stacked, axis=1, keepdims=True).clip(min=1e-12)

    def impression(self, starter: Starter) -> Impression:
        if self._impression is None:
            known, _, totals = evidence(starter, self.views)
            subjects = np.argpartition(known[0], -_SUBJECTS)[-_SUBJECTS:].copy()
            scores = _known_scores(starter, known, calibration_names(len(self.views) > 1, False))
            self._impression = Impression(scores, totals, subjects)
        return self._impression


def probabilities(starter: Starter, photo: Photo, listed: Listed | None = None) -> Floats:
    """(words + others,)"""
    views, closed = photo.views, listed is not None and listed.closed
    names = calibration_names(len(views) > 1, closed)
    if closed:
        known, other, _ = evidence(starter, views, listed)
        scores = _known_scores(starter, known, names)
    else:
        (scores, totals, _), other = photo.impression(starter), None
        if listed is not None and len(listed.prompts):
            other = np.stack(_other_evidence(views, listed.prompts, totals)[0])
    if listed is not None and other is not None:
        own = log_odds(calibrated(other, starter.fitted[names[2]]))
        twins = log_odds(scores[listed.twins])
        scores = np.hstack([scores, sigmoid(np.add(own, listed.kinship * (twins - own)))])
    return scores * starter.substance(views[0])


def evidence(starter: Starter, views: Floats, closed: Listed | None = None) -> Evidence:
    """A `closed` list replaces the vocabulary, which adds the kinds for its words' competition."""
    logits, typical = (_PROMPT_SCALE * each for each in starter.match(views))
    peaks = logits.max(axis=1, keepdims=True)
    shares = np.exp(logits - peaks)
    sums = shares.sum(axis=1, keepdims=True)
    shares /= sums
    (rows, weights), matches, totals = starter.retrieve(views), _best(logits), peaks + np.log(sums)
    # A narrow word adds to its broader words' share, where a plain softmax has it take away.
    known = [
        *matches,
        *(each - each.take(starter.rivals).max(axis=0) for each in matches),
        *_best(typical),
        *_shares((starter.families @ shares.T).T, 1e-7),
        *_shares(fuse(weights, starter.keywords, rows).toarray(), 1e-3),
        np.log(starter.frequencies),
    ]
    if closed is None:
        return Evidence(np.stack(known), np.empty((0, 0), np.float32), totals)
    other, odds = _other_evidence(views, closed.prompts, totals)
    rivals = np.hstack([shares[:, closed.known], odds])
    rivalry = rivals.sum(axis=1, keepdims=True) + _UNLISTED_WEIGHT
    known += _shares(shares / rivalry, 1e-7)
    other += _shares(odds / rivalry, 1e-7)
    return Evidence(np.stack(known), np.stack(other), totals)


def insults(starter: Starter, photo: Photo, word: int) -> bool:
    """Whether one of the starter's words would call a person an ape, whoever proposes it."""
    return bool(starter.apes[word]) and not photo.impression(starter).scores[word]


def calibration_names(regions: bool, closed: bool) -> list[str]:
    """The keys in `Starter.fitted` for the starter's things and settings, and for other words."""
    case = f"{'regions' if regions else 'whole'}, {'listed' if closed else 'all'}"
    return [f"{kind}, {case}" for kind in ("things", "settings", "others")]


def _known_scores(starter: Starter, known: Floats, names: list[str]) -> Floats:
    thing, setting = (calibrated(known, starter.fitted[name]) for name in names[:2])
    scores = np.where(starter.settings, setting, thing)
    if scores[starter.person] > _ANY_PERSON:
        np.put(scores, np.flatnonzero(starter.apes), 0)
    return scores


def _other_evidence(views: Floats, prompts: Floats, totals: Floats) -> tuple[list[Floats], Floats]:
    """The kinds that need no list, and each word's odds against the starter's (views, others)."""
    logits = _PROMPT_SCALE * views @ prompts.T
    odds = np.exp(np.minimum(logits - totals, 30))
    return [*_best(logits), *_shares(np.divide(odds, 1 + odds), 1e-7)], odds


def _best(scores: Floats) -> list[Floats]:
    """Of (views, words), the whole photo's row and the best of the regions."""
    return [scores[0], scores[1:].max(axis=0)] if len(scores) > 1 else [scores[0]]


def _shares(shares: Floats, floor: float) -> list[Floats]:
    """Their square roots, and the logarithms of those and of the regions' mean."""
    best = _best(shares := np.ascontiguousarray(shares))
    pooled = [*best, shares[1:].mean(axis=0)] if len(shares) > 1 else best
    return [*map(np.sqrt, best), *(np.log(each + np.float32(floor)) for each in pooled)]
