"""Convolutions and dense layers for an ONNX graph, in float32 or in bytes. Channels come first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from mailguard.arrays import Floats
from mailguard.inference import Network
from mailguard.training.onnx_graph import Graph

# A channel that the samples hardly woke still gets this share of the widest channel's range.
_LEAST_RANGE = 0.05
_ZERO = np.uint8(0)


class Layers(Graph):
    """Exact layers. Kernels are laid out as in ONNX: outputs, inputs, positions."""

    def convolve(self, flow: str, kernel: Floats, bias: Floats, *, pad: int, floor: float | None = None) -> str:
        """With a `floor`, the caller cannot tell lower outputs from it. A floor of zero is a ReLU."""
        flow = self.add("Conv", flow, kernel, bias, pads=[pad] * 2 * (kernel.ndim - 2))
        return self.add("Relu", flow) if floor == 0 else flow

    def convolve_roughly(self, flow: str, kernel: Floats, bias: Floats, *, pad: int, floor: float) -> str:
        """As `convolve`, for a layer that is costly and bears rounding."""
        return self.convolve(flow, kernel, bias, pad=pad, floor=floor)

    def flatten_and_weigh(self, flow: str, weights: Floats, bias: Floats) -> str:
        """Keras's Flatten and Dense, after a rectified one-dimensional convolution."""
        return self.add("Gemm", self._flatten(flow), weights, bias)

    def rescale(self, flow: str, scale: Floats, shift: Floats) -> str:
        """By channel, in one pass. ONNX Runtime also leaves the layout alone at this operator, unlike at Mul."""
        zeros = np.zeros(len(scale))
        return self.add("BatchNormalization", flow, scale, shift, zeros, zeros + 1, epsilon=0.0)

    def _flatten(self, flow: str) -> str:
        return self.add("Flatten", self.add("Transpose", flow, perm=[0, 2, 1]))


@dataclass(frozen=True)
class _Bytes:
    """Stands for (byte - `zero`) * `steps`, with a step for each channel."""

    name: str
    steps: Floats
    zero: np.uint8


class ByteLayers(Layers):
    """Runs the costly layers in 8 bits. Ranges are fixed from `samples`, so no answer depends on its batch.

    Each channel has its own range, folded into the weights: that has less than half the error of the one range
    a tensor that ONNX Runtime's quantiser offers.
    """

    def __init__(self, shape: Sequence[int], samples: Floats) -> None:
        super().__init__(shape)
        self._samples = samples
        self._rectified: dict[str, _Bytes] = {}

    def convolve_roughly(self, flow: str, kernel: Floats, bias: Floats, *, pad: int, floor: float) -> str:
        source = self._in_bytes(flow)
        _, highest = self._range(self.convolve(flow, kernel, bias, pad=pad))
        steps = _widened(highest - floor) / 255
        weights, units = _round(np.einsum("oi...,i->oi...", kernel, source.steps), bias - floor)
        name = self.add(
            "QLinearConv",
            *(source.name, 1.0, source.zero),
            *(weights, units / steps, np.zeros(len(units), np.int8)),
            *(1.0, _ZERO, np.round((bias - floor) / units).astype(np.int32)),
            pads=[pad] * 2 * (kernel.ndim - 2),
        )
        flow = self.rescale(self.add("Cast", name, to=TensorProto.FLOAT), steps, np.full_like(steps, floor))
        if floor == 0:  # the next layer can take the bytes as they are
            self._rectified[flow] = _Bytes(name, steps, _ZERO)
        return flow

    def flatten_and_weigh(self, flow: str, weights: Floats, bias: Floats) -> str:
        source = self._in_bytes(flow)
        rounded, units = _round(weights.T * np.resize(source.steps, len(weights)), bias)
        sums = self.add("MatMulInteger", self._flatten(source.name), rounded.T, source.zero)
        return self.add("Add", self.add("Mul", self.add("Cast", sums, to=TensorProto.FLOAT), units), bias)

    def _in_bytes(self, flow: str) -> _Bytes:
        if flow in self._rectified:
            return self._rectified[flow]
        lowest, highest = self._range(flow)
        below, above = np.maximum(-lowest, 0), _widened(highest)
        # Padding is filled with one byte, so all channels share their zero.
        zero = min(round(255 * float(below.sum() / (below + above).sum())), 254)
        steps = np.maximum(below / max(zero, 1), above / (255 - zero))
        name = self.add("QuantizeLinear", flow, steps, np.full(len(steps), zero, np.uint8), axis=1)
        return _Bytes(name, steps, np.uint8(zero))

    def _range(self, flow: str) -> tuple[Floats, Floats]:
        """The least and the greatest value of each channel over the samples."""
        rows = self.add("Reshape", flow, [0, 0, -1])
        ends = self.add("Concat", *(self.add(end, rows, axes=[2]) for end in ("ReduceMin", "ReduceMax")), axis=2)
        found = Network(self.finish(ends), batch=1)(self._samples)
        return found.min(axis=(0, 2)), found.max(axis=(0, 2))


def _widened(ranges: Floats) -> Floats:
    return np.maximum(ranges, _LEAST_RANGE * max(float(ranges.max()), 1e-6))


def _round(weights: Floats, bias: Floats) -> tuple[np.ndarray, Floats]:
    """Signed bytes, and for each output what one of them is worth. The bias, in that unit, must fit 32 bits."""
    largest = np.abs(weights).reshape(len(weights), -1).max(axis=1)
    units = np.maximum(largest / 127, np.abs(bias) / 2**30 + 1e-30)
    return np.round(weights.T / units).T.astype(np.int8), units
