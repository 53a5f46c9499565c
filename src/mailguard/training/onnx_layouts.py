"""The networks of `networks.py`, with the operators that ONNX Runtime runs fastest. `export` checks them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mailguard.arrays import Floats
from mailguard.training.onnx_graph import INPUT
from mailguard.training.onnx_layers import Layers

# Rounding the first convolutions costs most precision and saves least time.
_EXACT_WORD_LAYERS, _EXACT_PICTURE_LAYERS = 4, 3
# Below this an ELU is within 0.012 of its limit.
_ELU_FLOOR = -4.5
# ONNX Runtime computes 16 channels even where one is asked for, so they are given a square of 4 by 4 pixels to do.
_TILE = 4


def dnn_cnn(network: Any, graph: Layers) -> str:
    flow = graph.add("Transpose", INPUT, perm=[0, 2, 1])
    for depth, layer in enumerate(_layers(network, "Conv1D")):
        kernel, bias = layer.get_weights()
        convolve = graph.convolve if depth < _EXACT_WORD_LAYERS else graph.convolve_roughly
        flow = convolve(flow, kernel.T, bias, pad=0, floor=0)
    widest, *others = _layers(network, "Dense")
    flow = graph.flatten_and_weigh(flow, *widest.get_weights())
    for layer in others:
        flow = graph.add("Gemm", graph.add("Relu", flow), *layer.get_weights())
    return flow


def cnn_cbam(network: Any, graph: Layers) -> str:
    """Up to the pooled vector."""
    convolutions, norms, dense = (_layers(network, kind) for kind in ("Conv2D", "BatchNormalization", "Dense"))
    flow = graph.add("Transpose", INPUT, perm=[0, 3, 1, 2])
    for block in range(3):
        if block:
            flow = graph.add("MaxPool", flow, kernel_shape=[2, 2], strides=[2, 2])
        for depth in (2 * block, 2 * block + 1):
            kernel, bias = next(convolutions).get_weights()
            convolve = graph.convolve if depth < _EXACT_PICTURE_LAYERS else graph.convolve_roughly
            flow = convolve(flow, kernel.transpose(3, 2, 0, 1), bias, pad=1, floor=_ELU_FLOOR)
            scale, shift = _scale_and_shift(next(norms, None), len(bias))
            flow = graph.rescale(_elu_plus_one(graph, flow), scale, shift - scale)
        flow = _channel_attention(graph, flow, next(dense), next(dense))
        flow = _spatial_attention(graph, flow, next(convolutions), len(bias))
    return graph.add("Flatten", graph.add("GlobalAveragePool", flow))


def _layers(network: Any, kind: str) -> Iterator[Any]:
    return (layer for layer in network.layers if type(layer).__name__ == kind)


def _elu_plus_one(graph: Layers, flow: str) -> str:
    """These four operators take a third of the time of Elu. Relu would cost a second change of layout."""
    return graph.add("Add", graph.add("Clip", flow, 0.0), graph.add("Exp", graph.add("Clip", flow, -30.0, 0.0)))


def _scale_and_shift(norm: Any, channels: int) -> tuple[Floats, Floats]:
    if norm is None:
        return np.ones(channels), np.zeros(channels)
    gamma, beta, mean, variance = norm.get_weights()
    scale = gamma / np.sqrt(variance + norm.epsilon)
    return scale, beta - mean * scale


def _channel_attention(graph: Layers, flow: str, squeeze: Any, expand: Any) -> str:
    pooled = (graph.add("Reshape", graph.add(f"Global{kind}Pool", flow), [0, 1, -1]) for kind in ("Average", "Max"))
    both = graph.add("Concat", *pooled, axis=1)
    (first, first_bias), (second, second_bias) = squeeze.get_weights(), expand.get_weights()
    both = graph.add("Relu", graph.add("Add", graph.add("MatMul", both, first), first_bias))
    gate = graph.add("Gemm", graph.add("ReduceSum", both, [1], keepdims=0), second, 2 * second_bias)
    return graph.add("Mul", flow, graph.add("Reshape", graph.add("Sigmoid", gate), [0, -1, 1, 1]))


def _spatial_attention(graph: Layers, flow: str, layer: Any, channels: int) -> str:
    """ReduceMean and ReduceMax are slow across channels."""
    _, height, width, _ = layer.output.shape
    mean = graph.add("MatMul", np.full((1, channels), 1 / channels), graph.add("Reshape", flow, [0, 0, -1]))
    peak = graph.add("Max", *graph.add_several(channels, "Split", flow, axis=1))
    summary = graph.add("Concat", graph.add("Reshape", mean, [0, 1, height, width]), peak, axis=1)
    kernel, bias = layer.get_weights()
    margins = [(start, _TILE - 1 - start) for start in range(_TILE)]
    shifted = [np.pad(kernel[..., 0], (down, across, (0, 0))) for down in margins for across in margins]
    tiles = graph.add(
        "Conv",
        *(summary, np.stack(shifted).transpose(0, 3, 1, 2), bias.repeat(len(shifted))),
        strides=[_TILE] * 2,
        pads=[len(kernel) // 2] * 4,
    )
    # The report finds the attention maps by this name.
    gate = graph.add("Sigmoid", graph.add("DepthToSpace", tiles, blocksize=_TILE), name=layer.name)
    return graph.add("Mul", flow, gate)
