"""The library's tags, the user's corrections and words, and the search index."""

from alembic import op

revision = "0004"
down_revision = "0003"

_TABLES = """
CREATE TABLE photo_tags (
    photo bigint PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    words text[] NOT NULL,
    scores double precision[] NOT NULL,
    confidence double precision NOT NULL,
    rejected boolean NOT NULL,
    version text COLLATE "C" NOT NULL,
    filed bytea
);
CREATE INDEX photo_tags_version ON photo_tags (version) WHERE filed IS NOT NULL;
CREATE INDEX photo_tags_uncertain ON photo_tags (confidence, photo)
    WHERE rejected OR confidence < 0.93;

CREATE TABLE corrections (
    photo bigint REFERENCES photos ON DELETE CASCADE,
    key text,
    word text NOT NULL,
    confirmed boolean NOT NULL,
    PRIMARY KEY (photo, key)
);

CREATE TABLE listed_words (
    list text CONSTRAINT listed_words_list CHECK (list IN ('added', 'denied')),
    key text,
    word text NOT NULL,
    PRIMARY KEY (list, key)
);

CREATE TABLE library_state (
    id boolean PRIMARY KEY CONSTRAINT library_state_id CHECK (id),
    revision bigint NOT NULL DEFAULT '0',
    version text,
    starter text
);
INSERT INTO library_state (id) VALUES (true);

CREATE TABLE search_files (
    file bigint PRIMARY KEY,
    photo bigint NOT NULL,
    source bytea NOT NULL,
    taken timestamp NOT NULL,
    paired boolean NOT NULL,
    terms text[] COLLATE "C" NOT NULL,
    scores smallint[] NOT NULL,
    wording text NOT NULL
);
CREATE INDEX search_files_photo ON search_files (photo);
CREATE INDEX search_files_taken ON search_files (taken, file);
CREATE INDEX search_files_source ON search_files (substr(source, 1, 1000));
CREATE INDEX search_files_terms ON search_files USING gin (terms) WITH (fastupdate = off);

CREATE TABLE search_postings (
    term text COLLATE "C",
    score smallint,
    taken timestamp,
    file bigint,
    PRIMARY KEY (term, score, taken, file)
);

CREATE TABLE search_terms (
    term text COLLATE "C" PRIMARY KEY,
    word text NOT NULL,
    files integer NOT NULL
);
"""


def upgrade() -> None:
    op.execute(_TABLES)
