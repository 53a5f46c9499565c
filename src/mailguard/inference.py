"""Running an ONNX network."""

from functools import cached_property
from typing import Any

import numpy as np

from mailguard.arrays import Floats


class Network:
    """Opened on first use, since most small scans never reach it. One thread: scans use a process a core."""

    def __init__(self, onnx: bytes, *, batch: int) -> None:
        self._onnx = onnx
        self._batch = batch

    def __call__(self, inputs: Floats) -> Floats:
        name = self._session.get_inputs()[0].name
        batches = (inputs[start : start + self._batch] for start in range(0, len(inputs), self._batch))
        return np.concatenate([self._session.run(None, {name: batch})[0] for batch in batches])

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # On x86 without VNNI, the default 8-bit kernels overflow their 16-bit sums.
        options.add_session_config_entry("session.x64quantprecision", "1")
        return onnxruntime.InferenceSession(self._onnx, options, providers=["CPUExecutionProvider"])
