"""Running an ONNX network on the CPU."""

import importlib
import os
from pathlib import Path
from typing import Any, Self

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numpy.typing import NDArray

from namkosh.core.array_types import Float32Array
from namkosh.errors import NamkoshError, require_extra
from namkosh.io.tensors import RESTORE_MODEL_HINT

INPUT_NAME = "ids"
"""The name of the network's only input, which is stored in saved models."""


def require_onnx_export(task: str) -> None:
    """Raise `NamkoshError` if a library for exporting to ONNX is missing. Call it before `task` starts training."""
    with require_extra("neural", task):
        for module_name in ("onnxruntime", "onnx", "onnxscript"):
            importlib.import_module(module_name)


def has_vnni() -> bool:
    """Return whether ONNX Runtime multiplies int8 with x86's VNNI instructions, whose products cannot saturate."""
    features = get_host_cpu_features()
    return bool(features.get("avx512vnni") or (features.get("avxvnni") and not features.get("avx512f")))


class OnnxSession:
    """A serialized ONNX model and its inference session, on `OMP_NUM_THREADS` threads or else on every core."""

    def __init__(self, model_bytes: bytes) -> None:
        self._model_bytes = model_bytes
        self._sessions_by_process = {os.getpid(): self._create_session()}
        """A forked process needs its own session, since the thread pool does not survive the fork."""

    def _create_session(self) -> Any:
        with require_extra("onnx", "tag with a model that has an ONNX network"):
            import onnxruntime
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        thread_count = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(thread_count) if thread_count.isdecimal() else 0
        options.log_severity_level = 3
        if not has_vnni():
            options.add_session_config_entry("session.x64quantprecision", "1")
        # The fused SkipLayerNorm kernel takes five times as long as the two kernels that it replaces.
        return onnxruntime.InferenceSession(
            self._model_bytes, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def run_network(self, input_ids: NDArray[np.int64]) -> Float32Array:
        """Map `(n_windows, n_subwords)` `input_ids` to `(n_windows, n_subwords, n_outputs)` outputs."""
        process_id = os.getpid()
        if process_id not in self._sessions_by_process:
            self._sessions_by_process[process_id] = self._create_session()
        outputs: Float32Array = self._sessions_by_process[process_id].run(None, {INPUT_NAME: input_ids})[0]
        return outputs

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self._model_bytes,)

    def save(self, path: Path) -> None:
        path.write_bytes(self._model_bytes)

    @classmethod
    def load(cls, path: Path, vocabulary_size: int, output_width: int) -> Self:
        """Load a network, and check that it maps the ids below `vocabulary_size` to `output_width` outputs."""
        try:
            session = cls(path.read_bytes())
            shape = session.run_network(np.full((1, 2), vocabulary_size - 1, np.int64)).shape
        except NamkoshError, MemoryError:
            raise
        except Exception as error:  # ONNX Runtime's exceptions have no other common base class.
            cause = f"cannot run the ONNX network ({str(error).strip().partition('\n')[0]})"
            raise NamkoshError(path, cause, RESTORE_MODEL_HINT) from None
        if shape != (1, 2, output_width):
            cause = f"the network's output has shape {shape}, expected {(1, 2, output_width)}"
            raise NamkoshError(path, cause, RESTORE_MODEL_HINT)
        return session
