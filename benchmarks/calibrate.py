"""Makes vision/calibration.npz: what the fast image tower has to know about real photos.

    pip install torch transformers
    python benchmarks/calibrate.py --data FOLDER

The new file gives photos other numbers, so raise VERSIONS in vision/versions.py with it.
"""

import argparse
import json
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kintag.annotation.arrays import Floats
from kintag.settings import Settings
from kintag.vision.download import REPOSITORY, REVISION
from kintag.vision.merging import TOKENS_KEPT
from kintag.vision.reference import FloatTower
from kintag.vision.rounding import CALIBRATION_FILE, rounded_layers
from kintag.vision.tower import ImageTower
from kintag.vision.weights import Weights

# Neither is among the project's dependencies.
torch: Any = import_module("torch")
transformers: Any = import_module("transformers")

ROWS = {
    "coco/test.jsonl": slice(0, 500, 8),
    "corel5k/train.jsonl": slice(0, None, 90),
    "flickr8k/train.jsonl": slice(0, None, 36),
}
LINEAR_LAYERS = {
    "qkv": "self_attn.q_proj",
    "out": "self_attn.out_proj",
    "fc1": "mlp.fc1",
    "fc2": "mlp.fc2",
}
METRIC_RANK = 128


def observe(tower: Any, photos: list[Image.Image]) -> dict[str, Floats]:
    """For each photo: the lowest, highest and mean inputs of the linear layers; and where
    tokens merge, the tokens and the gradient of a random direction of the photo's vector.
    """
    seen: dict[str, list[Any]] = defaultdict(list)

    def summarise(name: str, inputs: Any) -> None:
        inputs = inputs.detach()[0]
        seen[name].append(torch.stack([inputs.amin(0), inputs.amax(0), inputs.mean(0)]))

    def follow(index: int, tokens: Any) -> None:
        seen[f"{index}.tokens"].append(torch.layer_norm(tokens.detach()[0], tokens.shape[-1:]))
        tokens.requires_grad_().register_hook(lambda of: seen[f"{index}.gradients"].append(of[0]))

    for index, layer in enumerate(tower.encoder.layers):
        for name, path in LINEAR_LAYERS.items():
            layer.get_submodule(path).register_forward_pre_hook(
                lambda _, inputs, name=f"{index}.{name}": summarise(name, inputs[0])
            )
        if index in TOKENS_KEPT:
            layer.layer_norm2.register_forward_pre_hook(
                lambda _, inputs, index=index: follow(index, inputs[0])
            )
    torch.manual_seed(0)
    for photo in photos:
        pixels = np.asarray(photo.resize((224, 224), Image.Resampling.BILINEAR), np.float32)
        vector = tower(torch.tensor(pixels / 127.5 - 1).permute(2, 0, 1)[None]).pooler_output[0]
        (vector / vector.norm() @ torch.randn(len(vector))).backward()
    return {name: torch.stack(arrays).numpy() for name, arrays in seen.items()}


def fit_merging(tokens: Floats, gradients: Floats) -> tuple[Floats, Floats]:
    """The importance and the metric that merging.compare takes, from (photos, patches, width)."""
    width = tokens.shape[-1]
    lengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
    centred = (tokens - tokens.mean(axis=1, keepdims=True)).reshape(-1, width)
    covariance = centred.T @ centred
    ridge = 0.1 * np.diag(covariance.diagonal())
    importance = np.linalg.solve(covariance + ridge, centred.T @ np.log(lengths**2).ravel())
    directions = (gradients / lengths).reshape(-1, width)
    root = np.linalg.cholesky(directions.T @ directions / len(directions) + 1e-7 * np.eye(width))
    _, axes = np.linalg.eigh(root.T @ covariance @ root)
    return importance.astype(np.float32), (root @ axes[:, -METRIC_RANK:]).astype(np.float32)


def calibrate(tower: Any, photos: list[Image.Image], settings: Settings) -> dict[str, Floats]:
    seen = observe(tower, photos)
    calibration: dict[str, Any] = {
        name: np.array([inputs[:, 0].min(0), inputs[:, 1].max(0), inputs[:, 2].mean(0)])
        for name, inputs in seen.items()
        if name.partition(".")[2] in LINEAR_LAYERS
    }
    for index in TOKENS_KEPT:
        fitted = fit_merging(seen[f"{index}.tokens"], seen[f"{index}.gradients"])
        calibration[f"{index}.importance"], calibration[f"{index}.metric"] = fitted
    calibration["offset"] = np.float32(0)
    weights = Weights.open(settings).under("vision_model")
    fast = ImageTower(weights, dict(rounded_layers(weights, calibration)), calibration)
    exact = FloatTower(settings)
    errors = [exact.encode(photo) - fast.encode(photo) for photo in photos]
    return calibration | {"offset": np.mean(errors, axis=0)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the data sets")
    data = parser.parse_args().data
    photos = [
        Image.open((data / manifest).parent / json.loads(line)["file"]).convert("RGB")
        for manifest, rows in ROWS.items()
        for line in (data / manifest).read_text().splitlines()[rows]
    ]
    settings = Settings.load()
    model = transformers.SiglipVisionModel.from_pretrained(REPOSITORY, revision=REVISION)
    calibration = calibrate(model.requires_grad_(False), photos, settings)
    halves: dict[str, Any] = {name: array.astype(np.float16) for name, array in calibration.items()}
    np.savez_compressed(CALIBRATION_FILE, **halves)
    print(f"{CALIBRATION_FILE}: from {len(photos)} photos")


if __name__ == "__main__":
    main()
