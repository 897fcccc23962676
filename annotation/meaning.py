"""The starter words that a learnt word probably stands for, going by its examples."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .learning import likeness
from .proposals import likeliest
from .starter import Starter

_WORDS = 5
# The starter misses a word in some photos that show it, so one example can't rule the word out.
_MISSED = 0.1
# Of two words that fit the examples, the rarer is the less likely to do so by chance.
_RARITY = 0.25
# Several words may be true of all examples. What they look like tells the subject from its setting.
_LOOK, _SETTING = 4, 0.2
_LEAST_SUPPORT = np.log(0.45)
_SHARPNESS = 10
# A photo is of the examples' kind from this share of their match with the words' prompts.
_OF_THE_KIND = 0.75
# Photos picked at random may all be of a kind that is more common than this.
_MOST_COMMON = 0.12
# How alike two photos of one kind usually are, and at most if they don't share a subject.
_USUAL_LIKENESS, _MOST_LIKENESS = 0.4, 0.5
# Between these leads in likeness, the examples go from typical of their kind to a part of it.
_NARROWER = (0.06, 0.14)


class Meaning(NamedTuple):
    words: Ints
    """Likeliest first."""
    weights: Floats
    trust: float
    """From 1 if the word is as broad as these, to 0 if it is one dog among dogs."""

    def evidence(self, learnt: Floats, scores: Floats) -> Floats:
        """`Learnt.evidence` and one more kind, from the starter's (photos, words) scores."""
        return np.vstack([learnt, scores[:, self.words] @ self.weights])

    def cause(self, starter: Starter, scores: Floats) -> str | None:
        """The likeliest word, if it is trusted and a photo's (words,) scores have it."""
        word = int(self.words[0])
        return starter.words[word] if self.trust * scores[word] > 0.5 else None


def meaning(
    starter: Starter, scores: Floats, examples: Floats, counter_examples: Floats, untagged: Floats
) -> Meaning | None:
    """From the starter's (examples, words) scores, and `distinctive` vectors as for `learn`.

    None if no words set the examples apart, or the examples are a narrow part of what those name.
    """
    support, typical = np.log(scores + _MISSED).mean(axis=0), examples.mean(axis=0)
    fit = support - _RARITY * np.log(starter.frequencies)
    fit += _LOOK * (starter.prototypes @ typical) - _SETTING * starter.settings
    words = likeliest(fit, _WORDS)
    weights = np.exp(_SHARPNESS * (fit[words] - fit[words[0]]))
    weights /= weights.sum()
    prompt = weights @ starter.prompts[words] - starter.mean_prompt
    kind, rejected = (
        photos[photos @ prompt > _OF_THE_KIND * typical @ prompt]
        for photos in (untagged, counter_examples)
    )
    expected = min(np.append(kind @ typical, _USUAL_LIKENESS).mean(), _MOST_LIKENESS)
    breadth = np.interp(likeness(examples) - expected, _NARROWER, (1, 0))
    # A rejected photo of the kind shows that the word is narrower; two outweigh five examples.
    agreement = (len(examples) / (len(examples) + len(rejected))) ** 3
    if (
        support[words[0]] < _LEAST_SUPPORT
        or len(kind) > _MOST_COMMON * len(untagged)
        or not breadth
    ):
        return None
    return Meaning(words, weights, float(breadth * agreement))
