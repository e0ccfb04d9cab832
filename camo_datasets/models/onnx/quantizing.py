"""Rewrites a graph so that its wide linear layers multiply in 8 bits.

Each token has its own scale. ONNX Runtime's `quantize_dynamic` has one for the whole text, and errs twice as much.
A few channels are far louder than the rest, and would leave them few bits. So as in SmoothQuant, those channels are
divided before they are rounded, and their weights are multiplied to match.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_LARGEST = 127
_ZERO = 128  # The inputs are unsigned, so their zero is in the middle.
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

    def _round(self, inputs: str, divisors: NDArray[np.float32]) -> tuple[str, str]:
        """Returns the inputs in 8 bits, and each token's scale. The query, key and value layers share them."""
        if inputs not in self._rounded:
            smooth = self._node("Mul", inputs, self._constant(1 / divisors))
            largest = self._node("ReduceMax", self._node("Abs", smooth), self._constant(np.array([-1], np.int64)))
            scales = self._node("Div", largest, self._constant(np.float32(_LARGEST)))
            scales = self._node("Max", scales, self._constant(_SMALLEST_SCALE))
            rounded = self._node("QuantizeLinear", self._node("Div", smooth, scales), self._one, self._zero_point)
            self._rounded[inputs] = rounded, scales
        return self._rounded[inputs]

    def linear(self, inputs: str, divisors: NDArray[np.float32], weights: NDArray[np.float32], output: str) -> str:
        rounded, token_scales = self._round(inputs, divisors)
        weights = weights * divisors[:, None]
        scales = np.maximum(np.abs(weights).max(axis=0) / _LARGEST, _SMALLEST_SCALE)
        rounded_weights = self._constant(np.round(weights / scales).astype(np.int8))
        operands = (rounded, rounded_weights, self._one, self._constant(scales), self._zero_point)
        product = self._node("MatMulIntegerToFloat", *operands, domain=_RUNTIME_OPERATORS)
        return self._node("Mul", product, token_scales, output=output)


def _wide_layers(graph: onnx.GraphProto) -> dict[str, onnx.TensorProto]:
    """Returns the weights of each layer that gains, by the name of its output."""
    wide = {one.name: one for one in graph.initializer if len(one.dims) == 2 and min(one.dims) >= _NARROWEST}
    return {
        node.output[0]: wide[node.input[1]] for node in graph.node if node.op_type == "MatMul" and node.input[1] in wide
    }


def expose_inputs(model: onnx.ModelProto) -> list[str]:
    """Makes the wide layers' inputs the model's outputs, so that they can be measured, and returns their names."""
    layers = _wide_layers(model.graph)
    names = list(dict.fromkeys(node.input[0] for node in model.graph.node if node.output[0] in layers))
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    return names


def _divisors(peaks: NDArray[np.float32]) -> NDArray[np.float32]:
    """Returns a divisor for each channel. A quiet one is never amplified, since it may be loud in other texts."""
    usual = np.maximum(np.median(peaks), _SMALLEST_SCALE)
    return np.sqrt(np.maximum(peaks / usual, 1))


def quantize(model: onnx.ModelProto, peaks: Mapping[str, NDArray[np.float32]]) -> None:
    """Changes the model in place. `peaks` has the largest size seen in each channel of each wide layer's inputs."""
    graph = model.graph
    layers = _wide_layers(graph)
    builder = _Builder(graph)
    for node in graph.node:
        if (output := node.output[0]) in layers:
            inputs = node.input[0]
            builder.linear(inputs, _divisors(peaks[inputs]), numpy_helper.to_array(layers[output]), output)
        else:
            builder.nodes.append(node)
    del graph.node[:]
    graph.node.extend(builder.nodes)
    used = {name for node in graph.node for name in node.input}
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in used:
            del graph.initializer[place]
    model.opset_import.append(helper.make_opsetid(_RUNTIME_OPERATORS, 1))


def summing_graph(width: int, like: onnx.ModelProto) -> onnx.ModelProto:
    """Makes a graph that adds up `width` numbers in 8 bits, in the same version of ONNX as a quantized model."""
    ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, width])
    sums = helper.make_tensor_value_info("sums", onnx.TensorProto.FLOAT, [1, 1])
    cast = helper.make_node("Cast", ["input_ids"], ["numbers"], to=onnx.TensorProto.FLOAT)
    graph = helper.make_graph([cast], "sum", [ids], [sums])
    builder = _Builder(graph)
    builder.linear("numbers", np.ones(width, np.float32), np.ones((width, 1), np.float32), "sums")
    graph.node.extend(builder.nodes)
    return helper.make_model(graph, opset_imports=like.opset_import, ir_version=like.ir_version)
