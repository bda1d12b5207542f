"""Building an ONNX model node by node, for weights that the model hub has only as safetensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from onnx import TensorProto, helper, numpy_helper

from ripplecast.arrays import Array

MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's own operators
Port = tuple[str, Sequence[int | str]]  # a tensor's name and shape


class OnnxGraph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """The name of its output. An input is such a name, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [output := f"node{len(self._nodes)}"], **attributes))
        return output

    def serialised(self, first: Port, last: Port) -> bytes:
        ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in (first, last)]
        graph = helper.make_graph(self._nodes, type(self).__name__, ends[0], ends[1], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _constant(self, values: Array) -> str:
        self._constants.append(numpy_helper.from_array(values, name := f"constant{len(self._constants)}"))
        return name
