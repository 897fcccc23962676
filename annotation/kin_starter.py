"""The starter as a source of words: broader words follow, and near-synonyms fold into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from .arrays import Bools, Floats, Ints
from .impression import Photo, probabilities
from .kin_settings import KinSettings
from .proposals import WITNESSES, Proposal, Proposed, likeliest, refined
from .records import Reason, Witness
from .starter import Listed, Starter
from .walk import similarity

THRESHOLD = 0.65
REJECT = 0.55

# Words are rivals if their prompts are this alike, and the scenes seldom have them together.
_ALIKE = 0.925
_SELDOM = 0.12


@dataclass(frozen=True)
class StarterSource:
    starter: Starter
    settings: KinSettings
    listed: Listed
    spellings: Sequence[str]
    """Of the words on offer."""
    places: Ints
    """Where each stands among the starter's words, followed by the other listed words."""

    def propose(self, photos: Sequence[Photo], count: int) -> list[Proposal]:
        return [self._propose(photo, count) for photo in photos]

    def _propose(self, photo: Photo, count: int) -> Proposal:
        starter, settings = self.starter, self.settings
        before = probabilities(starter, photo, self.listed)
        c = float(starter.fitted["c"][0]) if settings.c is None else settings.c
        walked = refined(before[None], starter.cooccurrence, c)[0]
        scores = implied(starter, walked)
        best = likeliest(scores[self.places], count)
        # A broader word that only follows from a narrower one comes after it.
        best = best[np.lexsort((-walked[self.places[best]], -scores[self.places[best]]))]
        chosen = self.places[best]
        threshold = THRESHOLD if settings.threshold is None else settings.threshold
        bars = np.full(len(chosen), threshold)
        if not self.listed.closed:
            # Among all words, so that denying one doesn't bring out the rival that it had beaten.
            shown = likeliest(scores[: len(starter.words)], count)
            shown = shown[scores[shown] >= threshold]
            hidden = shown[_folded(starter, shown) | _incidental(starter, photo, shown)]
            bars[np.isin(chosen, hidden)] = inf
        places = dict(
            zip((self.spellings[int(each)] for each in best), chosen.tolist(), strict=True)
        )

        def reason(word: str) -> Reason:
            place = places[word]
            cause = _narrowest_cause(starter, walked, place)
            implied_by = None if cause == place else starter.words[cause]
            witnesses = _witnesses(starter, photo.views, cause)
            return Reason(word, witnesses, float(before[cause]), float(walked[cause]), implied_by)

        proposed = map(Proposed, scores[chosen].tolist(), bars.tolist())
        confidence = float(np.sort(scores)[-3:].mean())
        return Proposal(dict(zip(places, proposed, strict=True)), confidence, REJECT, reason)


def implied(starter: Starter, scores: Floats) -> Floats:
    """(words + others,) A word is at least as likely as each of its narrower words."""
    families = starter.families
    raised = np.maximum.reduceat(scores[families.indices], families.indptr[:-1])
    return np.hstack([raised, scores[len(raised) :]])


def _folded(starter: Starter, words: Ints) -> Bools:
    """Which of some words, best first, are a rival of an earlier one."""
    related = starter.families[words].toarray()[:, words] > 0
    prompts = starter.prompts[words]
    apart = similarity(starter.cooccurrence(words[None]))[0] < _SELDOM
    rivals = (prompts @ prompts.T > _ALIKE) & apart
    folded = np.zeros(len(words), np.bool_)
    for place in range(len(words)):
        folded[place] = (rivals[place, :place] & ~folded[:place]).any()
    # A word stays if a narrower one that stays implies it.
    return np.count_nonzero(related[:, ~folded], axis=1) == 0


def _incidental(starter: Starter, photo: Photo, words: Ints) -> Bools:
    """Which of some words are details that the photo as a whole is not about."""
    return starter.details[words] & ~np.isin(words, photo.impression(starter).subjects)


def _narrowest_cause(starter: Starter, scores: Floats, word: int) -> int:
    if word >= len(starter.words):
        return word
    family = starter.families[[word]].indices
    return int(family[scores[family].argmax()]) if scores[family].max() > scores[word] else word


def _witnesses(starter: Starter, views: Floats, word: int) -> list[Witness]:
    """The word's scenes, by their weight for the view that speaks most for it."""
    if word >= len(starter.words):
        return []
    rows, weights = starter.retrieve(views)
    votes = weights * starter.keywords[rows.ravel()][:, [word]].toarray().reshape(rows.shape)
    view = votes.sum(axis=1).argmax()
    return [
        Witness("starter", starter.sentences[int(rows[view, place])], float(votes[view, place]))
        for place in likeliest(votes[view], WITNESSES)
        if votes[view, place] > 0
    ]
