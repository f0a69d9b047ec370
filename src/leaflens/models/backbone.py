"""The ONNX graph that turns a photo into features."""

import os
import warnings
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from leaflens.errors import ModelError
from leaflens.imaging.loader import PhotoSource
from leaflens.imaging.preprocessing import Preprocessing
from leaflens.parallel import is_worker_thread, usable_cores

# For a program that loaded ONNX Runtime before Leaflens could set its variable.
onnxruntime.disable_telemetry_events()

Floats = NDArray[np.floating[Any]]

_CPU = "CPUExecutionProvider"
# Named one by one: Azure's provider calls a service, DirectML's cannot be shared between threads,
# and Core ML's comes with every Mac's ONNX Runtime, so having it is nobody's choice.
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider")


def chosen_providers() -> list[str]:
    """An installed GPU provider if there is one, then the CPU's, for what that cannot run."""
    if os.environ.get("LEAFLENS_GPU") == "0":
        return [_CPU]
    installed = onnxruntime.get_available_providers()
    return [*[name for name in _GPU_PROVIDERS if name in installed][:1], _CPU]


@dataclass(frozen=True)
class Features:
    embedding: Floats
    cells: Floats
    """A square grid, row by row. Each cell is what the embedding would end in, from it alone."""


@dataclass(frozen=True, eq=False)
class Backbone:
    """Runs one photo at a time: 8-bit scales are set per run, so a batch would sway its members."""

    graph: bytes = field(repr=False)
    preprocessing: Preprocessing
    name: str
    parameters: int

    def features(self, photo: PhotoSource) -> Features:
        return self.features_of_pixels(self.preprocessing.pixels(photo))

    def features_of_pixels(self, pixels: NDArray[np.uint8]) -> Features:
        # Many photos go faster with a core each than with all the cores in turn.
        session = self._one_core if is_worker_thread() else self._all_cores
        embedding, cells = session.run(["embedding", "cells"], {"pixels": pixels[None]})
        return Features(embedding[0], cells[0])

    @cached_property
    def _one_core(self) -> Any:
        return self._start(threads=1)

    @cached_property
    def _all_cores(self) -> Any:
        return self._start(threads=usable_cores())

    def _start(self, threads: int) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # ONNX Runtime's own fallback would print to standard output, among the results.
        start = partial(onnxruntime.InferenceSession, self.graph, options, enable_fallback=0)
        if (providers := chosen_providers()) != [_CPU]:
            try:
                return start(providers)
            except Exception as error:
                warnings.warn(f"{providers[0]} failed, so the CPU is used: {error}", stacklevel=1)
        try:
            return start([_CPU])
        except Exception as error:
            raise ModelError(f"ONNX Runtime cannot load the model's graph: {error}") from error
