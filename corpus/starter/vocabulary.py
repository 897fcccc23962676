"""The starter's words and scenes, read from its topic files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..words import fold


@dataclass(frozen=True)
class Vocabulary:
    """Each word's phrase (which completes "a photo of"), synonyms and direct broader words."""

    phrases: Mapping[str, str]
    synonyms: Mapping[str, tuple[str, ...]]
    broader: Mapping[str, tuple[str, ...]]
    settings: frozenset[str]
    """The words for a whole picture: its place, weather, occasion, activity or kind."""
    details: frozenset[str]
    """The words that are true of so many photos that they are shown only for the subject."""

    @cached_property
    def words(self) -> list[str]:
        return list(self.phrases)

    @cached_property
    def _headwords(self) -> dict[str, str]:
        return {fold(name): word for word in self.words for name in (word, *self.synonyms[word])}

    def headword(self, name: str) -> str | None:
        """The word that a word or synonym stands for, whatever its letter case."""
        return self._headwords.get(fold(name))

    def ancestors(self, word: str) -> set[str]:
        """Every broader word that `word` implies."""
        return {each for parent in self.broader[word] for each in (parent, *self.ancestors(parent))}


def topic_files() -> list[Path]:
    return sorted(Path(__file__).with_name("topics").glob("*.txt"))


def _rows(section: str, files: Iterable[Path]) -> Iterator[list[str]]:
    for file in files:
        current = ""
        for line in map(str.strip, file.read_text("utf-8").splitlines()):
            if line.startswith("["):
                current = line
            elif current == section and line and not line.startswith("#"):
                yield [column.strip() for column in line.split("|")]


def _names(column: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in column.split(",") if name.strip())


@cache
def vocabulary() -> Vocabulary:
    """The words of all topics."""
    things, settings, details = (
        list(_rows(section, topic_files())) for section in ("[words]", "[settings]", "[details]")
    )
    rows = things + settings + details
    return Vocabulary(
        phrases={word: phrase for word, phrase, _, _ in rows},
        synonyms={word: _names(synonyms) for word, _, synonyms, _ in rows},
        broader={word: _names(broader) for word, _, _, broader in rows},
        settings=frozenset(word for word, *_ in settings),
        details=frozenset(word for word, *_ in details),
    )


def scenes() -> dict[str, tuple[str, ...]]:
    """Each scene's sentence, and its keywords as written."""
    return {sentence: _names(keywords) for sentence, keywords in _rows("[scenes]", topic_files())}


@cache
def names(section: str) -> frozenset[str]:
    """The `notes` or the `people` of names.txt, folded."""
    rows = _rows(f"[{section}]", [Path(__file__).with_name("names.txt")])
    return frozenset(fold(name) for (line,) in rows for name in _names(line))
