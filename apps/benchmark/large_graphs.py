"""ONNX models of any size, in the shapes that make a compiler's time or memory grow.

Each graph takes a number of nodes. It has about one distinct kernel for every hundred of them,
except the elementwise chain, in which no two kernels are alike.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_NODES_PER_KERNEL = 100
_WIDTH = 16


class _Graph:
    """Has the input "x", and gives the output of its last node."""

    def __init__(self, *input_shape: int | str) -> None:
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, input_shape)
        self.proto = helper.make_graph([], "large", [x], [])
        self.random = np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self.proto.node)

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"v{len(self)}"
        self.proto.node.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, *shape: int, scale: float = 0.1) -> str:
        return self.constant(self.random.normal(0, scale, shape).astype("float32"))

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, "int64"))

    def linear(self, x: str, rows: int, columns: int) -> str:
        product = self.add("MatMul", x, self.weight(rows, columns, scale=rows**-0.5))
        return self.add("Add", product, self.weight(columns))

    def model(self) -> onnx.ModelProto:
        self.proto.output.add(name=self.proto.node[-1].output[0])
        opsets = [helper.make_opsetid("", 18)]
        return helper.make_model(self.proto, opset_imports=opsets, ir_version=10)


def _hidden_width(graph: _Graph, kernels_per_width: int) -> int:
    """A new one every so often, in shuffled order, so that a small graph's layers are as large."""
    turn, step = divmod(len(graph) // (_NODES_PER_KERNEL * kernels_per_width), 101)
    return _WIDTH + 1 + 101 * turn + (41 * step + 8) % 101


def layers(nodes: int) -> onnx.ModelProto:
    """One deep chain of linear layers."""
    graph, x = _Graph(8, _WIDTH), "x"
    while len(graph) < nodes:
        hidden = _hidden_width(graph, 2)
        x = graph.add("Relu", graph.linear(x, _WIDTH, hidden))
        x = graph.add("Tanh", graph.linear(x, hidden, _WIDTH))
    return graph.model()


def residual(nodes: int) -> onnx.ModelProto:
    """Residual blocks of convolutions and batch norms."""
    graph, x = _Graph(1, _WIDTH, 8, 8), "x"

    def convolve(x: str, inputs: int, outputs: int, size: int) -> str:
        weight = graph.weight(outputs, inputs, size, size, scale=0.2 / math.sqrt(inputs))
        statistics = [graph.weight(outputs) for _ in range(3)]
        variance = graph.constant(graph.random.uniform(1, 2, outputs).astype("float32"))
        y = graph.add("Conv", x, weight, pads=[size // 2] * 4)
        return graph.add("BatchNormalization", y, *statistics, variance)

    while len(graph) < nodes:
        hidden = _hidden_width(graph, 2)
        y = convolve(graph.add("Relu", convolve(x, _WIDTH, hidden, 3)), hidden, _WIDTH, 1)
        x = graph.add("Relu", graph.add("Add", x, y))
    return graph.model()


def wide(nodes: int) -> onnx.ModelProto:
    """Branches from one input, all alive until one Concat joins them."""
    graph, branches = _Graph("batch", _WIDTH), []
    while len(graph) < nodes:
        hidden = _hidden_width(graph, 2)
        y = graph.add("Relu", graph.linear("x", _WIDTH, hidden))
        branches.append(graph.linear(y, hidden, _WIDTH))
    graph.add("Concat", *branches, axis=1)
    return graph.model()


def elementwise(nodes: int) -> onnx.ModelProto:
    """One chain of elementwise operators, many of which read the same value twice."""
    graph, x = _Graph(8, 100), "x"
    steps: Sequence[Callable[[str], str]] = [
        lambda x: graph.add("Add", x, graph.weight()),
        lambda x: graph.add("Sub", graph.weight(100), x),
        lambda x: graph.add("Tanh", x),
        lambda x: graph.add("Mul", x, graph.add("Sigmoid", x)),
        lambda x: graph.add("Where", graph.add("Less", x, graph.weight()), graph.add("Neg", x), x),
    ]
    while len(graph) < nodes:
        x = steps[int(graph.random.integers(len(steps)))](x)
    return graph.model()


def symbolic(nodes: int) -> onnx.ModelProto:
    """Layers over a symbolic batch and length, which compute their shapes as exporters do."""
    graph, x = _Graph("batch", "length", _WIDTH), "x"
    while len(graph) < nodes:
        hidden = _hidden_width(graph, 3)
        shape = graph.add("Shape", x)
        batch, length = (graph.add("Gather", shape, graph.integers(axis)) for axis in (0, 1))
        flat = graph.add("Concat", graph.add("Mul", batch, length), graph.integers(-1), axis=0)
        y = graph.add("Softmax", graph.linear(graph.add("Reshape", x, flat), _WIDTH, hidden))
        x = graph.add("Add", x, graph.add("Reshape", graph.linear(y, hidden, _WIDTH), shape))
    return graph.model()


GRAPHS = {each.__name__: each for each in (layers, residual, wide, elementwise, symbolic)}


def write_heavy_model(path: Path, matrices: int, width: int) -> int:
    """A chain of products with square weights, which lie in a file beside it. Gives their bytes.

    Each matrix is a rotation of the first one's rows, so that making them takes no time.
    """
    graph, x = _Graph(1, width), "x"
    first = (graph.random.random((width, width), "float32") - 0.5) * math.sqrt(12 / width)
    with path.with_suffix(".data").open("wb") as file:
        for number in range(matrices):
            weight = graph.proto.initializer.add(
                name=f"w{number}",
                data_type=onnx.TensorProto.FLOAT,
                dims=first.shape,
                data_location=onnx.TensorProto.EXTERNAL,
            )
            weight.external_data.add(key="location", value=Path(file.name).name)
            weight.external_data.add(key="offset", value=str(file.tell()))
            weight.external_data.add(key="length", value=str(first.nbytes))
            first[number:].tofile(file)
            first[:number].tofile(file)
            x = graph.add("Gemm", x, weight.name, transB=number % 2)
    onnx.save(graph.model(), path)
    return matrices * int(first.nbytes)
