"""Operators that choose elements by indices or masks."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._node import Converter, Node, product


def along_axis(operator: str) -> Converter:
    return lambda node: node.emit(operator, *node.inputs(), axis=node.axis(node.input(0).rank))


def gather_nd(node: Node) -> GraphValue:
    return node.emit("gather_nd", *node.inputs(), batch_dims=node.attribute("batch_dims", 0))


def compress(node: Node) -> GraphValue:
    x, mask = node.inputs()
    if mask.rank != 1:
        raise InvalidInputError(f"the condition must be a vector, but has the shape {mask.shape}")
    if not node.has("axis"):
        x = node.reshape(x, [product(x.shape)])
    indices = node.emit("nonzero", mask)
    return node.emit("take", x, node.reshape(indices, indices.shape[1:]), axis=node.axis(x.rank))


def trilu(node: Node) -> GraphValue:
    offset = node.optional(1) or GraphValue.scalar("int64", 0)
    return node.emit("triangle", node.input(0), offset, upper=node.attribute("upper"))


CONVERTERS: dict[str, Converter] = {
    "Compress": compress,
    "Gather": along_axis("take"),
    "GatherElements": along_axis("take_along_axis"),
    "GatherND": gather_nd,
    "NonZero": lambda node: node.emit("nonzero", node.input(0)),
    "Trilu": trilu,
}
