"""Words' probabilities with no examples, from prompts and from scenes that stand in for photos."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints
from .calibration import calibrated, log_odds, sigmoid
from .fusion import fuse
from .records import Query

SCENES = 64
"""How many scenes are retrieved for each view."""

_PROMPT_SCALE = 100
_SCENE_SCALE = 50
# Listed words compete with each other, and a little with all the others.
_UNLISTED_WEIGHT = 0.003
_BLANK_SIMILARITY = 0.89
_ANY_PERSON = 0.3
# Between these cosines, two prompts go from related words to translations or synonyms.
_TWINS = (0.92, 0.955)
_MOST_KINSHIP = 0.7
_BLOCK = 1000
_REMEMBERED = 64


def views(query: Query) -> Floats:
    """(views, dimensions) Unit vectors of the whole photo, and then of any regions."""
    assert query.vector is not None
    stacked = np.vstack([query.vector] if query.regions is None else [query.vector, query.regions])
    return stacked / np.maximum(np.linalg.norm(stacked, axis=1, keepdims=True), np.float32(1e-12))


class Listed(NamedTuple):
    """Words that a user named: some of the starter's, and others that have only a prompt."""

    known: Ints
    prompts: Floats
    """(others, dimensions)"""
    closed: bool
    """Whether they replace the vocabulary."""
    twins: Ints
    """(others,) The starter's word with the nearest prompt, such as "dog" for "Hund"."""
    kinship: Floats
    """(others,) How far each takes its twin's log-odds for its own."""


class Evidence(NamedTuple):
    known: Floats
    """(kinds, words) For the starter's words."""
    other: Floats
    """(kinds, others) For the other listed words."""


class Retrieved(NamedTuple):
    """Each view's nearest scenes, and their weights, which sum to 1. Both are (views, SCENES)."""

    rows: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Starter:
    """The starter corpus as arrays."""

    words: Sequence[str]
    prompts: Floats
    """(words, dimensions)"""
    prototypes: Floats
    """(words, dimensions) What the scenes of each word have in common."""
    families: csr_array
    """(words, words) Each row marks the word and all that are narrower."""
    sentences: Sequence[str]
    keywords: csr_array
    """(scenes, words), broader words included."""
    match: Callable[[Floats], tuple[Floats, Floats]]
    """Some vectors' cosines to the prompts less `mean_prompt`, and to the prototypes."""
    search: Callable[[Floats, int], tuple[Floats, Ints]]
    """The cosines and rows of the scenes nearest to some vectors."""
    rivals: Ints
    """(rivals, words) The most alike words that are neither broader nor narrower."""
    settings: Bools
    """(words,) Those for a whole picture, of which a region tells less than it does of a thing."""
    details: Bools
    """(words,) Those that are worth a tag only as a photo's subject."""
    blanks: Floats
    """(pictures, dimensions) Pictures of nothing."""
    person: int
    apes: Bools
    """(words,) What a photo that may show a person is never called."""
    fitted: Mapping[str, Floats]

    @cached_property
    def frequencies(self) -> Floats:
        """(words,) The share of the scenes that have each word."""
        return ((self.keywords.sum(axis=0) + 1) / len(self.sentences)).astype(np.float32)

    @cached_property
    def mean_prompt(self) -> Floats:
        return self.prompts.mean(axis=0)

    def listed(self, known: Ints, prompts: Floats, *, closed: bool) -> Listed:
        twins = np.zeros(len(prompts), np.int64)
        for start in range(0, len(prompts), _BLOCK):
            block = slice(start, start + _BLOCK)
            twins[block] = (prompts[block] @ self.prompts.T).argmax(axis=1)
        kinship = np.interp((prompts * self.prompts[twins]).sum(axis=1), _TWINS, (0, _MOST_KINSHIP))
        return Listed(known, prompts, closed, twins, kinship.astype(np.float32))

    def retrieve(self, photo: Floats) -> Retrieved:
        cosines, rows = self.search(photo, SCENES)
        weights = np.exp(_SCENE_SCALE * (cosines - cosines.max(axis=1, keepdims=True)))
        return Retrieved(rows, weights / weights.sum(axis=1, keepdims=True))

    def evidence(self, photo: Floats, listed: Listed | None = None) -> Evidence:
        others = self.prompts[:0] if listed is None else listed.prompts
        logits, typical = (_PROMPT_SCALE * each for each in self.match(photo))
        other_logits = _PROMPT_SCALE * photo @ np.subtract(others, self.mean_prompt).T
        peak = logits.max(axis=1, keepdims=True)
        mass, other_mass = np.exp(logits - peak), np.exp(np.minimum(other_logits - peak, 30))
        total = mass.sum(axis=1, keepdims=True)
        rows, weights = self.retrieve(photo)
        matches = _best(logits)
        # A narrow word adds to its broader words' share, where a plain softmax has it take away.
        known = [
            *matches,
            *(each - each[self.rivals].max(axis=0) for each in matches),
            *_best(typical),
            *_shares((self.families @ (mass / total).T).T, 1e-7),
            *_shares(fuse(weights, self.keywords[rows.ravel()]).toarray(), 1e-3),
            np.log(self.frequencies),
        ]
        other = [*_best(other_logits), *_shares(other_mass / (total + other_mass), 1e-7)]
        if listed is not None and listed.closed:
            rivals = np.hstack([mass[:, listed.known], other_mass, _UNLISTED_WEIGHT * total])
            rivalry = rivals.sum(axis=1, keepdims=True)
            known += _shares(mass / rivalry, 1e-7)
            other += _shares(other_mass / rivalry, 1e-7)
        return Evidence(np.stack(known), np.stack(other))

    def probabilities(self, photo: Floats, listed: Listed | None = None) -> Floats:
        """(words + others,) for one photo's views."""
        # The other sources ask again about the photos of a chunk.
        key, closed = hash(photo.tobytes()), listed is not None and listed.closed
        if listed is None and key in self._recent:
            return self._recent[key].copy()
        known, other = self.evidence(photo, listed)
        names = calibration_names(len(photo) > 1, closed)
        thing, setting, unknown = (self.fitted[name] for name in names)
        scores = np.where(self.settings, calibrated(known, setting), calibrated(known, thing))
        if scores[self.person] > _ANY_PERSON:
            np.put(scores, np.flatnonzero(self.apes), 0)
        if listed is not None:
            own, twins = log_odds(calibrated(other, unknown)), log_odds(scores[listed.twins])
            scores = np.hstack([scores, sigmoid(np.add(own, listed.kinship * (twins - own)))])
        scores *= self.substance(photo[0])
        if not closed:
            self._recent[key] = scores[: len(self.words)].copy()
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        return scores

    def substance(self, vector: Floats) -> Floats:
        """Near 0 for a blank, a lens cap or noise, and near 1 for a picture of anything."""
        return sigmoid(200 * (_BLANK_SIMILARITY - (self.blanks @ vector).max()))

    def cooccurrence(self, words: Ints) -> Floats:
        """As `Corpus.cooccurrence`. A word past the starter's occurs with none."""
        counts = np.zeros((*words.shape, words.shape[1]), np.float32)
        for query, chosen in enumerate(words):
            own = chosen < len(self.words)
            scenes = self._scenes_of_words[chosen[own]]
            counts[query][np.ix_(own, own)] = np.bitwise_count(scenes[:, None] & scenes).sum(axis=2)
        return counts

    @cached_property
    def _scenes_of_words(self) -> NDArray[np.uint64]:
        """(words, scenes / 64) A bit for each scene."""
        scenes, words = self.keywords.nonzero()
        bits = np.zeros((len(self.words), len(self.sentences) // 64 + 1), np.uint64)
        np.bitwise_or.at(bits, (words, scenes // 64), np.uint64(1) << (scenes % 64).astype("u8"))
        return bits

    @cached_property
    def _recent(self) -> dict[int, Floats]:
        return {}


def calibration_names(regions: bool, closed: bool) -> list[str]:
    """The keys in `Starter.fitted` for the starter's things and settings, and for other words."""
    case = f"{'regions' if regions else 'whole'}, {'listed' if closed else 'all'}"
    return [f"{kind}, {case}" for kind in ("things", "settings", "others")]


def _best(scores: Floats) -> list[Floats]:
    """Of (views, words), the whole photo's row and the best of the regions."""
    return [scores[0], scores[1:].max(axis=0)] if len(scores) > 1 else [scores[0]]


def _shares(shares: Floats, floor: float) -> list[Floats]:
    """Their square roots, and the logarithms of those and of the regions' mean."""
    best = _best(shares)
    pooled = [*best, shares[1:].mean(axis=0)] if len(shares) > 1 else best
    return [*map(np.sqrt, best), *(np.log(each + np.float32(floor)) for each in pooled)]
