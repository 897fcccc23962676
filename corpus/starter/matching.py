"""Which of the starter's words a keyword stands for."""

from functools import cache, lru_cache

from ..words import fold
from .vocabulary import vocabulary


@cache
def places() -> dict[str, int]:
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
    return places().get(fold(word))


@lru_cache(maxsize=20_000)
def identity(word: str) -> str:
    """A key that all names of one word share."""
    found = place(word)
    return fold(word if found is None else vocabulary().words[found])
