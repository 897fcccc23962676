"""What is fitted to a corpus when a version of it is built."""

from ..annotation import fitting, kin_fitting
from ..annotation.arrays import Floats
from ..corpus.segment import OpenCorpus
from ..models.corpora_tables import LIBRARY
from .handler import Context
from .kin_tagging import examples_of


def fit(context: Context, corpus: OpenCorpus) -> dict[str, Floats]:
    fitted = fitting.fit(corpus)
    # From the library, kin learns word by word.
    if corpus.dimensions and corpus.version.partition("@")[0] != LIBRARY:
        fitted |= kin_fitting.fit(examples_of(corpus, context.settings.cache))
    return fitted
