"""The default method: what the sources propose is merged, corrected and cut to a handful."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
    doubt: Callable[[Query, str], float]
    """The factor that the user's rejections put on a word's probability."""

    def annotate(self, queries: Sequence[Query], explain: bool) -> list[Annotation]:
        count = (self.top or self.settings.m) + _SPARE
        proposed = [source.propose(queries, count) for source in self.sources]
        return [
            self._decide(query, proposals, explain)
            for query, *proposals in zip(queries, *proposed, strict=True)
        ]

    def _decide(self, query: Query, proposals: Sequence[Proposal], explain: bool) -> Annotation:
        choices: dict[str, _Choice] = {}
        for proposal in proposals:
            for word, (probability, bar) in proposal.words.items():
                identity = self.identity(word)
                score = probability * self.doubt(query, word)
                choice = _Choice(word, score, score >= bar, proposal)
                rival = choices.get(identity, choice)
                best = max(rival, choice, key=lambda each: each.score)
                choices[identity] = best._replace(shown=rival.shown or choice.shown)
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
