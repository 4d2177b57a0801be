"""Operators that choose elements by indices or masks."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_between, require_shape
from tvm.relax.frontend.onnx._operators.creation import positions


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


def reverse_sequence(node: Node) -> GraphValue:
    x, lengths = node.inputs()
    batch, time = node.choice("batch_axis", 1, 0), node.choice("time_axis", 0, 1)
    if x.rank < 2 or batch == time:
        raise InvalidInputError(f"{batch} and {time} are not two axes of the shape {x.shape}")
    require_shape(node, "the lengths", lengths, [x.shape[batch]])
    require_between(node, "the lengths", lengths, x.shape[time])
    lengths = node.reshape(lengths, [x.shape[batch]] + [1] * (x.rank - 1 - batch))
    steps = positions(node, x.shape[time], time, x.rank)
    mirrored = node.emit("subtract", node.emit("subtract", lengths, scalar(1, steps)), steps)
    sources = node.emit("where", node.emit("less", steps, lengths), mirrored, steps)
    sources = node.emit("broadcast_to", sources, shape=x.shape)
    return node.emit("take_along_axis", x, sources, axis=time)


def trilu(node: Node) -> GraphValue:
    offset = node.optional(1) or GraphValue.scalar("int64", 0)
    return node.emit("triangle", node.input(0), offset, upper=node.attribute("upper"))


CONVERTERS: dict[str, Converter] = {
    "Compress": compress,
    "Gather": along_axis("take"),
    "GatherElements": along_axis("take_along_axis"),
    "GatherND": gather_nd,
    "NonZero": lambda node: node.emit("nonzero", node.input(0)),
    "ReverseSequence": reverse_sequence,
    "Trilu": trilu,
}
