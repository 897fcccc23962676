"""SigLIP 2's image tower: in int8 and merging tokens, as it runs in tagging, or in float."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from PIL import Image

from ..annotation.arrays import Floats
from ..settings import Settings
from .activations import standardise
from .adapters import Adapter, adapt, shipped_adapters
from .int8 import int8_layers
from .linear_layers import image_layers
from .merging import LIMITS, choose_groups, merge
from .patches import GRID, colours_layer, embed
from .regions import pool
from .rounding import stored_layers
from .transformer import Layers, attention, feed_forward
from .weights import LAYERS, Affine, Weights


@dataclass(frozen=True)
class ImageTower:
    colours: Affine
    layers: Layers
    limits: Mapping[int, float] = field(default_factory=dict)
    adapters: Mapping[int, Adapter] = field(default_factory=dict)
    offset: Floats | float = 0
    """Added at the end, to take off the mean error."""

    @classmethod
    def fast(cls, settings: Settings) -> Self:
        layers = int8_layers(stored_layers(settings, "image"))
        return cls(colours_layer(Weights.open(settings)), layers, LIMITS, *shipped_adapters())

    @classmethod
    def exact(cls, settings: Settings) -> Self:
        """What the fast tower is held to."""
        model = Weights.open(settings)
        return cls(colours_layer(model), dict(image_layers(model)))

    def encode(self, photo: Image.Image) -> Floats:
        """Unit vectors (1 + regions, width): the photo's, then its regions'."""
        tokens, layers = embed(photo, self.colours, self.layers["detail"]), self.layers
        owners, sizes = np.arange(GRID**2), np.ones(GRID**2, np.float32)
        for index in range(LAYERS):
            adapter = self.adapters.get(index)
            bias = np.outer(adapter.powers, np.log(sizes)) if adapter else None
            tokens += attention(layers, index, tokens, bias)
            if limit := self.limits.get(index):
                standard = standardise(tokens)
                groups, weights = choose_groups(layers[f"{index}.compare"](standard), sizes, limit)
                if adapter:
                    weights *= np.exp(standard @ adapter.weighing)
                tokens, owners = merge(tokens, groups, weights), groups[owners]
                sizes = np.bincount(owners).astype(np.float32)
            if adapter:
                adapt(tokens, np.log(sizes), adapter)
            tokens += feed_forward(layers, index, tokens)
        vectors = pool(layers, tokens, owners) + self.offset
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
