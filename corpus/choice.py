"""Whether corpora can be used together, and by a method."""

from collections.abc import Iterable

from ..annotation.settings import needs
from ..errors import UsageError

_WITHOUT_VECTORS = {"blobs": "cmrm, rwrm or wnm", "text": "web or refine"}


def check_alike(corpora: Iterable[tuple[str, str, int]]) -> None:
    """Raise `UsageError` unless all, each a name, an encoder and its dimensions, are of a kind."""
    kinds = {
        f"{encoder}, {dimensions} dimensions" if dimensions else encoder: name
        for name, encoder, dimensions in corpora
    }
    if len(kinds) > 1:
        named = " and ".join(f"{name} ({kind})" for kind, name in kinds.items())
        raise UsageError(f"The corpora {named} don't fit each other. Use one of them.")


def check_method(method: str, name: str, encoder: str) -> None:
    """Raise `UsageError` if the method can't tag from a corpus of this encoder."""
    if "blobs" in needs(method) and encoder != "blobs":
        raise UsageError(
            f"{method} needs a corpus of blobs, but {name} holds {encoder}."
            " Name such a corpus, or use another method."
        )
    if "vector" in needs(method) and encoder in _WITHOUT_VECTORS:
        raise UsageError(
            f"{method} needs a corpus of photos or features, but {name} holds {encoder}."
            f" Use the method {_WITHOUT_VECTORS[encoder]}."
        )
