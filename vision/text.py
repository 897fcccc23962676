"""SigLIP 2's text tower, in float."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer, Truncation

from ..annotation.arrays import Floats
from ..settings import Settings
from .download import model_file
from .runtime import compile_graph, ops
from .transformer import block, layer_norm, linear
from .weights import LAYERS, WIDTH, Weights

# The tower computes in its padding too, so a short text can't be run at its own length.
TOKENS = 64
_MAX_CHARACTERS = 2000
_MOST_THREADS = 4


class TextTower:
    """Turns texts into vectors in the space of the photos' vectors."""

    def __init__(self, settings: Settings) -> None:
        tower = Weights.open(settings).under("text_model")
        self._tokenizer = Tokenizer.from_file(str(model_file(settings, "tokenizer.json"))).compile()
        # Half of the model is this table. It stays on disk, but for the rows that get used.
        self._table = tower["embeddings.token_embedding.weight"]
        self._positions = tower["embeddings.position_embedding.weight"]
        tokens = embedded = ops.parameter([1, TOKENS, WIDTH], np.float32)
        for index in range(LAYERS):
            tokens = block(tokens, tower, index, TOKENS - 1 if index == LAYERS - 1 else None)
        vector = linear(layer_norm(tokens, tower.affine("final_layer_norm")), tower.affine("head"))
        # A worker has one such process, and someone is usually waiting for it.
        self._graph = compile_graph([embedded], [vector], min(settings.cores, _MOST_THREADS))

    def encode(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, (texts, 768). Only a text's first 63 tokens count."""
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for row, text in enumerate(texts):
            ids = self._tokenizer.encode(
                text[:_MAX_CHARACTERS].lower().encode(errors="replace").decode(),
                encode_special_tokens=True,
                truncation=Truncation(max_length=TOKENS),
            ).ids
            vectors[row] = self._graph([(self._table[ids] + self._positions)[None]])[0][0, 0]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
