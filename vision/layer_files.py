"""Rounded layers in one file, which every process maps."""

import os
from pathlib import Path

import numpy as np

from ..errors import ServiceError
from .quantisation import Rounded


def read_layers(file: Path) -> dict[str, Rounded]:
    record = np.asarray(np.load(file, mmap_mode="c", max_header_size=100_000))
    return {
        name: Rounded(*(record[name][part] for part in Rounded._fields))
        for name in record.dtype.names or ()
    }


def write_layers(file: Path, layers: dict[str, Rounded]) -> None:
    fields = [
        (name, [(part, array.dtype, array.shape) for part, array in layer._asdict().items()])
        for name, layer in layers.items()
    ]
    record = np.array(tuple(map(tuple, layers.values())), fields)
    unfinished = file.with_suffix(".part")
    try:
        with unfinished.open("wb") as stream:
            np.save(stream, record)
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(file)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise ServiceError(
            f"{file}: can't be written ({error}). Free 100 MB there, or set KINTAG_CACHE."
        ) from error
