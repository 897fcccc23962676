"""A corpus worked out in the obvious way, to check the fast ones against."""

import numpy as np


def distances(queries, vectors):
    return np.array([np.square(vectors.astype(float) - query).sum(axis=1) for query in queries])


def assert_holds(corpus, entries):
    """`entries` has each source's vector and keywords."""
    rows = np.arange(len(corpus))
    sources = [source for _, source in corpus.sources(rows)]
    assert sorted(sources) == sorted(entries)
    assert sorted(corpus.words) == sorted({word for _, own in entries.values() for word in own})
    assert corpus.word_ids([*map(str.upper, corpus.words), "?"]).tolist() == [
        *range(len(corpus.words)),
        -1,
    ]
    if not entries:
        return
    vectors = np.array([entries[source][0] for source in sources])
    weights = np.array([[entries[at][1].get(word, 0) for word in corpus.words] for at in sources])
    np.testing.assert_allclose(corpus.vectors(rows), vectors)
    found = corpus.keywords(np.append(-1, rows[::-1])).toarray()
    np.testing.assert_allclose(found[:0:-1], weights)
    assert not found[0].any()
    carries = np.hstack([weights > 0, np.zeros((len(rows), 1))])
    assert corpus.frequencies.tolist() == carries.sum(axis=0)[:-1].tolist()
    for word in range(len(corpus.words)):
        assert corpus.entries_with(word).tolist() == np.flatnonzero(carries[:, word]).tolist()
    asked = np.random.default_rng(0).integers(-1, len(corpus.words), (20, 6))
    both = carries.T @ carries
    assert (corpus.cooccurrence(asked) == both[asked[:, :, None], asked[:, None, :]]).all()
    queries = vectors[:5] + np.float32(0.1)
    for count in (3, len(rows) + 2):
        near, kept = corpus.search(queries, count), min(count, len(rows))
        exact = distances(queries, vectors)
        at_rows = np.take_along_axis(exact, near.rows[:, :kept], 1)
        np.testing.assert_allclose(near.distances[:, :kept], np.sort(exact)[:, :kept], atol=1e-3)
        np.testing.assert_allclose(near.distances[:, :kept], at_rows, atol=1e-3)
        assert (near.rows[:, kept:] == -1).all() and np.isinf(near.distances[:, kept:]).all()


def random_entries(random, sources, dimensions=4):
    """Entries with a few common words and many rare ones."""
    return {
        source: (
            random.normal(size=dimensions).astype(np.float32),
            {f"w{n}": float(random.choice([1, 2.5])) for n in random.zipf(1.5, random.integers(5))},
        )
        for source in sources
    }
