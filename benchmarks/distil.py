"""Makes vision/adapters.npz, by teaching the tower that merges tokens to follow one that doesn't.

pip install torch
python benchmarks/distil.py --data FOLDER [--steps 1500]

Run it after calibrate.py, and whenever `merging.LIMITS` changes. It reads no label.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
from gradient_tower import GradientTower, torch
from labelled import COCO_TRAINING_ROWS
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from kintag.settings import Settings
from kintag.vision.adapters import Adapter
from kintag.vision.download import ADAPTERS_FILE
from kintag.vision.int8 import int8_layers
from kintag.vision.merging import LIMITS, SIZE_POWER
from kintag.vision.patches import embedding, patches
from kintag.vision.regions import MEANS
from kintag.vision.rounding import stored_layers
from kintag.vision.tower import ImageTower
from kintag.vision.weights import HEADS, LAYERS, WIDTH, Weights

# The last hundred of COCO's training rows are left for choosing `LIMITS`.
SOURCES = {
    "coco/test.jsonl": (slice(COCO_TRAINING_ROWS - 100), 0.35),
    "flickr8k/train.jsonl": (slice(None), 0.45),
    "corel5k/train.jsonl": (slice(None), 0.2),
}
"""Each manifest's rows, and their share of the examples."""
RANK = 16
BATCH = 2
RATE = 0.002
REGION_WEIGHT = 0.6
SCALES = {"powers": 5, "shift": 0.1, "sized_shift": 0.35, "gain": 1, "down": 0.3, "up": 0.1}
"""How fast each part learns."""
OFFSET_SCALE = 0.04


@cache
def files(manifest: Path, name: str) -> list[Path]:
    lines = manifest.read_text().splitlines()[SOURCES[name][0]]
    return [manifest.parent / json.loads(line)["file"] for line in lines]


def example(data: Path, number: int) -> Image.Image:
    """A training photo, perhaps cropped and mirrored."""
    random = np.random.default_rng(number)
    name = str(random.choice(list(SOURCES), p=[share for _, share in SOURCES.values()]))
    choices = files(data / name, name)
    photo = Image.open(choices[random.integers(len(choices))]).convert("RGB")
    margins = random.uniform(0, 0.12, 4) * min(photo.size) * random.integers(2)
    photo = ImageOps.crop(photo, tuple(margins.astype(int).tolist()))
    return ImageOps.mirror(photo) if random.integers(2) else photo


def first_adapter() -> Adapter:
    """One that changes nothing."""
    powers, down = torch.full([HEADS], float(SIZE_POWER)), torch.randn(RANK, WIDTH) / WIDTH**0.5
    shift, sized_shift, gain = map(torch.clone, torch.zeros(3, WIDTH))
    return Adapter(powers, shift, sized_shift, gain, down, torch.zeros(RANK, WIDTH))


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--steps", default=1500)
def main(data: Path, steps: int) -> None:
    settings = Settings.load()
    model, layers = Weights.open(settings), int8_layers(stored_layers(settings, "image"))
    teacher, student = ImageTower(embedding(model), layers), GradientTower(model, layers)
    torch.manual_seed(0)
    adapters = {index: first_adapter() for index in range(min(LIMITS), LAYERS)}
    offsets, views = torch.zeros(2, WIDTH), [0] + [1] * len(MEANS)
    scaled = [(getattr(each, name), SCALES[name]) for each in adapters.values() for name in SCALES]
    scaled.append((offsets, OFFSET_SCALE))
    learnt = [part.requires_grad_() for part, _ in scaled]
    optimiser = torch.optim.Adam([{"params": [it], "lr": RATE * by} for it, by in scaled])
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    errors = []

    def gradients(number: int) -> Any:
        torch.set_flush_denormal(True)
        photo = example(data, number)
        found = student.run(torch.from_numpy(teacher.embedding(patches(photo))), LIMITS, adapters)
        wanted = torch.from_numpy(teacher.encode(photo))
        misses = 1 - torch.cosine_similarity(found + offsets[views], wanted)
        errors.append(misses[0].item())
        # By their roots, a few unruly photos don't outweigh the others.
        roots = misses[0].clamp(1e-6).sqrt(), misses[1:].mean().clamp(1e-6).sqrt()
        return torch.autograd.grad(roots[0] + REGION_WEIGHT * roots[1], learnt)

    with ThreadPoolExecutor(BATCH) as pool, threadpool_limits(1):
        for step in range(1, steps + 1):
            found = pool.map(gradients, range(step * BATCH, (step + 1) * BATCH))
            for part, *each in zip(learnt, *found, strict=True):
                part.grad = sum(each)
            optimiser.step()
            schedule.step()
            if step % 100 == 0:
                print(f"step {step}: cosine {1 - np.mean(errors[-100 * BATCH :]):.4f}", flush=True)
    stacked = map(torch.stack, zip(*adapters.values(), strict=True))
    arrays = dict(zip(Adapter._fields, stacked, strict=True), offset=offsets[views])
    halves = {name: each.detach().half().numpy() for name, each in arrays.items()}
    np.savez_compressed(ADAPTERS_FILE, layers=list(adapters), **halves)


if __name__ == "__main__":
    main()
