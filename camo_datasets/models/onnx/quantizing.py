"""Rewrites a graph so that its wide linear layers multiply in 8 bits.

Each token has its own scale. ONNX Runtime's `quantize_dynamic` has one for the whole text, and errs twice as much.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_LARGEST, _ZERO = 127, 128  # The inputs are unsigned, so their zero is in the middle.
_NARROWEST = 256  # In a narrower layer, rounding the inputs takes as long as it saves.
_SMALLEST_SCALE = np.float32(1e-20)  # A row of zeros must not be divided by zero.
_RUNTIME_OPERATORS = "com.microsoft"


class _Builder:
    """A new list of nodes for a graph. Each method returns the name of the value that it has added."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._graph = graph
        self._rounded: dict[str, tuple[str, str]] = {}
        self._one = self._constant(np.float32(1))
        self._zero_point = self._constant(np.uint8(_ZERO))

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self._graph.initializer)}_for_8_bits"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _node(self, operator: str, *inputs: str, domain: str | None = None, output: str | None = None) -> str:
        output = output or f"value_{len(self.nodes)}_for_8_bits"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain))
        return output

    def _round(self, inputs: str) -> tuple[str, str]:
        """The inputs in 8 bits, and each token's scale. The query, key and value layers share them."""
        if inputs not in self._rounded:
            largest = self._node("ReduceMax", self._node("Abs", inputs), self._constant(np.array([-1], np.int64)))
            scales = self._node("Div", largest, self._constant(np.float32(_LARGEST)))
            scales = self._node("Max", scales, self._constant(_SMALLEST_SCALE))
            rounded = self._node("QuantizeLinear", self._node("Div", inputs, scales), self._one, self._zero_point)
            self._rounded[inputs] = rounded, scales
        return self._rounded[inputs]

    def linear(self, inputs: str, weights: NDArray[np.float32], output: str) -> str:
        rounded, token_scales = self._round(inputs)
        scales = np.maximum(np.abs(weights).max(axis=0) / _LARGEST, _SMALLEST_SCALE)
        rounded_weights = self._constant(np.round(weights / scales).astype(np.int8))
        operands = (rounded, rounded_weights, self._one, self._constant(scales), self._zero_point)
        product = self._node("MatMulIntegerToFloat", *operands, domain=_RUNTIME_OPERATORS)
        return self._node("Mul", product, token_scales, output=output)


def quantize(model: onnx.ModelProto) -> bool:
    """Changes the model in place, and returns whether it has a layer that gains."""
    graph = model.graph
    wide = {one.name: one for one in graph.initializer if len(one.dims) == 2 and min(one.dims) >= _NARROWEST}
    builder = _Builder(graph)
    replaced = set()
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in wide:
            builder.linear(node.input[0], numpy_helper.to_array(wide[node.input[1]]), node.output[0])
            replaced.add(node.input[1])
        else:
            builder.nodes.append(node)
    del graph.node[:]
    graph.node.extend(builder.nodes)
    for name in replaced.difference(name for node in graph.node for name in node.input):
        graph.initializer.remove(wide[name])
    model.opset_import.append(helper.make_opsetid(_RUNTIME_OPERATORS, 1))
    return bool(replaced)


def summing_graph(width: int, like: onnx.ModelProto) -> onnx.ModelProto:
    """A graph that adds up `width` numbers in 8 bits, in the same version of ONNX as a quantized model."""
    ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, width])
    sums = helper.make_tensor_value_info("sums", onnx.TensorProto.FLOAT, [1, 1])
    cast = helper.make_node("Cast", ["input_ids"], ["numbers"], to=onnx.TensorProto.FLOAT)
    graph = helper.make_graph([cast], "sum", [ids], [sums])
    builder = _Builder(graph)
    builder.linear("numbers", np.ones((width, 1), np.float32), "sums")
    graph.node.extend(builder.nodes)
    return helper.make_model(graph, opset_imports=like.opset_import, ir_version=like.ir_version)
