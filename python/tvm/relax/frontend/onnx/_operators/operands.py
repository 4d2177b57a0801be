"""Checks and small rearrangements for operators that take many operands of related shapes."""

from collections.abc import Sequence
from typing import Any

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Node
from tvm.relax.frontend.onnx._operators.checks import require_shape


def of_rank(node: Node, index: int, *ranks: int) -> GraphValue:
    value = node.input(index)
    if value.rank not in ranks:
        raise InvalidInputError(
            f"{_name(node, index)} has the shape {value.shape}, "
            f"but must have rank {' or '.join(map(str, ranks))}"
        )
    return value


def of_shape(node: Node, index: int, shape: Sequence[Size | None]) -> GraphValue:
    """An input that must have this shape, in which None is any size."""
    value = of_rank(node, index, len(shape))
    sizes = [own if size is None else size for own, size in zip(value.shape, shape, strict=True)]
    require_shape(node, _name(node, index), value, sizes)
    return node.reshape(value, sizes)


def optional_of_shape(node: Node, index: int, shape: Sequence[Size | None]) -> GraphValue | None:
    return None if node.optional(index) is None else of_shape(node, index, shape)


def refuse_inputs(node: Node, *indices: int) -> None:
    for index in indices:
        if node.optional(index) is not None:
            raise UnsupportedError(f"{_name(node, index)} is not supported")


def refuse_other_values(node: Node, **supported: Any) -> None:
    for name, value in supported.items():
        if node.attribute(name, value) != value:
            raise UnsupportedError(f"{name}={node.attribute(name)} is not supported")


def positive(node: Node, name: str) -> int:
    value: int = node.attribute(name, 0)
    if value < 1:
        raise InvalidInputError(f"it needs a positive {name}")
    return value


def plus(node: Node, a: GraphValue, b: GraphValue | None) -> GraphValue:
    return a if b is None else node.emit("add", a, b)


def times(node: Node, x: GraphValue, factor: float) -> GraphValue:
    return x if factor == 1 else node.emit("multiply", x, scalar(factor, x))


def split(node: Node, x: GraphValue, axis: int, sizes: Sequence[Size]) -> list[GraphValue]:
    return node.builder.emit("split", [x], axis=axis, sizes=list(sizes))


def unstack(node: Node, x: GraphValue, axis: int, count: int) -> list[GraphValue]:
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return [node.reshape(part, shape) for part in split(node, x, axis, [1] * count)]


def step_of(node: Node, x: GraphValue, position: GraphValue, axis: int) -> GraphValue:
    """For the body of a loop along an axis, which is written even if the axis is empty."""
    if x.shape[axis] == 0:
        return node.emit("broadcast_to", scalar(0, x), shape=x.shape[:axis] + x.shape[axis + 1 :])
    return node.emit("take", x, position, axis=axis)


def as_tensor(node: Node, size: Size) -> GraphValue:
    return node.builder.from_elements([size], [])


def _name(node: Node, index: int) -> str:
    return f"the input {node.schema.inputs[index].name}"
