"""The starter as the workers hold it. Its big arrays are mapped, so a machine has one copy."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import faiss
import numpy as np
from filelock import FileLock
from scipy.sparse import csr_array, load_npz, save_npz

from ...annotation.arrays import Floats, Ints
from ...annotation.proposals import likeliest
from ...annotation.starter import Starter
from ...errors import KintagError
from ...vision.download import tower_digest
from ..catalogue import in_memory
from ..index import blocks
from ..segment import OpenCorpus
from .vectors import FILE, key, prompt, read_vectors
from .vocabulary import scenes, topic_files, vocabulary

FITTED = Path(__file__).with_name("fitted.npz")

_APES = ("ape", "monkey")
_PROTOTYPE_RIDGE = 0.01
_RIVALS = 8


@cache
def starter_version() -> str:
    digest = hashlib.sha256()
    for file in (*topic_files(), FILE, FITTED, Path(__file__)):
        digest.update(file.read_bytes())
    return f"starter@{digest.hexdigest()[:8]}"


@cache
def load_starter(cache_folder: Path) -> Starter:
    # Jobs that don't use the starter shouldn't wait for Numba to be imported.
    from .scanning import Scanner

    folder = _compiled(cache_folder)
    index = faiss.read_index(str(folder / "scenes.faiss"), faiss.IO_FLAG_MMAP_IFC)
    prompts, prototypes = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
    families, words = csr_array(load_npz(folder / "families.npz")), vocabulary().words
    scanner = Scanner(folder, index, len(words))
    with np.load(FITTED) as stored:
        fitted = {name: stored[name].astype(np.float32) for name in stored}
    return Starter(
        words=words,
        prompts=prompts,
        prototypes=prototypes,
        families=families,
        sentences=list(scenes()),
        keywords=csr_array(load_npz(folder / "keywords.npz")),
        match=scanner.match,
        search=scanner.search,
        rivals=np.load(folder / "rivals.npy"),
        settings=np.array([word in vocabulary().settings for word in words]),
        details=np.array([word in vocabulary().details for word in words]),
        blanks=np.load(folder / "blanks.npy"),
        person=words.index("person"),
        apes=families[[words.index(word) for word in _APES]].sum(axis=0) > 0,
        fitted=fitted,
    )


@cache
def starter_corpus(cache_folder: Path) -> OpenCorpus:
    """The scenes as an ordinary corpus, for the published methods."""
    starter = load_starter(cache_folder)
    index = faiss.read_index(str(_compiled(cache_folder) / "scenes.faiss"))
    keywords = [
        {starter.words[int(word)]: 1.0 for word in row}
        for row in np.split(starter.keywords.indices, starter.keywords.indptr[1:-1])
    ]
    vectors = index.reconstruct_n(0, index.ntotal)
    return in_memory("starter", "siglip2", vectors, keywords, starter.sentences)


def _compiled(cache_folder: Path) -> Path:
    folder = cache_folder / "starter" / f"{starter_version().partition('@')[2]}-{tower_digest()}"
    if not folder.exists():
        with FileLock(folder.with_name("lock")):
            if not folder.exists():
                shutil.rmtree(draft := folder.with_name("draft"), ignore_errors=True)
                draft.mkdir()
                _compile(draft)
                draft.rename(folder)
    return folder


def _compile(folder: Path) -> None:
    from .scanning import write_scanner

    known, (vectors, blanks) = vocabulary(), read_vectors()
    try:
        prompts = np.stack([vectors[key(prompt(phrase))] for phrase in known.phrases.values()])
        sentences = np.stack([vectors[key(sentence)] for sentence in scenes()])
    except KeyError as error:
        raise KintagError(
            "A line of the starter corpus has no vector. Run python -m kintag.corpus.starter.build."
        ) from error
    implied = _marks([{word, *known.ancestors(word)} for word in known.words])
    written = _marks([{known.headword(name) for name in names} for names in scenes().values()])
    keywords = csr_array(written @ implied).sign()
    index = faiss.IndexFlatIP(sentences.shape[1])
    index.add(sentences)
    faiss.write_index(index, str(folder / "scenes.faiss"))
    prototypes = _prototypes(sentences, keywords)
    np.save(folder / "words.npy", np.stack([prompts, prototypes]))
    write_scanner(folder, prompts, prototypes, sentences)
    np.save(folder / "rivals.npy", _rivals(prompts, implied))
    np.save(folder / "blanks.npy", blanks)
    save_npz(folder / "families.npz", implied.T.tocsr())
    save_npz(folder / "keywords.npz", keywords)


def _marks(rows: Sequence[Iterable[str | None]]) -> csr_array:
    places = {word: place for place, word in enumerate(vocabulary().words)}
    pairs = [(row, places[word]) for row, words in enumerate(rows) for word in words if word]
    ones = np.ones(len(pairs), np.float32)
    return csr_array((ones, tuple(np.array(pairs).T)), shape=(len(rows), len(places)))


def _rivals(prompts: Floats, implied: csr_array) -> Ints:
    rivals = []
    related = csr_array(implied + implied.T)
    for block in blocks(len(prompts), 4 * len(prompts)):
        alike = prompts[block] @ prompts.T
        alike[related[block].nonzero()] = -1
        rivals.append(likeliest(alike, _RIVALS))
    return np.vstack(rivals).T.copy()


def _prototypes(sentences: Floats, keywords: csr_array) -> Floats:
    """For each word, the direction that best tells its scenes from the others."""
    centred = sentences - sentences.mean(axis=0)
    spread = centred.T @ centred / len(centred) + _PROTOTYPE_RIDGE * np.eye(centred.shape[1])
    directions = np.linalg.solve(spread, (keywords.T @ centred).T).T
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    return (directions / np.maximum(lengths, 1e-9)).astype(np.float32)
