"""From the words of a search to the condition that files must meet."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from ..corpus.words import fold
from ..errors import LimitError, UsageError
from ..models.search_conditions import AnyTerm, Condition, Either, Every, Phrase, Without
from ..models.search_terms import KEYWORD, PERSON, TAG, TEXT, count_files
from ..models.words import user_words
from .library_terms import forms, headword, label_term, singular, storable, tokens
from .reading import word_filter

MAX_CHARACTERS = 1000
MAX_PIECES = 100

_PIECE = re.compile(r'["“”][^"“”]*["“”]?|[()]|[^\s()"“”]+')
_QUOTES = '"“”'
_SYNTAX = ("AND", "OR", "NOT", "(", ")")
_LONGEST_NAME = 4
_PUNCTUATION = AnyTerm(())


class Reading(NamedTuple):
    condition: Condition
    may_describe: bool
    """The words are plain, and not all of them are tags, keywords or names."""
    denied: bool
    """One of them is."""
    keys: set[str]
    """Of every tag that they may stand for."""


def read_query(connection: Connection, words: str) -> Reading:
    pieces = _PIECE.findall(words := storable(words))
    if len(words) > MAX_CHARACTERS or len(pieces) > MAX_PIECES:
        raise LimitError(
            f"The search is too long. Give at most {MAX_PIECES} words, brackets included, and"
            f" {MAX_CHARACTERS:,} characters."
        )
    names = {words, *(name for start in range(len(pieces)) for name in _names(pieces, start))}
    parser = _Parser(connection, pieces, names)
    plain = not any(map(_is_special, pieces))
    # A keyword may be long, or itself hold quotes, brackets or a capital NOT.
    whole = (len(pieces) > _LONGEST_NAME or not plain) and parser.in_library(words)
    condition = parser.named(words) if whole else parser.parse()
    keys = {form for name in names for form in forms(name)}
    denied = any(map(parser.is_denied, names))
    return Reading(condition, plain and parser.met_unknown, denied, keys)


class _Parser:
    """NOT binds tighter than AND, and AND than OR. Words side by side are joined by AND."""

    def __init__(self, connection: Connection, pieces: Sequence[str], names: set[str]) -> None:
        self.met_unknown = False
        self._pieces, self._at = pieces, 0
        self._added = set(map(fold, user_words(connection)[0]))
        self._allowed = word_filter(connection)
        self._counts = count_files(
            connection, {term for name in names for term in self._labels(name)}
        )

    def parse(self) -> Condition:
        condition = self._either() if self._pieces else Every()
        if self._at < len(self._pieces):
            raise _mistake("a bracket is closed that wasn't opened")
        return condition

    def in_library(self, name: str) -> bool:
        return not self._counts.keys().isdisjoint(self._labels(name))

    def is_denied(self, name: str) -> bool:
        return not (self._allowed(name) and self._allowed(singular(name)))

    def named(self, name: str) -> Condition:
        """A tag, keyword or name in any of its forms, or those words in the user's text."""
        wordings = {tuple(tokens(each)) for each in (name, headword(name) or name)}
        alone = AnyTerm(
            [*self._labels(name), *(TEXT + each[0] for each in wordings if len(each) == 1)]
        )
        phrases = [Phrase(each) for each in sorted(wordings) if len(each) > 1]
        return Either([alone, *phrases]) if phrases else alone

    def _labels(self, name: str) -> list[str]:
        keys = sorted(forms(name))
        tags = [] if self.is_denied(name) else [key for key in keys if self._allowed(key)]
        return [
            label_term(PERSON, name),
            *(label_term(KEYWORD, form) for form in keys),
            *(label_term(TAG, form) for form in tags),
        ]

    def _is_known(self, name: str) -> bool:
        listed = fold(name) in self._added or self.is_denied(name)
        return listed or headword(name) is not None or self.in_library(name)

    def _either(self) -> Condition:
        parts = [self._every()]
        while self._take("OR"):
            parts.append(self._every())
        return parts[0] if len(parts) == 1 else Either(parts)

    def _every(self) -> Condition:
        parts = [self._single()]
        while self._take("AND") or self._next() not in (None, "OR", ")"):
            parts.append(self._single())
        return _all_of(parts)

    def _single(self) -> Condition:
        if self._take("NOT"):
            return Without(self._single())
        if self._take("("):
            inner = self._either()
            if not self._take(")"):
                raise _mistake("a bracket isn't closed")
            return inner
        if (piece := self._next()) is None or piece in _SYNTAX:
            raise _mistake(f"a word is missing {f'before {piece}' if piece else 'at its end'}")
        names = list(_names(self._pieces, self._at))
        length = max((n for n, name in enumerate(names, 1) if self._is_known(name)), default=1)
        words = self._pieces[self._at : self._at + length]
        self._at += length
        if not self._is_known(names[length - 1]):
            if not tokens(piece):
                return _PUNCTUATION
            self.met_unknown = True
        whole = self.named(names[length - 1])
        apart = [self.named(word) for word in words if tokens(word)]
        return Either([whole, _all_of(apart)]) if length > 1 and apart else whole

    def _next(self) -> str | None:
        return self._pieces[self._at] if self._at < len(self._pieces) else None

    def _take(self, piece: str) -> bool:
        found = self._next() == piece
        self._at += found
        return found


def _all_of(parts: Sequence[Condition]) -> Condition:
    parts = [part for part in parts if part is not _PUNCTUATION] or parts
    return parts[0] if len(parts) == 1 else Every(parts)


def _is_special(piece: str) -> bool:
    return piece in _SYNTAX or piece[0] in _QUOTES


def _names(pieces: Sequence[str], start: int) -> Iterator[str]:
    """What a piece may stand for: itself, and with the next plain words a name like "hot dog"."""
    if pieces[start] not in _SYNTAX:
        yield pieces[start].strip(_QUOTES)
    for end in range(start + 2, min(start + _LONGEST_NAME, len(pieces)) + 1):
        if not any(map(_is_special, pieces[start:end])):
            yield " ".join(pieces[start:end])


def _mistake(cause: str) -> UsageError:
    return UsageError(
        f'The search can\'t be read: {cause}. Write it like (dog OR cat) AND "new york" NOT snow.'
    )
