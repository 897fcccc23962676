"""What the methods need of a corpus."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints


class Neighbours(NamedTuple):
    """Each query's nearest entries, nearest first. Both arrays are (queries, neighbours).

    Where too few were found, the row is -1 and the distance is infinite.
    """

    rows: Ints
    distances: Floats
    """Squared Euclidean distances."""


class Corpus(Protocol):
    """Entries: rows with a vector or blobs, and keywords. A word is its place in `words`."""

    @property
    def encoder(self) -> str:
        """`siglip2`, `colour64`, `features` (the client's own vectors), `blobs` or `text`."""
        ...

    @property
    def words(self) -> Sequence[str]: ...

    @property
    def phrases(self) -> Bools:
        """(words,) Which words are phrases mined from free text, whose terms are words too."""
        ...

    @property
    def frequencies(self) -> Ints:
        """(words,) How many entries carry each word."""
        ...

    @property
    def fitted(self) -> Mapping[str, Floats]:
        """Settings fitted on the entries when the version was built, by name."""
        ...

    def __len__(self) -> int:
        """The number of entries."""
        ...

    def sample(self, count: int) -> Ints:
        """At most `count` rows, spread over the corpus and the same each time."""
        ...

    def word_ids(self, words: Sequence[str]) -> Ints:
        """Each word's place in `words`, whatever its letter case, or -1."""
        ...

    def entries_with(self, word: int) -> Ints:
        """The rows that carry a word, in order."""
        ...

    def search(self, vectors: Floats, count: int, *, approximate: bool = False) -> Neighbours:
        """The nearest entries. `approximate` asks for the k-means index in a small corpus too."""
        ...

    def vectors(self, rows: Ints) -> Floats:
        """(rows, dimensions)"""
        ...

    def keywords(self, rows: Ints) -> csr_array:
        """(rows, words) Occurrences, weighted by field. Row -1 has none."""
        ...

    def blobs(self) -> csr_array:
        """(entries, blobs) Occurrences, for a corpus of blobs."""
        ...

    def cooccurrence(self, words: Ints) -> Floats:
        """How many entries carry both of two words: (queries, n) to (queries, n, n). -1 gives 0."""
        ...

    def consistency(self, rows: Ints) -> Floats:
        """The consistency map (eq. 12) at rows of any shape. Row -1 gives 0."""
        ...

    def sources(self, rows: Ints) -> list[tuple[str, str]]:
        """Each row's corpus name and source."""
        ...
