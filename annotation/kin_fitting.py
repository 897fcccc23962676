"""`kin`'s settings for one corpus, fitted by tagging a sample of its entries from the others."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints
from .calibration import calibrated, fit_calibration, surprise
from .corpus import Neighbours
from .examples import UNFITTED, Examples
from .fusion import fuse, similar_entries
from .kin_examples import bars
from .kin_settings import KinSettings
from .proposals import RESTARTS, likeliest, refined
from .records import Query

_SAMPLE = 1200
_KERNEL_SAMPLE = 200
_BATCH = 50
_CANDIDATES = 80
# The kernel's value at the typical distance of a neighbour is e^-decay.
_DECAYS = (0.25, 0.5, 1, 2, 4)
_RIDGES = (0.1, 0.3, 1, 3)
_THRESHOLDS = np.arange(0.05, 0.65, 0.05)
_LENIENCIES = (0, 0.1, 0.2, 0.3)
_LEAST_ENTRIES = 20
_TRUST_IN_UNFITTED = 10


class _Trial(NamedTuple):
    """Some entries' likeliest words. The last two axes are (entries, candidates)."""

    words: Ints
    evidence: Floats
    truth: Bools


def fit(examples: Examples) -> dict[str, Floats]:
    """What `ExampleSource` reads from `Corpus.fitted`."""
    corpus = examples.corpus
    rows = np.random.default_rng(0).permutation(corpus.sample(_SAMPLE))
    if len(rows) < _LEAST_ENTRIES or not corpus.keywords(rows).nnz:
        return {}
    near = similar_entries(corpus, rows, KinSettings().s)
    decay, ridge = _best_kernel(examples, rows[:_KERNEL_SAMPLE], near)
    trials = [
        _trial(examples, rows[batch], _part(near, batch), decay, ridge)
        for batch in (slice(start, start + _BATCH) for start in range(0, len(rows), _BATCH))
    ]
    width = min(trial.words.shape[1] for trial in trials)
    words, evidence, truth = (
        np.concatenate([each[..., :width] for each in parts], axis=-2)
        for parts in zip(*trials, strict=True)
    )
    calibration = fit_calibration(evidence, truth, UNFITTED["kin calibration"], _TRUST_IN_UNFITTED)
    before = calibrated(evidence, calibration)

    def walked(c: float) -> Floats:
        return refined(before, lambda at: corpus.cooccurrence(np.take_along_axis(words, at, 1)), c)

    c = min(RESTARTS, key=lambda c: surprise(walked(c), truth))
    decision = _best_bars(corpus.frequencies, corpus.keywords(rows), words, walked(c), truth)
    return {
        "kin decay": np.array([decay], np.float32),
        "kin ridge": np.array([ridge], np.float32),
        "kin calibration": calibration,
        "kin decision": np.array([c, *decision], np.float32),
    }


def _part(near: Neighbours, batch: slice) -> Neighbours:
    return Neighbours(near.rows[batch], near.distances[batch])


def _best_kernel(examples: Examples, rows: Ints, near: Neighbours) -> tuple[float, float]:
    """The decay and ridge with which the fused keywords come closest to the entries' own."""
    corpus, near = examples.corpus, _part(near, slice(len(rows)))
    vectors, truth = corpus.vectors(rows), corpus.keywords(rows).sign()
    present = corpus.keywords(near.rows.ravel()).sign()
    typical = max(float(np.median(near.distances[near.rows >= 0])), 1e-12)

    def error(kernel: tuple[float, float]) -> float:
        fused = fuse(examples.weights(vectors, near, *kernel), present)
        return float(np.square(csr_array(fused - truth).data).sum())

    return min(((decay / typical, ridge) for decay, ridge in product(_DECAYS, _RIDGES)), key=error)


def _trial(examples: Examples, rows: Ints, near: Neighbours, decay: float, ridge: float) -> _Trial:
    vectors = examples.corpus.vectors(rows)
    weights = examples.weights(vectors, near, decay, ridge)
    own = examples.corpus.keywords(rows)
    # The neighbours may have no word at all, and a trial needs one.
    first = np.zeros(1, np.int64)
    words, evidence = examples.gather(list(map(Query, vectors)), near, weights, first)
    best = likeliest(calibrated(evidence, UNFITTED["kin calibration"]), _CANDIDATES)
    truth = np.take_along_axis(own[:, words].toarray() > 0, best, 1)
    return _Trial(words[best], np.take_along_axis(evidence, best[None], 2), truth)


def _best_bars(
    frequencies: Ints, own: csr_array, words: Ints, scores: Floats, truth: Bools
) -> tuple[float, float]:
    """The threshold and leniency with the best F1, per word and over all tags together."""
    wanted = np.bincount(own.indices, minlength=len(frequencies))

    def quality(decision: tuple[float, float]) -> float:
        shown = scores >= bars(frequencies, *decision)[words]
        given, right = (
            np.bincount(words[each], minlength=len(wanted)) for each in (shown, shown & truth)
        )
        precision, recall = (
            (right / np.maximum(each, 1))[wanted > 0].mean() for each in (given, wanted)
        )
        per_word = 2 * precision * recall / max(precision + recall, 1e-9)
        return per_word + 2 * right.sum() / (given.sum() + wanted.sum())

    return max(product(_THRESHOLDS.tolist(), _LENIENCIES), key=quality)
