"""Keras -> ONNX, checked against Keras and stored compactly."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from mailguard.arrays import Floats
from mailguard.errors import TrainingError
from mailguard.inference import Network
from mailguard.training.backend import silenced

# Largest difference from Keras, as a share of the outputs' range.
EXPORT_TOLERANCE = 1e-3
COMPACT_TOLERANCE = 2e-2
# Smaller arrays are not worth the rounding.
COMPACT_FROM_WEIGHTS = 1_000_000


def export(network: Any, samples: Floats) -> bytes:
    """The network as ONNX. Fails if that answers `samples` differently."""
    expected = np.asarray(network(samples, training=False))
    with tempfile.TemporaryDirectory() as folder, silenced(), warnings.catch_warnings(action="ignore"):
        path = Path(folder, "network.onnx")
        network.export(str(path), format="onnx", verbose=False)
        model = onnx.load(path)
    check_agreement(model.SerializeToString(), samples, expected, EXPORT_TOLERANCE)
    _compact(model.graph)
    compact: bytes = model.SerializeToString()
    check_agreement(compact, samples, expected, COMPACT_TOLERANCE)
    return compact


def check_agreement(exported: bytes, samples: Floats, expected: Floats, tolerance: float) -> None:
    difference = np.abs(Network(exported, batch=8)(samples) - expected).max()
    if not difference <= tolerance * max(np.abs(expected).max(), 1):
        raise TrainingError(f"The exported network differs from Keras by {difference:.2g}. Reinstall mailguard.")


def _compact(graph: onnx.GraphProto) -> None:
    """Store large matrices as bytes with a scale a column.

    They are multiplied out once, when the network is loaded. Quantising the activations as well would make a
    message's score depend on the others in its batch.
    """
    for stored in list(graph.initializer):
        weights, name = numpy_helper.to_array(stored), stored.name
        if weights.size >= COMPACT_FROM_WEIGHTS:
            scale = np.maximum(np.abs(weights).max(axis=0), 1e-12) / np.float32(127)
            stored.CopyFrom(numpy_helper.from_array(np.round(weights / scale).astype(np.int8), f"{name}/bytes"))
            graph.initializer.append(numpy_helper.from_array(scale, f"{name}/scale"))
            graph.node.insert(0, helper.make_node("Mul", [f"{name}/floats", f"{name}/scale"], [name]))
            graph.node.insert(
                0, helper.make_node("Cast", [f"{name}/bytes"], [f"{name}/floats"], to=onnx.TensorProto.FLOAT)
            )
