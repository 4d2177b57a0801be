"""For the operators of ONNX Runtime whose images have their channels last."""

from collections.abc import Callable

from tvm._compiler import GraphValue
from tvm.relax.frontend.onnx._node import Node

OnImage = Callable[[Node, GraphValue], GraphValue]
"""From an image with channels first, to another."""


def to_channels_first(node: Node, x: GraphValue) -> GraphValue:
    if x.rank < 3:
        return x
    return node.emit("transpose", x, axes=(0, x.rank - 1, *range(1, x.rank - 1)))


def with_channels_last(function: OnImage) -> OnImage:
    def convert(node: Node, x: GraphValue) -> GraphValue:
        y = function(node, to_channels_first(node, x))
        return y if y.rank < 3 else node.emit("transpose", y, axes=(0, *range(2, y.rank), 1))

    return convert


def in_either_layout(function: OnImage) -> OnImage:
    """As the attribute channels_last says."""
    return lambda node, x: (
        with_channels_last(function) if node.choice("channels_last", 0, 1) else function
    )(node, x)
