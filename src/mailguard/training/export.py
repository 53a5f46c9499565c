"""Keras -> ONNX, with the costly layers in 8 bits, checked against Keras."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mailguard.arrays import Floats
from mailguard.errors import TrainingError
from mailguard.inference import Network
from mailguard.training.onnx_layers import ByteLayers, Layers

# Largest difference from Keras, as a share of the outputs' range.
EXPORT_TOLERANCE = 1e-3
COMPACT_TOLERANCE = 5e-2
_SAMPLES_CHECKED = 8

Layout = Callable[[Any, Layers], str]
"""Writes a Keras network into a graph, and returns the name of its output."""


class Exported(NamedTuple):
    compact: bytes
    exact: bytes


def export(network: Any, layout: Layout, samples: Floats) -> Exported:
    """`samples` are typical inputs: they set the ranges of the 8-bit layers. Fails if Keras answers differently.

    A network that does not bear rounding stays exact: slower, but its training is not lost.
    """
    checked = samples[:_SAMPLES_CHECKED]
    expected = np.asarray(network(checked, training=False))

    def written(graph: Layers) -> tuple[bytes, float]:
        exported = graph.finish(layout(network, graph))
        difference = np.abs(Network(exported, batch=1)(checked) - expected).max()
        return exported, float(difference / max(np.abs(expected).max(), 1))

    exact, error = written(Layers(samples.shape[1:]))
    if not error <= EXPORT_TOLERANCE:
        raise TrainingError(f"The exported network differs from Keras by {error:.2g}. Reinstall mailguard.")
    compact, error = written(ByteLayers(samples.shape[1:], samples))
    return Exported(compact if error <= COMPACT_TOLERANCE else exact, exact)
