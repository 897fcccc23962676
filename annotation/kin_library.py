"""The user's own keywords as a source of words, and the user's rejections as doubts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .calibration import calibrated
from .corpus import Corpus
from .kin_settings import KinSettings
from .kin_starter import implied
from .learning import LEAST_EXAMPLES, LEAST_STRENGTH, Learnt, distinctive, learn
from .proposals import WITNESSES, Proposal, Proposed, likeliest
from .records import Query, Reason, Witness
from .starter import Starter, views

THRESHOLD = 0.45
BACKGROUND = 400
"""How many of the library's photos stand for all that lack a word."""

_MOST_EXAMPLES = 200
_INSPECTED = 12
# A word is considered for a photo if one of its nearest tagged photos has it.
_NEAREST = 32
_SAME_PHOTO = 0.9999
# Between these cosines to a rejected photo, a word goes from untouched to gone.
_DOUBTED = (0.88, 0.95)


class Spelling(NamedTuple):
    """What a keyword's letters tell of it."""

    barred: bool
    """It is a person's name, a date or a note to self."""
    common: bool
    """It is a word of the starter, and so no name."""
    given_name: bool
    proper: bool
    """It has a capital, or is in a script that has none."""


class _Lesson(NamedTuple):
    learnt: Learnt
    rows: Ints
    common: bool


@dataclass(frozen=True, eq=False)
class Lessons:
    """What one state of the library teaches. A word is learnt when a photo first needs it."""

    starter: Starter
    tagged: Corpus
    background: Floats
    rejections: Callable[[str], Floats]
    """The vectors of the photos that a word was rejected for."""
    spelling: Callable[[str], Spelling]
    _lessons: dict[int, _Lesson | None] = field(default_factory=dict)

    def of(self, word: int) -> _Lesson | None:
        if word not in self._lessons:
            self._lessons[word] = self._learn(word)
        return self._lessons[word]

    def seen(self, vectors: Floats) -> Floats:
        return distinctive(vectors, self.starter.fitted["centre"])

    @cached_property
    def _background(self) -> Floats:
        """A small library can't show what other photos look like, so typical ones stand in."""
        return self.seen(np.vstack([self.background, self.starter.fitted["stand-ins"]]))

    def _learn(self, word: int) -> _Lesson | None:
        name, rows = self.tagged.words[word], self.tagged.entries_with(word)
        spelling = self.spelling(name)
        if spelling.barred or len(rows) < LEAST_EXAMPLES:
            return None
        rows = _spread(rows, _MOST_EXAMPLES)
        vectors = self.tagged.vectors(rows)
        if not spelling.common and self._may_name_a_person(vectors, spelling):
            return None
        examples = self.seen(vectors)
        untagged = self._background[(self._background @ examples.T).max(axis=1) < 0.99]
        learnt = learn(examples, self.seen(self.rejections(name)[-_MOST_EXAMPLES:]), untagged)
        return _Lesson(learnt, rows, spelling.common) if learnt.strength > LEAST_STRENGTH else None

    def _may_name_a_person(self, vectors: Floats, spelling: Spelling) -> bool:
        """Whether the examples show people, and no animal or sport that the word could be about."""
        starter = self.starter
        inspected = vectors[_spread(np.arange(len(vectors)), _INSPECTED)]
        scores = [implied(starter, starter.probabilities(views(Query(each)))) for each in inspected]
        shared = np.mean(scores, axis=0)
        animal = shared[starter.words.index("animal")]
        if shared[starter.person] < 0.4 or animal > min(shared[starter.person], 0.8):
            return False
        sport = starter.words.index("sport")
        sports = np.setdiff1d(starter.families[[sport]].indices, [sport])
        return spelling.given_name or spelling.proper or shared[sports].max() < 0.5


@dataclass(frozen=True)
class LibrarySource:
    lessons: Lessons
    settings: KinSettings
    spell: Callable[[str], str | None]
    """A keyword as it is offered, or None if it isn't."""
    confirmations: Mapping[str, Floats]
    """The vectors of the photos that each word was confirmed for."""

    def propose(self, queries: Sequence[Query], count: int) -> list[Proposal]:
        return [self._propose(views(query)) for query in queries]

    def _propose(self, photo: Floats) -> Proposal:
        lessons, tagged = self.lessons, self.lessons.tagged
        rows = tagged.search(photo[:1], _NEAREST).rows[0]
        seen, substance = lessons.seen(photo[:1]), float(lessons.starter.substance(photo[0]))
        scores: dict[str, float] = {}
        witnesses: dict[str, Callable[[], list[Witness]]] = {}
        for word in map(int, np.unique(tagged.keywords(rows).indices)):
            spelled = self.spell(tagged.words[word])
            if spelled is None or (lesson := lessons.of(word)) is None:
                continue
            evidence = lesson.learnt.evidence(seen)
            score = float(calibrated(evidence, lessons.starter.fitted["learnt"])[0])
            if lesson.common:
                # The starter knows the word, so a few examples add to it only where they are sure.
                score *= score
            scores[spelled] = score * substance
            witnesses[spelled] = partial(self._witnesses, lesson, seen[0])
        confidence = max(scores.values(), default=0)
        for word, photos in self.confirmations.items():
            if (photos @ photo[0]).max() > _SAME_PHOTO and (spelled := self.spell(word)):
                scores[spelled] = 1.0
        bar = THRESHOLD if self.settings.threshold is None else self.settings.threshold
        return Proposal(
            {word: Proposed(score, bar) for word, score in scores.items()},
            confidence,
            THRESHOLD,
            lambda word: Reason(word, witnesses.get(word, list)(), scores[word], scores[word]),
        )

    def _witnesses(self, lesson: _Lesson, seen: Floats) -> list[Witness]:
        weights = np.multiply(lesson.learnt.weights, lesson.learnt.examples @ seen)
        best = likeliest(weights, WITNESSES)
        named = zip(self.lessons.tagged.sources(lesson.rows[best]), weights[best], strict=True)
        return [Witness(*source, float(weight)) for source, weight in named]


def doubt(
    rejections: Mapping[str, Floats], identity: Callable[[str], str], query: Query, word: str
) -> float:
    """A factor by which a word that was rejected for one photo fades from its near twins."""
    photos = rejections.get(identity(word)) if rejections else None
    if photos is None:
        return 1
    return float(np.interp((photos @ views(query)[0]).max(), _DOUBTED, (1, 0)))


def _spread(rows: Ints, count: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(np.int64)]
