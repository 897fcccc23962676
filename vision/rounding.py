"""The image tower's layers in int8, made once a machine and mapped by every process."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from filelock import FileLock

from ..annotation.arrays import Floats
from ..errors import ServiceError
from ..settings import Settings
from .download import rounded_file
from .quantisation import Rounded, dense_coding, round_layer, sparse_coding
from .weights import LAYERS, QUERY_SCALE, WIDTH, Affine, Weights

CALIBRATION_FILE = Path(__file__).with_name("calibration.npz")
Calibration = Mapping[str, Floats]
"""What benchmarks/calibrate.py measured, by name."""


def shipped_calibration() -> Calibration:
    with np.load(CALIBRATION_FILE) as arrays:
        return {name: arrays[name].astype(np.float32) for name in arrays}


def rounded_layers(tower: Weights, calibration: Calibration) -> Iterator[tuple[str, Rounded]]:
    for index in range(LAYERS):
        layer = tower.under(f"encoder.layers.{index}")
        attention = [layer.affine(f"self_attn.{part}_proj") for part in "qkv"]
        first, second = layer.affine("mlp.fc1"), layer.affine("mlp.fc2")
        dense = {
            f"{index}.qkv": Affine(*map(np.concatenate, zip(*attention, strict=True))),
            f"{index}.out": layer.affine("self_attn.out_proj"),
            f"{index}.fc1": first,
        }
        for name, affine in dense.items():
            lowest, highest, mean = calibration[name]
            coding = dense_coding(affine.weight, lowest, highest)
            if name.endswith("qkv"):
                affine.weight[:WIDTH] *= QUERY_SCALE
                affine.bias[:WIDTH] *= QUERY_SCALE
            yield name, round_layer(affine, *coding, mean)

        _, highest, mean = calibration[f"{index}.fc2"]
        # A few neurons reach up to hundreds of times the others' values. They stay in float.
        reach = highest * np.abs(second.weight).max(axis=0)
        loud = reach > 3 * np.quantile(reach, 0.98)
        coding = sparse_coding(second.weight, np.where(loud, 0, highest), first=index == 0)
        quiet = Affine(second.weight * ~loud, second.bias)
        yield f"{index}.fc2", round_layer(quiet, *coding, mean)
        if loud.any():
            parts = {"weight": first.weight[loud], "bias": first.bias[loud]}
            yield f"{index}.loud", parts | {"out": second.weight.T[loud]}


def stored_layers(settings: Settings) -> dict[str, Rounded]:
    """The rounded layers, mapped from a file that is written if it is missing or cut off."""
    file = rounded_file(settings)
    with FileLock(file.with_suffix(".lock")):
        try:
            return _read(file)
        except (OSError, ValueError, EOFError):
            tower = Weights.open(settings).under("vision_model")
            _write(file, dict(rounded_layers(tower, shipped_calibration())))
            return _read(file)


def _read(file: Path) -> dict[str, Rounded]:
    record = np.asarray(np.load(file, mmap_mode="c", max_header_size=100_000))
    return {
        name: {part: record[name][part] for part in record[name].dtype.names or ()}
        for name in record.dtype.names or ()
    }


def _write(file: Path, layers: dict[str, Rounded]) -> None:
    fields = [
        (name, [(part, array.dtype, array.shape) for part, array in layer.items()])
        for name, layer in layers.items()
    ]
    record = np.array(tuple(tuple(layer.values()) for layer in layers.values()), fields)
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
