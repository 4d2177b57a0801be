"""Conversions between element types."""

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import is_floating
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._tensors import NARROW_BITS, dtype_of


def convert(node: Node, x: GraphValue, dtype: str) -> GraphValue:
    """As `Node.cast`, for the narrow types too."""
    return node.emit("convert", x, dtype=dtype)


def arithmetic_type(dtype: str) -> str:
    """The type itself or, for a narrow one, an ordinary type that holds all its values."""
    if dtype not in NARROW_BITS:
        return dtype
    return "float32" if is_floating(dtype) else f"{dtype[:-1]}8"


def decoded(node: Node, x: GraphValue) -> GraphValue:
    return convert(node, x, arithmetic_type(x.dtype))


def _cast(node: Node, dtype: str) -> GraphValue:
    saturate, mode = (
        node.choice("saturate", 1, 0),
        node.choice("round_mode", "up", "down", "nearest"),
    )
    return node.emit("convert", node.input(0), dtype=dtype, saturate=saturate, round_mode=mode)


def _target(node: Node) -> str:
    return dtype_of(node.attribute("to"), "the result")


CONVERTERS: dict[str, Converter] = {
    "BitCast": lambda node: node.emit("bitcast", node.input(0), dtype=_target(node)),
    "Cast": lambda node: _cast(node, _target(node)),
    "CastLike": lambda node: _cast(node, node.input(1).dtype),
}
