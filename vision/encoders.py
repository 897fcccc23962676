"""From files' bytes to packed encodings."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from ..errors import InputError
from ..settings import Settings
from . import colour
from .decoding import decode
from .encoding import VERSIONS, Encoding, pack

if TYPE_CHECKING:
    from .image import ImageTower


def encode(encoder: str, photos: Sequence[bytes], settings: Settings) -> list[bytes | InputError]:
    """Each photo's packed encoding, or why it has none. The model is loaded on first use."""
    results: list[bytes | InputError] = []
    for data in photos:
        try:
            if encoder == "colour64":
                encoding = Encoding(
                    colour.colour64(decode(data, colour.SIDE)), None, VERSIONS[encoder]
                )
            else:
                encoding = _tower(settings).encode(decode(data, 224))
            results.append(pack(encoding))
        except InputError as error:
            results.append(error)
    return results


def prepare(settings: Settings) -> None:
    from .download import SIZES, model_file

    for name in SIZES:
        model_file(settings, name)


def release() -> None:
    _tower.cache_clear()


@cache
def _tower(settings: Settings) -> ImageTower:
    from .image import ImageTower

    return ImageTower(settings)
