"""What is fitted to a corpus when a version of it is built."""

from ..annotation import fitting
from ..annotation.arrays import Floats
from ..annotation.corpus import Corpus
from .handler import Context


def fit(context: Context, corpus: Corpus) -> dict[str, Floats]:
    return fitting.fit(corpus)
