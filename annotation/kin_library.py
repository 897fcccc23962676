"""The user's own keywords as a source of words, and the user's rejections as doubts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints
from .calibration import calibrated
from .corpus import Corpus
from .impression import Photo, probabilities
from .kin_settings import KinSettings
from .kin_starter import implied
from .learning import LEAST_EXAMPLES, LEAST_STRENGTH, Learnt, distinctive, learn, likeness
from .meaning import Meaning, meaning
from .proposals import WITNESSES, Proposal, Proposed, likeliest
from .records import Query, Reason, Witness
from .starter import Starter

THRESHOLD = 0.45
BACKGROUND = 400
"""How many of the library's photos stand for all that lack a word."""
HOPELESS = 0.3
"""The starter isn't asked about a photo whose best view scores less along a word's direction."""

_MOST_EXAMPLES = 200
_INSPECTED = 12
# A word is considered for a photo if one of its nearest tagged photos has it.
_NEAREST = 32
_SAME_PHOTO = 0.9999
# Without regions, the starter gives "person" up to about 0.7 for an airplane or a train alone.
_POSSIBLE, _CERTAIN = 0.4, 0.8
# Photos of strangers at one sport are seldom this alike, and those of one player usually are.
_ONE_PLAYER = 0.7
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
    meaning: Meaning | None
    rows: Ints
    common: bool

    def probability(self, starter: Starter, seen: Floats, known: Callable[[], Floats]) -> float:
        """For one photo's `distinctive` views, and its scores for the starter's words."""
        evidence = self.learnt.evidence(seen[None])
        score = float(calibrated(evidence, starter.fitted["learnt"])[0])
        if self.meaning is not None and evidence[1, 0] > HOPELESS:
            evidence = self.meaning.evidence(evidence, known()[None])
            meant = float(calibrated(evidence, starter.fitted["meant"])[0])
            score += self.meaning.trust * (meant - score)
        # Where the starter knows the word, a few examples add to it only if they are sure.
        return score * score if self.common else score


@dataclass(frozen=True, eq=False)
class Lessons:
    """What one state of the library teaches. A word is learnt when a photo first needs it."""

    starter: Starter
    tagged: Corpus
    background: Floats
    rejections: Callable[[str], Floats]
    """The vectors of the photos that a word was rejected for."""
    spelling: Callable[[str], Spelling]
    regions: Callable[[Ints], Sequence[Floats | None]]
    """Of some of the tagged photos."""
    _lessons: dict[int, _Lesson | None] = field(default_factory=dict)

    def of(self, word: int) -> _Lesson | None:
        if word not in self._lessons:
            self._lessons[word] = self._learn(word)
        return self._lessons[word]

    def seen(self, vectors: Floats) -> Floats:
        return distinctive(vectors, self.starter.fitted["centre"])

    def known(self, photo: Photo) -> Floats:
        """(words,) The starter's scores."""
        return implied(self.starter, probabilities(self.starter, photo))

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
        examples = self.seen(vectors)
        untagged = self._background[(self._background @ examples.T).max(axis=1) < 0.99]
        photos = examples, self.seen(self.rejections(name)[-_MOST_EXAMPLES:]), untagged
        meant = None
        if not spelling.common:
            some = _spread(np.arange(len(rows)), _INSPECTED)
            shared = np.median([self.known(Photo(Query(each))) for each in vectors[some]], axis=0)
            if _may_name_a_person(self.starter, shared, likeness(examples), spelling):
                return None
            if not _may_name_an_animal(self.starter, shared, spelling):
                inspected = map(Query, vectors[some], self.regions(rows[some]))
                scores = np.stack([self.known(Photo(each)) for each in inspected])
                meant = meaning(self.starter, scores, *photos)
        learnt = learn(*photos)
        if meant is None and learnt.strength < LEAST_STRENGTH:
            return None
        return _Lesson(learnt, meant, rows, spelling.common)


def _may_name_a_person(starter: Starter, shared: Floats, alike: float, spelling: Spelling) -> bool:
    """Whether the examples show people, and no animal or sport that the word could be about.

    `shared` are their median scores for the starter's words, and `alike` is their `likeness`.
    """
    person, animal = shared[starter.person], shared[starter.words.index("animal")]
    if spelling.given_name:
        return person > max(animal, _POSSIBLE)
    if person < _CERTAIN or animal > _CERTAIN:
        return False
    sport = starter.words.index("sport")
    sports = np.setdiff1d(starter.families[[sport]].indices, [sport])
    return spelling.proper or shared[sports].max() < 0.5 or alike > _ONE_PLAYER


def _may_name_an_animal(starter: Starter, shared: Floats, spelling: Spelling) -> bool:
    named = spelling.given_name or spelling.proper
    return named and shared[starter.words.index("animal")] > _POSSIBLE


@dataclass(frozen=True)
class LibrarySource:
    lessons: Lessons
    settings: KinSettings
    spell: Callable[[str], str | None]
    """A keyword as it is offered, or None if it isn't."""
    confirmations: Mapping[str, Floats]
    """The vectors of the photos that each word was confirmed for."""

    def propose(self, photos: Sequence[Photo], count: int) -> list[Proposal]:
        return list(map(self._propose, photos))

    def _propose(self, photo: Photo) -> Proposal:
        lessons, tagged, views = self.lessons, self.lessons.tagged, photo.views
        rows = tagged.search(views[:1], _NEAREST).rows[0]
        seen, substance = lessons.seen(views), float(lessons.starter.substance(views[0]))
        known = cache(partial(lessons.known, photo))
        scores: dict[str, float] = {}
        taught: dict[str, _Lesson] = {}
        for word in map(int, np.unique(tagged.keywords(rows).indices)):
            spelled = self.spell(tagged.words[word])
            if spelled is None or (lesson := lessons.of(word)) is None:
                continue
            scores[spelled] = lesson.probability(lessons.starter, seen, known) * substance
            taught[spelled] = lesson
        confidence = max(scores.values(), default=0)
        for word, photos in self.confirmations.items():
            if (photos @ views[0]).max() > _SAME_PHOTO and (spelled := self.spell(word)):
                scores[spelled] = 1.0
        bar = THRESHOLD if self.settings.threshold is None else self.settings.threshold

        def reason(word: str) -> Reason:
            if (lesson := taught.get(word)) is None:
                return Reason(word, [], scores[word], scores[word])
            cause = lesson.meaning and lesson.meaning.cause(lessons.starter, known())
            return Reason(word, self._witnesses(lesson, seen), scores[word], scores[word], cause)

        proposed = {word: Proposed(score, bar) for word, score in scores.items()}
        return Proposal(proposed, confidence, THRESHOLD, reason)

    def _witnesses(self, lesson: _Lesson, seen: Floats) -> list[Witness]:
        view = seen[(seen @ lesson.learnt.direction).argmax()]
        weights = np.multiply(lesson.learnt.weights, lesson.learnt.examples @ view)
        best = likeliest(weights, WITNESSES)
        named = zip(self.lessons.tagged.sources(lesson.rows[best]), weights[best], strict=True)
        return [Witness(*source, float(weight)) for source, weight in named]


def doubt(
    rejections: Mapping[str, Floats], identity: Callable[[str], str], photo: Photo, word: str
) -> float:
    """A factor by which a word that was rejected for one photo fades from its near twins."""
    photos = rejections.get(identity(word)) if rejections else None
    if photos is None:
        return 1
    return float(np.interp((photos @ photo.views[0]).max(), _DOUBTED, (1, 0)))


def _spread(rows: Ints, count: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(np.int64)]
