"""Operators that make a tensor from a few numbers."""

import numpy as np

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._sparse import dense_array
from tvm.relax.frontend.onnx._tensors import constant, dtype_of

_LITERALS = {
    "value_float": np.float32,
    "value_floats": np.float32,
    "value_int": np.int64,
    "value_ints": np.int64,
}


def positions(node: Node, count: Size, axis: int, rank: int) -> GraphValue:
    """0, 1, 2, ... along `axis`, shaped to broadcast with a tensor of this rank."""
    zero, one = GraphValue.scalar("int64", 0), GraphValue.scalar("int64", 1)
    numbers = node.emit("arange", zero, one, count=[count])
    return node.reshape(numbers, [count] + [1] * (rank - 1 - axis))


def constant_node(node: Node) -> GraphValue:
    if node.has("value"):
        return constant(node.scope.tensors.array(node.attribute("value")), node.outputs[0])
    if node.has("sparse_value"):
        array = dense_array(node.attribute("sparse_value"), node.scope.tensors)
        return constant(array, node.outputs[0])
    for name, dtype in _LITERALS.items():
        if node.has(name):
            return constant(np.array(node.attribute(name), dtype), node.outputs[0])
    raise UnsupportedError("it has no value that is a tensor of numbers")


def constant_of_shape(node: Node) -> GraphValue:
    value = node.attribute("value")
    fill = constant(np.zeros((), np.float32) if value is None else node.scope.tensors.array(value))
    shape = node.sizes(node.input(0))
    return node.emit("broadcast_to", node.reshape(fill, []), shape=shape)


def shape_of(node: Node) -> GraphValue:
    sizes = node.input(0).shape[node.attribute("start", 0) : node.attribute("end")]
    return node.builder.from_elements(sizes, [len(sizes)])


def range_of(node: Node) -> GraphValue:
    node.attribute("stash_type")  # The 16-bit floats are always computed in float32.
    return node.emit("range", *node.inputs())


def eye_like(node: Node) -> GraphValue:
    x = node.input(0)
    if x.rank != 2:
        raise InvalidInputError(f"it takes a matrix, but got the shape {x.shape}")
    dtype = dtype_of(node.attribute("dtype"), "the result") if node.has("dtype") else x.dtype
    rows, columns = (positions(node, x.shape[axis], axis, 2) for axis in (0, 1))
    offset = constant(np.array(node.attribute("k"), np.int64))
    return node.cast(node.emit("equal", node.emit("subtract", columns, rows), offset), dtype)


def one_hot(node: Node) -> GraphValue:
    indices, depth, values = node.inputs()
    rank = indices.rank + 1
    axis = node.axis(rank)
    depth = node.reshape(node.cast(depth, "int64"), [])
    (count,) = node.sizes(depth)
    shape = [*indices.shape[:axis], 1, *indices.shape[axis:]]
    indices = node.reshape(node.cast(indices, "int64"), shape)
    classes = positions(node, count, axis, rank)
    is_hot = node.emit("equal", indices, classes)
    if node.opset >= 11:
        from_end = node.emit("equal", indices, node.emit("subtract", classes, depth))
        is_hot = node.emit("or", is_hot, from_end)
    off, on = node.builder.emit("split", [node.reshape(values, [2])], axis=0, sizes=[1, 1])
    return node.emit("where", is_hot, on, off)


CONVERTERS: dict[str, Converter] = {
    "Constant": constant_node,
    "ConstantOfShape": constant_of_shape,
    "EyeLike": eye_like,
    "OneHot": one_hot,
    "Range": range_of,
    "Shape": shape_of,
    "Size": lambda node: node.builder.from_elements([product(node.input(0).shape)], []),
}
