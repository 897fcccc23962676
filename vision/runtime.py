"""OpenVINO, imported without its telemetry."""

import sys
from typing import Any

# Importing the model converter reports usage over the network. OpenVINO runs without it.
_modules: dict[str, Any] = sys.modules
_modules.setdefault("openvino.tools.ovc", None)

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["ONE_THREAD", "ops", "ov"]

# Each core has a process of its own. Left alone, some CPUs would compute in 16 bits.
ONE_THREAD = {
    "INFERENCE_NUM_THREADS": "1",
    "NUM_STREAMS": "1",
    "ENABLE_CPU_PINNING": "NO",
    "INFERENCE_PRECISION_HINT": "f32",
}
