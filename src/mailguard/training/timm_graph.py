"""timm's weights of MobileNetV2 or EfficientNetV2 -> ONNX. timm itself would bring PyTorch with it."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import TYPE_CHECKING

from mailguard.arrays import Floats
from mailguard.detectors.cnn_cbam_svm import SIDE
from mailguard.training.onnx_graph import INPUT, Graph

if TYPE_CHECKING:
    from mailguard.training.pretrained import Backbone

# A block has some of these, in this order. Its nth convolution is followed by batch norm number n.
_CONVOLUTIONS = ("conv", "conv_exp", "conv_pw", "conv_dw", "conv_pwl")


def timm_graph(weights: Mapping[str, Floats], backbone: "Backbone") -> bytes:
    """Raises LookupError or ValueError if the weights are another network's."""
    if weights["conv_stem.weight"].shape[0] != backbone.stem_channels:
        raise ValueError("another network")
    graph = _Graph(weights, backbone)
    flow = graph.add("Div", graph.add("Sub", INPUT, backbone.mean), backbone.spread)
    flow = graph.add("Transpose", flow, perm=[0, 3, 1, 2])
    flow = graph.activate(graph.convolve(flow, "conv_stem", "bn1", stride=2))
    for stage, stride in enumerate(backbone.strides):
        for block in takewhile(graph.has, (f"blocks.{stage}.{index}" for index in count())):
            flow = graph.block(flow, block, stride if block.endswith(".0") else 1)
    flow = graph.activate(graph.convolve(flow, "conv_head", "bn2"))
    return graph.finish(graph.add("Flatten", graph.add("GlobalAveragePool", flow)))


class _Graph(Graph):
    def __init__(self, weights: Mapping[str, Floats], backbone: "Backbone") -> None:
        super().__init__((SIDE, SIDE, 3))
        self.weights, self.backbone = weights, backbone
        self.channels = 3

    def has(self, block: str) -> bool:
        return f"{block}.bn1.weight" in self.weights

    def block(self, entry: str, name: str, stride: int) -> str:
        flow, channels = entry, self.channels
        layers = [layer for layer in _CONVOLUTIONS if f"{name}.{layer}.weight" in self.weights]
        if layers == ["conv_pw", "conv_dw"]:  # a block that does not expand
            layers.reverse()
        for number, layer in enumerate(layers, start=1):
            is_spatial = self.weights[f"{name}.{layer}.weight"].shape[-1] > 1
            flow = self.convolve(flow, f"{name}.{layer}", f"{name}.bn{number}", stride=stride if is_spatial else 1)
            if is_spatial or number < len(layers):  # the projection at the end is linear
                flow = self.activate(flow)
            if is_spatial and f"{name}.se.conv_reduce.weight" in self.weights:
                flow = self._excite(flow, f"{name}.se")
        return self.add("Add", flow, entry) if stride == 1 and self.channels == channels else flow

    def convolve(self, flow: str, name: str, norm: str, *, stride: int = 1) -> str:
        kernel = self.weights[f"{name}.weight"]
        padding = (
            {"auto_pad": "SAME_UPPER"} if self.backbone.pads_as_tensorflow else {"pads": [kernel.shape[-1] // 2] * 4}
        )
        flow = self.add("Conv", flow, kernel, strides=[stride] * 2, group=self.channels // kernel.shape[1], **padding)
        self.channels = len(kernel)
        statistics = (self.weights[f"{norm}.{key}"] for key in ("weight", "bias", "running_mean", "running_var"))
        return self.add("BatchNormalization", flow, *statistics, epsilon=self.backbone.epsilon)

    def activate(self, flow: str) -> str:
        if self.backbone.activation == "relu6":
            return self.add("Clip", flow, 0.0, 6.0)
        return self.add("Mul", flow, self.add("Sigmoid", flow))

    def _excite(self, flow: str, name: str) -> str:
        def dense(inputs: str, layer: str) -> str:
            return self.add("Conv", inputs, *(self.weights[f"{name}.{layer}.{key}"] for key in ("weight", "bias")))

        squeezed = self.activate(dense(self.add("GlobalAveragePool", flow), "conv_reduce"))
        return self.add("Mul", flow, self.add("Sigmoid", dense(squeezed, "conv_expand")))
