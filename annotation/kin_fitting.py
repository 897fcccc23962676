"""`kin`'s settings for one corpus, fitted by tagging a sample of its entries from the others."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .arrays import Bools, Floats, Ints
from .calibration import calibrated, fit_calibration, surprise
from .corpus import Corpus, Neighbours
from .examples import UNFITTED, Examples, Neighbourhood
from .fusion import fuse, similar_entries
from .impression import Photo
from .kernel import Kernel, distances, ridge_system
from .kin_examples import bars
from .kin_settings import KinSettings
from .proposals import RESTARTS, likeliest, refined
from .records import Query
from .review import Review, review

_SAMPLE = 1200
_KERNEL_SAMPLE = 200
_BATCH = 50
_CANDIDATES = 80
# The kernel's value at the typical distance of a neighbour is e^-decay.
_DECAYS = (0.25, 0.5, 1, 2, 4)
_RIDGES = (0.1, 0.3, 1, 3)
_THRESHOLDS = np.arange(0.05, 0.65, 0.05)
_LENIENCIES = (0, 0.1, 0.2, 0.3, 0.4)
# A few common words make up most tags, but people search by the others.
_PER_WORD_WEIGHT = 3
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
    vectors = corpus.vectors(rows)
    # In a client's own features, the distance from the centre may be what tells words apart.
    centre = vectors.mean(axis=0) if examples.prior is not None else None
    kernel = _best_kernel(corpus, rows[:_KERNEL_SAMPLE], near, centre)
    batches = [slice(start, start + _BATCH) for start in range(0, len(rows), _BATCH)]

    # Made anew for each pass, since all the neighbours' vectors would take too much memory.
    def around(batch: slice) -> Neighbourhood:
        return examples.around(vectors[batch], _part(near, batch), kernel)

    trials = [_trial(examples, rows[batch], around(batch)) for batch in batches]
    width = min(trial.words.shape[1] for trial in trials)
    words, evidence, truth = _joined([[each[..., :width] for each in trial] for trial in trials])
    calibration = fit_calibration(evidence, truth, UNFITTED["kin calibration"], _TRUST_IN_UNFITTED)
    first = calibrated(evidence, calibration)
    second = Review(
        *_joined(
            review(examples.prior, around(batch), words[batch], evidence[:, batch], first[batch])
            for batch in batches
        )
    )
    revision = _best_revision(second, truth, calibration)
    before = second.applied(first, revision)

    def walked(c: float) -> Floats:
        return refined(before, lambda at: corpus.cooccurrence(np.take_along_axis(words, at, 1)), c)

    c = min(RESTARTS, key=lambda c: surprise(walked(c), truth))
    decision = _best_bars(corpus.frequencies, corpus.keywords(rows), words, walked(c))
    return {
        "kin decay": np.array([kernel.decay], np.float32),
        "kin ridge": np.array([kernel.ridge], np.float32),
        "kin calibration": calibration,
        "kin review": revision,
        "kin decision": np.array([c, *decision], np.float32),
    } | ({} if centre is None else {"kin centre": centre})


def _joined(batches: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Each of the batches' arrays, whose last two axes are (entries, words), as one."""
    return [np.concatenate(parts, axis=-2) for parts in zip(*batches, strict=True)]


def _part(near: Neighbours, batch: slice) -> Neighbours:
    return Neighbours(near.rows[batch], near.distances[batch])


def _best_kernel(corpus: Corpus, rows: Ints, near: Neighbours, centre: Floats | None) -> Kernel:
    """The one with which the fused keywords come closest to the entries' own."""
    near = _part(near, slice(len(rows)))
    found = near.rows >= 0
    apart = distances(corpus.vectors(rows), corpus.vectors(np.maximum(near.rows, 0)), centre)
    truth, present = (corpus.keywords(each).sign() for each in (rows, near.rows.ravel()))
    typical = max(float(np.median(apart.to_query[found])), 1e-12)
    # Otherwise a few common words decide, and they want a smoother kernel than the rest.
    stakes = 1 / np.sqrt(np.maximum(corpus.frequencies, 1))

    def error(kernel: Kernel) -> float:
        weights = np.linalg.solve(*ridge_system(apart, kernel))[:, :, 0]
        missed = csr_array(fuse(weights * found, present) - truth)
        return float(np.square(missed.data) @ stakes[missed.indices])

    kernels = (Kernel(decay / typical, ridge, centre) for decay, ridge in product(_DECAYS, _RIDGES))
    return min(kernels, key=error)


def _best_revision(second: Review, truth: Bools, calibration: Floats) -> Floats:
    """The review's coefficients. With little to go on, they leave the first probabilities."""
    added = np.zeros(len(second.evidence) + 1 - len(calibration), np.float32)
    right = np.take_along_axis(truth, second.places, 1)[second.carried]
    start = np.insert(calibration, -1, added)
    return fit_calibration(second.evidence[:, second.carried], right, start)


def _trial(examples: Examples, rows: Ints, around: Neighbourhood) -> _Trial:
    own = examples.corpus.keywords(rows)
    # The neighbours may have no word at all, and a trial needs one.
    first = np.zeros(1, np.int64)
    photos = [Photo(Query(each)) for each in around.queries]
    words, evidence = examples.gather(photos, around, first, own)
    best = likeliest(calibrated(evidence, UNFITTED["kin calibration"]), _CANDIDATES)
    truth = np.take_along_axis(own[:, words].toarray() > 0, best, 1)
    return _Trial(words[best], np.take_along_axis(evidence, best[None], 2), truth)


def _best_bars(
    frequencies: Ints, own: csr_array, words: Ints, scores: Floats
) -> tuple[float, float]:
    """The threshold and leniency with the best F1, per word and over all tags together.

    That is the F1 which the scores lead one to expect. For rare words, the true one is mostly luck.
    """
    sampled = np.unique(own.indices)
    wanted = np.bincount(words.ravel(), scores.ravel(), len(frequencies)) + 1e-9

    def quality(decision: tuple[float, float]) -> float:
        shown = scores >= bars(frequencies, *decision)[words]
        given, right = (np.bincount(words[shown], it, len(wanted)) for it in (None, scores[shown]))
        precision, recall = (
            (right / each)[sampled].mean() for each in (np.maximum(given, 1), wanted)
        )
        per_word = 2 * precision * recall / max(precision + recall, 1e-9)
        return _PER_WORD_WEIGHT * per_word + 2 * right.sum() / (given.sum() + wanted.sum())

    return max(product(_THRESHOLDS.tolist(), _LENIENCIES), key=quality)
