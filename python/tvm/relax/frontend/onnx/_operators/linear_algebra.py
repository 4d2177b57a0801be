"""Einsum and Det."""

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.einsum import einsum
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx._node import Converter, Node


def einsum_node(node: Node) -> GraphValue:
    return einsum(node.attribute("equation"), [Term(node, x) for x in node.inputs()]).value


CONVERTERS: dict[str, Converter] = {
    "Det": lambda node: node.builder.emit("determinant", [node.input(0)])[0],
    "Einsum": einsum_node,
}
