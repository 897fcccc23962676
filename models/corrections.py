"""What the user has said of single photos, and what else the tagger must know of the library."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, select, text, update
from sqlalchemy.dialects.postgresql import insert

from .corpora_tables import PHOTOS
from .library_tables import corrections, library_state, search_terms
from .search_terms import PERSON, of_kind


def corrected(connection: Connection) -> list[tuple[str, bool, bytes]]:
    """Each corrected word, whether it is confirmed, and its photo's vector in float16."""
    rows = connection.execute(
        text("""
            SELECT word, confirmed, vector FROM corrections
            JOIN corpus_entries ON source = convert_to(CAST(photo AS text), 'UTF8')
                AND corpus = (SELECT id FROM corpora WHERE name = :corpus)
            WHERE vector IS NOT NULL ORDER BY photo, key
        """),
        {"corpus": PHOTOS},
    )
    return [(word, confirmed, bytes(vector)) for word, confirmed, vector in rows]


def people(connection: Connection) -> set[str]:
    """The names in the library's face regions and People hierarchies."""
    return set(connection.scalars(select(search_terms.c.word).where(of_kind(PERSON))))


def revision(connection: Connection) -> int:
    """A number that changes with the corrections, the people, and the added and denied words."""
    return connection.execute(select(library_state.c.revision)).scalar_one()


def advance_revision(connection: Connection) -> None:
    connection.execute(update(library_state).values(revision=library_state.c.revision + 1))


def save_corrections(
    connection: Connection, photo: int, words: Mapping[str, str], confirmed: bool
) -> int:
    """Confirm or reject words, by key, and return how many of them are new."""
    rows = [
        {"photo": photo, "key": key, "word": word, "confirmed": confirmed}
        for key, word in words.items()
    ]
    new = insert(corrections).values(rows).on_conflict_do_nothing()
    return len(connection.scalars(new.returning(corrections.c.key)).all())


def delete_corrections(connection: Connection, photo: int, keys: Collection[str]) -> int:
    which = (corrections.c.photo == photo) & corrections.c.key.in_(keys)
    return connection.execute(delete(corrections).where(which)).rowcount
