"""Convolution and pooling."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.reduction import widened

SLIDING: dict[str, Any] = {
    "auto_pad": "NOTSET",
    **dict.fromkeys(("dilations", "kernel_shape", "pads", "strides"), list[int]),
}
"""The attributes of a window, for operators that we declare."""


def _spatial_axes(x: GraphValue) -> tuple[int, ...]:
    if x.rank < 3:
        raise InvalidInputError(f"it needs an input of rank 3 or more, but got the shape {x.shape}")
    return tuple(range(2, x.rank))


def _sliding(node: Node, x: GraphValue, window: Sequence[Size]) -> dict[str, Any]:
    """The attributes that say how a window of this shape slides over x."""
    rank = len(_spatial_axes(x))
    strides = tuple(node.attribute("strides") or [1] * rank)
    dilations = tuple(node.attribute("dilations") or [1] * rank)
    pads = node.attribute("pads") or [0] * (2 * rank)
    if any(len(each) != rank for each in (window, strides, dilations)) or min(strides) < 1:
        raise InvalidInputError(
            f"the window {list(window)}, strides {list(strides)} and dilations {list(dilations)} "
            f"do not suit the input {x.shape}"
        )
    mode = node.choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
    is_explicit = mode in ("NOTSET", "")
    if not is_explicit and any(pads):
        raise InvalidInputError("it has both pads and auto_pad")
    if mode.startswith("SAME"):
        smaller, larger = [], []
        for size, extent, stride, dilation in zip(
            x.shape[2:], window, strides, dilations, strict=True
        ):
            last_start = (size - 1) // stride * stride
            total = larger_size(last_start + (extent - 1) * dilation + 1 - size, 0)
            smaller.append(total // 2)
            larger.append(total - total // 2)
        pads = smaller + larger if mode == "SAME_UPPER" else larger + smaller
    attributes = {"strides": strides, "dilations": dilations, "pads": pads}
    # With auto_pad, the specification gives the same shape in either mode.
    if node.attribute("ceil_mode", 0) and is_explicit:
        attributes["ceil_mode"] = True
    return attributes


def _pooling(node: Node, x: GraphValue) -> dict[str, Any]:
    window = tuple(node.attribute("kernel_shape", ()))
    return {"window": window, **_sliding(node, x, window)}


def conv(node: Node) -> GraphValue:
    return convolve(node, node.input(0), node.input(1), node.optional(2))


def convolve(node: Node, x: GraphValue, weight: GraphValue, bias: GraphValue | None) -> GraphValue:
    window = weight.shape[2:]
    declared = node.attribute("kernel_shape") or window
    if len(declared) != len(window):
        raise InvalidInputError(f"kernel_shape is {declared}, but the weight is {weight.shape}")
    for size, extent in zip(declared, window, strict=True):
        node.builder.require_equal(size, extent, "kernel_shape has {} where the weight has {}")
    groups = node.attribute("group")
    result = node.emit("conv", x, weight, groups=groups, **_sliding(node, x, window))
    if bias is None:
        return result
    return node.emit("add", result, node.reshape(bias, weight.shape[:1] + [1] * len(window)))


def max_pool(node: Node) -> list[GraphValue]:
    x, attributes = node.input(0), _pooling(node, node.input(0))
    column_major = node.choice("storage_order", 0, 1)
    maxima = node.emit("max_pool", x, **attributes)
    if not node.wants(1):
        return [maxima]
    indices = node.emit("max_pool_indices", x, maxima, column_major=column_major, **attributes)
    return [maxima, indices]


def only_maxima(node: Node, x: GraphValue) -> GraphValue:
    return node.emit("max_pool", x, **_pooling(node, x))


def average_pool(node: Node, x: GraphValue) -> GraphValue:
    count_padding = node.attribute("count_include_pad")
    return node.emit("average_pool", x, count_padding=count_padding, **_pooling(node, x))


def global_pool(node: Node, operator: str, x: GraphValue) -> GraphValue:
    return node.emit(operator, x, axes=_spatial_axes(x), keepdims=True)


def _norm(node: Node, add_up: Callable[[GraphValue], GraphValue]) -> GraphValue:
    x, order = widened(node, node.input(0)), node.attribute("p")
    if order < 1:
        raise InvalidInputError(f"p is {order}")
    total = add_up(node.emit("power", node.emit("abs", x), scalar(order, x)))
    return node.cast(node.emit("power", total, scalar(1 / order, x)), node.input(0).dtype)


CONVERTERS: dict[str, Converter] = {
    "AveragePool": lambda node: average_pool(node, node.input(0)),
    "Conv": conv,
    "GlobalAveragePool": lambda node: global_pool(node, "mean", node.input(0)),
    "GlobalLpPool": lambda node: _norm(node, lambda x: global_pool(node, "sum", x)),
    "GlobalMaxPool": lambda node: global_pool(node, "max", node.input(0)),
    "LpPool": lambda node: _norm(node, lambda x: node.emit("sum_pool", x, **_pooling(node, x))),
    "MaxPool": max_pool,
}
