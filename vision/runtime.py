"""OpenVINO, imported without its telemetry."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

# Importing the model converter reports usage over the network. OpenVINO runs without it.
_modules: dict[str, Any] = sys.modules
_modules.setdefault("openvino.tools.ovc", None)

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["compile_graph", "ops", "ov"]

# Left alone, some CPUs would compute in 16 bits.
_OPTIONS = {"NUM_STREAMS": "1", "ENABLE_CPU_PINNING": "NO", "INFERENCE_PRECISION_HINT": "f32"}

Graph = Callable[[Sequence[NDArray[Any]]], tuple[NDArray[Any], ...]]


def compile_graph(inputs: Sequence[Any], outputs: Sequence[Any], threads: int = 1) -> Graph:
    """A function from the inputs' arrays to the outputs'. Most callers have a process a core."""
    build: Any = ov.Model  # Its type stub accepts no call.
    options = _OPTIONS | {"INFERENCE_NUM_THREADS": str(threads)}
    model = ov.Core().compile_model(build(list(outputs), list(inputs)), "CPU", options)
    request = model.create_infer_request()
    return lambda arrays: request.infer(list(arrays), share_inputs=True).to_tuple()
