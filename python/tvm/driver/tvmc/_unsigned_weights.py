"""Keeps ONNX Runtime's 8-bit products exact, so that it can serve as a reference.

On x86 without VNNI, its products of uint8 by int8 saturate, and those of uint8 by uint8 do not.
Its own remedy, `session.x64quantprecision`, needs graph optimizations and misses some products.
"""

from collections.abc import Iterator
from typing import NamedTuple

import onnx
from onnx import TensorProto, helper


class _Operands(NamedTuple):
    """Positions among a node's inputs."""

    left_zero_point: int | None
    right: int
    right_zero_point: int


_PRODUCTS = {
    ("", "MatMulInteger"): _Operands(2, 1, 3),
    ("", "QLinearConv"): _Operands(2, 3, 5),
    ("", "QLinearMatMul"): _Operands(2, 3, 5),
    ("com.microsoft", "DynamicQuantizeMatMul"): _Operands(None, 1, 3),
    ("com.microsoft", "MatMulIntegerToFloat"): _Operands(4, 1, 5),
    ("com.microsoft", "QAttention"): _Operands(6, 1, 7),
    ("com.microsoft", "QGemm"): _Operands(2, 3, 5),
}


def make_weights_unsigned(model: onnx.ModelProto) -> None:
    """Adds 128 to the int8 operand of each mixed product and to its zero point, in place."""
    nodes = [node for graph in _graphs(model.graph) for node in graph.node]
    if not any((node.domain, node.op_type) in _PRODUCTS for node in nodes):
        return
    signed = _signed_names(model)
    for graph in _graphs(model.graph):
        for index, node in reversed(list(enumerate(graph.node))):
            at = _PRODUCTS.get((node.domain, node.op_type))
            if at is None or node.input[at.right] not in signed:
                continue
            # After an operator that ONNX does not define, only the zero point tells the type.
            left = {name for i, name in enumerate(node.input) if i in (0, at.left_zero_point)}
            if not left & signed:
                node.input.extend([""] * (at.right_zero_point + 1 - len(node.input)))
                for position in (at.right, at.right_zero_point):
                    unsigned = f"{node.output[0]}/unsigned_{position}"
                    for step in reversed(_plus_128(node.input[position], unsigned)):
                        graph.node.insert(index, step)
                    node.input[position] = unsigned


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _graphs(attribute.g)


def _signed_names(model: onnx.ModelProto) -> set[str]:
    names: set[str] = set()
    for graph in _graphs(onnx.shape_inference.infer_shapes(model).graph):
        names.update(x.name for x in graph.initializer if x.data_type == TensorProto.INT8)
        values = [*graph.input, *graph.value_info, *graph.output]
        names.update(x.name for x in values if x.type.tensor_type.elem_type == TensorProto.INT8)
    return names


def _plus_128(signed: str, unsigned: str) -> list[onnx.NodeProto]:
    """An input that is left out is zero."""

    def offset(name: str, dtype: int) -> onnx.NodeProto:
        return helper.make_node(
            "Constant", [], [name], value=helper.make_tensor(name, dtype, [], [128])
        )

    if not signed:
        return [offset(unsigned, TensorProto.UINT8)]
    wide, addend, total = (f"{unsigned}/{part}" for part in ("wide", "addend", "total"))
    return [
        offset(addend, TensorProto.INT32),
        helper.make_node("Cast", [signed], [wide], to=TensorProto.INT32),
        helper.make_node("Add", [wide, addend], [total]),
        helper.make_node("Cast", [total], [unsigned], to=TensorProto.UINT8),
    ]
