"""What a node needs of its operands. That which cannot be decided now is checked in each call."""

from collections.abc import Sequence

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend.onnx._node import Node


def require_shape(node: Node, role: str, value: GraphValue, shape: Sequence[Size]) -> None:
    if value.rank != len(shape):
        raise InvalidInputError(f"{role} must have the shape {list(shape)}, not {value.shape}")
    for axis, sizes in enumerate(zip(value.shape, shape, strict=True)):
        node.builder.require_equal(*sizes, f"axis {axis} of {role} has the size {{}}, not {{}}")


def require_all(node: Node, condition: GraphValue, message: str) -> None:
    """Of a tensor of bools. The host waits for it, so on a GPU this is a synchronization."""
    if condition.rank:
        condition = node.emit("min", condition, axes=tuple(range(condition.rank)))
    (holds,) = node.sizes(condition)
    node.builder.require_equal(holds, 1, message)


def require_between(node: Node, role: str, numbers: GraphValue, most: Size) -> None:
    """That each is in [0, most]."""
    bounds = (node.builder.from_elements([bound], []) for bound in (0, most))
    above, below = (
        node.emit(comparison, numbers, bound)
        for comparison, bound in zip(("greater_equal", "less_equal"), bounds, strict=True)
    )
    require_all(node, node.emit("and", above, below), f"{role} are not all between 0 and {most}")
