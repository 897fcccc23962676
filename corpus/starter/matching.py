"""Which of the starter's words a keyword stands for."""

from functools import cache, lru_cache

import numpy as np

from ...annotation.arrays import Ints
from ...annotation.corpus import Corpus
from ...annotation.kin_library import Spelling
from ..words import fold
from .vocabulary import names, vocabulary


@cache
def _places() -> dict[str, int]:
    """Each word's place, by its folded names and then by their plurals."""
    known = vocabulary()
    exact = {
        fold(name): place
        for place, word in enumerate(known.words)
        for name in (word, *known.synonyms[word])
    }
    return {_plural(name): place for name, place in exact.items()} | exact


def _plural(name: str) -> str:
    if name.endswith(("s", "x", "ch", "sh")):
        return name + "es"
    return name[:-1] + "ies" if name.endswith("y") and name[-2:-1] not in "aeou" else name + "s"


def place(word: str) -> int | None:
    """The place of a word, synonym or plural among the starter's words."""
    return _places().get(fold(word))


@lru_cache(maxsize=20_000)
def identity(word: str) -> str:
    """A key that all names of one word share."""
    found = place(word)
    return fold(word if found is None else vocabulary().words[found])


def corpus_places(corpus: Corpus) -> Ints:
    """(corpus words,) The `place` of each, or -1."""
    places = np.full(len(corpus.words) + 1, -1)
    places[corpus.word_ids(list(_places()))] = list(_places().values())
    return places[:-1]


def spelling(keyword: str, people: frozenset[str]) -> Spelling:
    """`people` are the folded names that the user's other programs mark as people's."""
    folded = fold(keyword)
    dated = any(part.isdigit() and len(part) == 4 for part in folded.replace("-", " ").split())
    wordless = not any(letter.isalpha() for letter in folded)
    given_name = not names("people").isdisjoint(folded.split())
    common = place(keyword) is not None and not given_name
    return Spelling(
        barred=dated or wordless or folded in people or folded in names("notes"),
        common=common,
        given_name=given_name,
        proper=not keyword.islower(),
    )
