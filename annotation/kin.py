"""The default method: what the sources propose is merged, corrected and cut to a handful."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .impression import Photo
from .kin_settings import KinSettings
from .proposals import Proposal, Source
from .records import Annotation, Query, Tag

_DECIMALS = 4
# Some proposals are folded away or were rejected by the user, and others move up.
_SPARE = 20


class _Choice(NamedTuple):
    word: str
    score: float
    shown: bool
    proposal: Proposal


@dataclass(frozen=True)
class Kin:
    sources: Sequence[Source]
    settings: KinSettings
    top: int | None
    listed: Sequence[str]
    """Words that make up the number for `top`, if no source knows them."""
    identity: Callable[[str], str]
    """The same for all names of one word."""
    doubt: Callable[[Photo, str], float]
    """A factor on a word's probability, for the user's rejections and against insults."""

    def annotate(self, queries: Sequence[Query], explain: bool) -> list[Annotation]:
        count = (self.top or self.settings.m) + _SPARE
        photos = list(map(Photo, queries))
        proposed = [source.propose(photos, count) for source in self.sources]
        return [
            self._decide(photo, proposals, explain)
            for photo, *proposals in zip(photos, *proposed, strict=True)
        ]

    def _decide(self, photo: Photo, proposals: Sequence[Proposal], explain: bool) -> Annotation:
        choices: dict[str, _Choice] = {}
        for proposal in proposals:
            for word, (probability, bar) in proposal.words.items():
                identity = self.identity(word)
                score = probability * self.doubt(photo, word)
                choice = _Choice(word, score, score >= bar, proposal)
                if (rival := choices.get(identity)) is not None:
                    best = max(rival, choice, key=lambda each: each.score)
                    choice = best._replace(shown=rival.shown or choice.shown)
                choices[identity] = choice
        ranked = sorted(choices.values(), key=lambda each: -each.score)
        if self.top:
            kept = ranked[: self.top]
            unknown = [word for word in self.listed if self.identity(word) not in choices]
            tags = [Tag(each.word, each.score) for each in kept]
            tags += [Tag(word, 0.0) for word in unknown[: self.top - len(tags)]]
        else:
            kept = [each for each in ranked if each.shown][: self.settings.m]
            tags = [Tag(each.word, round(each.score, _DECIMALS)) for each in kept]
        reject = self.settings.reject
        return Annotation(
            tags,
            max((each.confidence for each in proposals), default=0.0),
            all(
                each.confidence < (each.reject if reject is None else reject) for each in proposals
            ),
            [each.proposal.reason(each.word) for each in kept] if explain else (),
        )
