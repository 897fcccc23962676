"""The starter corpus as arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints
from .calibration import sigmoid

SCENES = 64
"""How many scenes are retrieved for each view."""

_SCENE_SCALE = 50
_BLANK_SIMILARITY = 0.89
# Between these cosines, two prompts go from related words to translations or synonyms.
_TWINS = (0.92, 0.955)
_MOST_KINSHIP = 0.7
_BLOCK = 1000


class Listed(NamedTuple):
    """Words that a user named: some of the starter's, and others that have only a prompt."""

    known: Ints
    prompts: Floats
    """(others, dimensions) Less `Starter.mean_prompt`."""
    closed: bool
    """Whether they replace the vocabulary."""
    twins: Ints
    """(others,) The starter's word with the nearest prompt, such as "dog" for "Hund"."""
    kinship: Floats
    """(others,) How far each takes its twin's log-odds for its own."""


class Retrieved(NamedTuple):
    """Each view's nearest scenes, and their weights, which sum to 1. Both are (views, SCENES)."""

    rows: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class Starter:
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
        return Listed(known, prompts - self.mean_prompt, closed, twins, kinship.astype(np.float32))

    def retrieve(self, views: Floats) -> Retrieved:
        cosines, rows = self.search(views, SCENES)
        weights = np.exp(_SCENE_SCALE * (cosines - cosines.max(axis=1, keepdims=True)))
        return Retrieved(rows, weights / weights.sum(axis=1, keepdims=True))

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
