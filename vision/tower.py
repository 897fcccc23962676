"""SigLIP 2's image tower as it runs in tagging: in int8, merging tokens as it goes."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from PIL import Image

from ..annotation.arrays import Floats
from ..settings import Settings
from .int8 import int8_linear, quick_gelu
from .merging import TOKENS_KEPT, compare, group, merge
from .patches import GRID, embed, patches
from .quantisation import Rounded
from .regions import pool
from .rounding import Calibration, shipped_calibration, stored_layers
from .runtime import compile_graph, ops
from .transformer import attend, layer_norm, linear
from .weights import LAYERS, WIDTH, Affine, Weights

# Both were chosen on calibration photos. A group's key counts as a little less than its members.
_SIZE_POWER = 0.85
_IMPORTANCE_POWER = 0.6


class ImageTower:
    """One graph for each stretch of layers between two merges."""

    def __init__(
        self, tower: Weights, layers: Mapping[str, Rounded], calibration: Calibration
    ) -> None:
        self._offset = calibration["offset"]
        self._stages = []
        inputs = [ops.parameter([1, GRID**2, WIDTH], np.uint8)]
        tokens, bias = embed(inputs[0], tower), None
        for index in range(LAYERS):
            layer = tower.under(f"encoder.layers.{index}")
            normed = layer_norm(tokens, layer.affine("layer_norm1"))
            queries, keys, values = ops.split(
                int8_linear(normed, layers[f"{index}.qkv"]), 2, 3
            ).outputs()
            mixed = attend(queries, keys, values, bias)
            tokens = ops.add(tokens, int8_linear(mixed, layers[f"{index}.out"]))
            if count := TOKENS_KEPT.get(index):
                fitted = calibration[f"{index}.importance"], calibration[f"{index}.metric"]
                self._stages.append(compile_graph(inputs, [tokens, *compare(tokens, *fitted)]))
                tokens = ops.parameter([1, count, WIDTH], np.float32)
                bias = ops.parameter([1, 1, 1, count], np.float32)
                inputs = [tokens, bias]
            normed = layer_norm(tokens, layer.affine("layer_norm2"))
            hidden = quick_gelu(int8_linear(normed, layers[f"{index}.fc1"]))
            tokens = ops.add(tokens, int8_linear(hidden, layers[f"{index}.fc2"]))
            if loud := layers.get(f"{index}.loud"):
                hidden = quick_gelu(linear(normed, Affine(loud["weight"], loud["bias"])))
                tokens = ops.add(tokens, ops.matmul(hidden, loud["out"], False, False))
        owners = ops.parameter([GRID**2], np.int64)
        tokens = ops.gather(layer_norm(tokens, tower.affine("post_layernorm")), owners, 1)
        self._last_stage = compile_graph([*inputs, owners], [pool(tokens, tower.under("head"))])

    @classmethod
    def load(cls, settings: Settings) -> Self:
        tower = Weights.open(settings).under("vision_model")
        return cls(tower, stored_layers(settings), shipped_calibration())

    def encode(self, photo: Image.Image) -> Floats:
        """Unit vectors (1 + regions, width): the photo's, then its regions'."""
        inputs = [patches(photo)[None]]
        owners, sizes = np.arange(GRID**2), np.ones(GRID**2, np.float32)
        for stage, count in zip(self._stages, TOKENS_KEPT.values(), strict=True):
            tokens, importance, products = (each[0] for each in stage(inputs))
            weights = sizes * np.exp(_IMPORTANCE_POWER * (importance - importance.mean()))
            groups = group(products, weights, count)
            owners = groups[owners]
            sizes = np.bincount(owners).astype(np.float32)
            bias = _SIZE_POWER * np.log(sizes)
            inputs = [merge(tokens, weights, groups)[None], bias[None, None, None]]
        vectors = self._last_stage([*inputs, owners])[0] + self._offset
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
