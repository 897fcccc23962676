"""A corpus of examples as a source of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .arrays import Bools, Floats, Ints
from .calibration import calibrated
from .corpus import Corpus
from .examples import UNFITTED, Examples
from .fusion import reach
from .impression import Photo
from .kernel import Kernel
from .kin_settings import KinSettings
from .proposals import WITNESSES, Proposal, Proposed, likeliest, refined
from .records import Reason, Witness
from .review import review

REJECT = 0.2

_COLLOCATION = 0.3
_LOWEST_BAR = 0.1
# Values of the neighbours' vectors and kernel in one batch, which bounds memory.
_BATCH_VALUES = 1 << 21


def bars(frequencies: Ints, threshold: float, leniency: float) -> Floats:
    """A word rarer than that of the typical keyword needs less, since it tells more."""
    typical = np.square(frequencies, dtype=np.float64).sum() / max(frequencies.sum(), 1)
    lowered = threshold * np.minimum(frequencies / max(typical, 1), 1) ** leniency
    return np.maximum(lowered, min(threshold, _LOWEST_BAR)).astype(np.float32)


def telling(corpus: Corpus) -> Bools:
    """(words,) All but the mined phrases whose terms mostly occur apart, such as "girl wear"."""
    kept = ~corpus.phrases
    for word in np.flatnonzero(corpus.phrases).tolist():
        terms = corpus.word_ids(corpus.words[word].split())
        commonest = corpus.frequencies[terms[terms >= 0]].max(initial=0)
        kept[word] = corpus.frequencies[word] >= _COLLOCATION * commonest
    return kept


@dataclass(frozen=True)
class ExampleSource:
    examples: Examples
    settings: KinSettings
    spellings: Sequence[str]
    """Of all the corpus's words."""
    offered: Ints
    """The words on offer, the commonest first."""

    def propose(self, photos: Sequence[Photo], count: int) -> list[Proposal]:
        s = min(self.settings.s, len(self.examples.corpus))
        size = min(max(_BATCH_VALUES // (s * max(s, len(photos[0].views[0]))), 1), 32)
        batches = (photos[start : start + size] for start in range(0, len(photos), size))
        return [each for batch in batches for each in self._propose(batch, s, count)]

    def _propose(self, photos: Sequence[Photo], s: int, count: int) -> list[Proposal]:
        examples, corpus, settings = self.examples, self.examples.corpus, self.settings
        fitted = UNFITTED | dict(corpus.fitted)
        c, threshold, leniency = fitted["kin decision"].tolist()
        if settings.threshold is not None:
            threshold, leniency = settings.threshold, 0
        vectors = np.stack([each.query.vector for each in photos if each.query.vector is not None])
        near = corpus.search(vectors, s)
        decay = float(
            fitted["kin decay"][0] if "kin decay" in fitted else 1 / reach(near.distances).mean()
        )
        kernel = Kernel(decay, fitted["kin ridge"].item(), fitted.get("kin centre"))
        around = examples.around(vectors, near, kernel)
        words, evidence = examples.gather(photos, around, self.offered[:count])
        before = calibrated(evidence, fitted["kin calibration"])
        # A corpus has none if it is too small to fit, or was fitted before there was a review.
        if "kin review" in fitted:
            second = review(examples.prior, around, words[None], evidence, before)
            before = second.applied(before, fitted["kin review"])
        if examples.prior is not None:
            starter = examples.prior.starter
            before *= np.array([[starter.substance(photo.views[0])] for photo in photos])
        after = refined(
            before,
            lambda places: corpus.cooccurrence(words[places]),
            c if settings.c is None else settings.c,
        )
        columns = np.flatnonzero(np.isin(words, self.offered))
        needed = bars(corpus.frequencies, threshold, leniency)[words]
        expected = np.take_along_axis(after, likeliest(after, 5), 1).sum(axis=1)
        proposals = []
        for row, best in enumerate(columns[likeliest(after[:, columns], count)]):
            spelled = [self.spellings[int(word)] for word in words[best]]
            proposed = map(Proposed, after[row, best].tolist(), needed[best].tolist())
            steps = (spelled, words[best], before[row, best], after[row, best])
            reason = partial(self._reason, steps, near.rows[row], around.weights[row])
            confidence = float(1 - np.exp(-expected[row]))
            offer = dict(zip(spelled, proposed, strict=True))
            proposals.append(Proposal(offer, confidence, REJECT, reason))
        return proposals

    def _reason(
        self, steps: tuple[list[str], Ints, Floats, Floats], rows: Ints, weights: Floats, word: str
    ) -> Reason:
        corpus, (spelled, *values) = self.examples.corpus, steps
        place, before, after = (each[spelled.index(word)] for each in values)
        carriers = corpus.keywords(rows)[:, [place]].nonzero()[0]
        best = carriers[likeliest(np.abs(weights[carriers]), WITNESSES)]
        named = zip(corpus.sources(rows[best]), weights[best].tolist(), strict=True)
        witnesses = [Witness(*source, weight) for source, weight in named]
        return Reason(word, witnesses, float(before), float(after))
