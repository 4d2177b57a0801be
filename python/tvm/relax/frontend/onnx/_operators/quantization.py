"""Between real numbers and quantized ones."""

from typing import Any

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import is_floating, product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.cast import arithmetic_type, convert, decoded
from tvm.relax.frontend.onnx._schemas import declare
from tvm.relax.frontend.onnx._tensors import NARROW_BITS, dtype_of

_REALS = ("float32", "float16", "bfloat16")
_UINT8_STEPS = 255


def zero_point(node: Node, given: GraphValue | None, dtype: str) -> GraphValue:
    """That of a tensor of `dtype`, in a type that kernels can compute in."""
    if given is None:
        return GraphValue.scalar(arithmetic_type(dtype), 0)
    if given.dtype != dtype:
        raise InvalidInputError(f"the zero point of a tensor of {dtype} is {given.dtype}")
    return decoded(node, given)


def quantize(
    node: Node,
    x: GraphValue,
    scale: GraphValue,
    zero: GraphValue | None,
    dtype: str,
    saturate: int = 1,
    **blocks: Any,
) -> GraphValue:
    width = {"bits": NARROW_BITS[dtype]} if dtype in NARROW_BITS else {}
    steps = node.emit("quantize", x, scale, zero_point(node, zero, dtype), **blocks, **width)
    return node.emit("convert", steps, dtype=dtype, saturate=saturate)


def dequantize(
    node: Node, x: GraphValue, scale: GraphValue, zero: GraphValue | None, **blocks: Any
) -> GraphValue:
    """Gives float32."""
    zero, scale = zero_point(node, zero, x.dtype), convert(node, scale, "float32")
    return node.emit("dequantize", decoded(node, x), scale, zero, **blocks)


def _extreme(node: Node, operator: str, x: GraphValue) -> GraphValue:
    """Of each row first, since threads can share the rows."""
    rows = node.emit(operator, x, axes=(x.rank - 1,)) if x.rank > 1 else x
    return node.emit(operator, rows, axes=tuple(range(rows.rank)))


def quantize_dynamically(node: Node, x: GraphValue) -> list[GraphValue]:
    """As uint8, with its scale and zero point."""
    lowest = node.emit("minimum", _extreme(node, "min", x), scalar(0, x))
    highest = node.emit("maximum", _extreme(node, "max", x), scalar(0, x))
    step = node.emit("divide", node.emit("subtract", highest, lowest), scalar(_UINT8_STEPS, x))
    scale = node.emit("where", node.emit("equal", highest, lowest), scalar(1, x), step)
    zero = quantize(node, node.emit("negative", lowest), scale, None, "uint8")
    return [quantize(node, x, scale, zero, "uint8"), scale, zero]


def _parameters(node: Node) -> tuple[GraphValue, GraphValue | None, dict[str, int]]:
    """The scale and the zero point, shaped for the first input, and how they cover it."""
    x, block = node.input(0), node.attribute("block_size", 0)
    # Opset 10 has no axis, and the default one is not in a vector.
    has_axis = node.attribute("axis") is not None and (node.has("axis") or x.rank > 1)
    blocks: dict[str, int] = {}

    def shaped(parameter: GraphValue) -> GraphValue:
        if product(parameter.shape) == 1 or not (has_axis or block):
            return node.reshape(parameter, [])
        axis = node.axis(x.rank)
        if block:
            blocks.update(axis=axis, block_size=block)
            return parameter
        if parameter.rank != 1:
            raise InvalidInputError(f"without block_size, {parameter.shape} must be a vector")
        return node.reshape(parameter, parameter.shape + [1] * (x.rank - 1 - axis))

    zero = node.optional(2)
    return shaped(node.input(1)), None if zero is None else shaped(zero), blocks


def _type_attribute(node: Node, name: str) -> str | None:
    number = node.attribute(name, 0)
    return dtype_of(number, name) if number else None


def _quantize_linear(node: Node, precision: str) -> GraphValue:
    scale, zero, blocks = _parameters(node)
    dtype = _type_attribute(node, "output_dtype") or ("uint8" if zero is None else zero.dtype)
    is_quantized = dtype in NARROW_BITS or dtype in ("int8", "uint8", "int16", "uint16")
    if not (is_quantized or zero is not None) or dtype == "float8_e8m0fnu":
        raise InvalidInputError(f"it cannot quantize to {dtype}")
    x, scale = (convert(node, each, precision) for each in (node.input(0), scale))
    return quantize(node, x, scale, zero, dtype, node.choice("saturate", 1, 0), **blocks)


def quantize_linear(node: Node) -> GraphValue:
    own = arithmetic_type(node.input(1).dtype)
    precision = _type_attribute(node, "precision") or (own if is_floating(own) else "float64")
    if precision not in (*_REALS, "float64"):
        raise InvalidInputError(f"it cannot divide in {precision}")
    return _quantize_linear(node, precision)


def dequantize_linear(node: Node) -> GraphValue:
    scale, zero, blocks = _parameters(node)
    dtype = _type_attribute(node, "output_dtype") or scale.dtype
    if dtype not in _REALS:
        raise InvalidInputError(f"it cannot dequantize to {dtype}: give it an output_dtype")
    return node.cast(dequantize(node, node.input(0), scale, zero, **blocks), dtype)


_REAL = "float|float16"
_INTEGER = "int4|uint4|int8|uint8|int16|uint16"

CONVERTERS: dict[str, Converter] = {
    "DequantizeLinear": dequantize_linear,
    "DynamicQuantizeLinear": lambda node: quantize_dynamically(node, node.input(0)),
    "QuantizeLinear": quantize_linear,
    declare(
        "com.microsoft.DequantizeLinear",
        f"x:{_INTEGER}|int32 x_scale:{_REAL} x_zero_point:{_INTEGER}|int32?",
        axis=1,
    ): dequantize_linear,
    declare(
        "com.microsoft.QuantizeLinear",
        f"x:{_REAL} y_scale:{_REAL} y_zero_point:{_INTEGER}?",
        axis=1,
    ): lambda node: _quantize_linear(node, "float32"),
}
