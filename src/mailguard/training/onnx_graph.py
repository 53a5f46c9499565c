"""Writing an ONNX graph node by node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

INPUT = "input"
_OPSET, _IR_VERSION = 17, 8


class Graph:
    """Takes a batch of floats named `INPUT`, each of the given shape."""

    def __init__(self, shape: Sequence[int]) -> None:
        self._input = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["batch", *shape])
        self._nodes: list[NodeProto] = []
        self._constants: dict[str, TensorProto] = {}

    def add(self, operator: str, *inputs: ArrayLike, **attributes: Any) -> str:
        """Append a node, whose inputs are the names of earlier ones or constants, and return its name."""
        return self.add_several(1, operator, *inputs, **attributes)[0]

    def add_several(self, outputs: int, operator: str, *inputs: ArrayLike, **attributes: Any) -> list[str]:
        sources = [given if isinstance(given, str) else self._constant(np.asarray(given)) for given in inputs]
        names = [f"node{len(self._nodes)}.{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(operator, sources, names, **attributes))
        return names

    def finish(self, output: str) -> bytes:
        """The network that computes `output`, without the nodes that do not lead there."""
        needed, nodes = {output}, []
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        constants = [constant for name, constant in self._constants.items() if name in needed]
        graph = helper.make_graph(nodes[::-1], "mailguard", [self._input], [ValueInfoProto(name=output)], constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = numpy_helper.from_array(
            array.astype(np.float32) if array.dtype.kind == "f" else array, name
        )
        return name
