"""Matrix products and convolutions of quantized tensors. Sums of integers are exact, in int32."""

from collections.abc import Callable
from typing import NamedTuple

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import is_floating, product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.cast import decoded
from tvm.relax.frontend.onnx._operators.channels_last import in_either_layout
from tvm.relax.frontend.onnx._operators.quantization import (
    dequantize,
    quantize,
    quantize_dynamically,
    zero_point,
)
from tvm.relax.frontend.onnx._operators.window import SLIDING, convolve
from tvm.relax.frontend.onnx._schemas import declare

Placement = Callable[[Node, GraphValue, GraphValue], GraphValue]
"""Shapes a scale or a zero point so that it broadcasts to the tensor that it belongs to."""


def whole(node: Node, _: GraphValue, parameter: GraphValue) -> GraphValue:
    return node.reshape(parameter, [])


def _across_sums(node: Node, x: GraphValue, parameter: GraphValue, summed: int) -> GraphValue:
    if product(parameter.shape) == 1 or x.rank < 2:
        return whole(node, x, parameter)
    if parameter.rank == 1:
        return node.reshape(parameter, [*parameter.shape, 1]) if summed == -1 else parameter
    message = "a scale or zero point has {} entries along the axis of the sums, and not {}"
    node.builder.require_equal(parameter.shape[summed], 1, message)
    return parameter


def by_row(node: Node, x: GraphValue, parameter: GraphValue) -> GraphValue:
    return _across_sums(node, x, parameter, -1)


def by_column(node: Node, x: GraphValue, parameter: GraphValue) -> GraphValue:
    return _across_sums(node, x, parameter, -2)


def by_filter(node: Node, weight: GraphValue, parameter: GraphValue) -> GraphValue:
    return node.reshape(parameter, [product(parameter.shape)] + [1] * (weight.rank - 1))


class Operand(NamedTuple):
    """A quantized tensor, less its zero point, and its scale as a float32."""

    centered: GraphValue
    scale: GraphValue


def _centered(node: Node, x: GraphValue, zero: GraphValue | None, place: Placement) -> GraphValue:
    zero = place(node, x, zero_point(node, zero, x.dtype))
    return node.emit("remove_zero_point", decoded(node, x), zero)


def _operand(
    node: Node, x: GraphValue, scale: GraphValue, zero: GraphValue | None, place: Placement
) -> Operand:
    return Operand(_centered(node, x, zero, place), node.cast(place(node, x, scale), "float32"))


def _triple(node: Node, first: int, place: Placement) -> Operand:
    return _operand(node, node.input(first), node.input(first + 1), node.input(first + 2), place)


def _matmul(node: Node, a: Operand, b: Operand) -> tuple[GraphValue, GraphValue]:
    """The sums, and their scale."""
    left, right = a.centered, b.centered
    if left.dtype != right.dtype:
        left, right = node.cast(left, "float32"), node.cast(right, "float32")
    sums, scale = node.emit("matmul", left, right), node.emit("multiply", a.scale, b.scale)
    if scale.rank >= 2 and min(left.rank, right.rank) == 1:
        # The product of a vector lacks that axis.
        shape = scale.shape
        del shape[-2 if left.rank == 1 else -1]
        scale = node.reshape(scale, shape)
    return sums, scale


def _requantized(node: Node, sums: GraphValue, scale: GraphValue, first: int) -> GraphValue:
    """By the result's scale and zero point, which are the inputs from `first` on."""
    step = node.cast(whole(node, sums, node.input(first)), "float32")
    zero = whole(node, sums, node.input(first + 1))
    if is_floating(zero.dtype):
        return quantize(node, dequantize(node, sums, scale, None), step, zero, zero.dtype)
    return node.emit("requantize", sums, node.emit("divide", scale, step), zero)


def biased(node: Node, x: GraphValue, bias: GraphValue | None) -> GraphValue:
    if bias is None:
        return x
    return node.emit("add", x, node.emit("broadcast_to", bias, shape=x.shape))


def matmul_integer(node: Node) -> GraphValue:
    a = _centered(node, node.input(0), node.optional(2), by_row)
    return node.emit("matmul", a, _centered(node, node.input(1), node.optional(3), by_column))


def qlinear_matmul(node: Node) -> GraphValue:
    sums, scale = _matmul(node, _triple(node, 0, by_row), _triple(node, 3, by_column))
    return _requantized(node, sums, scale, 6)


def conv_integer(node: Node) -> GraphValue:
    x = _centered(node, node.input(0), node.optional(2), whole)
    return convolve(node, x, _centered(node, node.input(1), node.optional(3), by_filter), None)


@in_either_layout
def qlinear_conv(node: Node, image: GraphValue) -> GraphValue:
    x = _operand(node, image, node.input(1), node.input(2), whole)
    weight = _triple(node, 3, by_filter)
    sums = convolve(node, x.centered, weight.centered, node.optional(8))
    scale = node.emit("multiply", x.scale, node.reshape(weight.scale, weight.scale.shape[:-1]))
    return _requantized(node, sums, scale, 6)


def matmul_integer_to_float(node: Node) -> GraphValue:
    a = _operand(node, node.input(0), node.input(2), node.optional(4), by_row)
    b = _operand(node, node.input(1), node.input(3), node.optional(5), by_column)
    result = dequantize(node, *_matmul(node, a, b), None)
    return biased(node, node.cast(result, node.input(2).dtype), node.optional(6))


def dynamic_quantize_matmul(node: Node) -> GraphValue:
    codes, scale, zero = quantize_dynamically(node, node.input(0))
    a = _operand(node, codes, scale, zero, whole)
    b = _operand(node, node.input(1), node.input(2), node.optional(3), by_column)
    return biased(node, dequantize(node, *_matmul(node, a, b), None), node.optional(4))


def qgemm(node: Node) -> GraphValue:
    def operand(first: int, flag: str, place: Placement) -> Operand:
        x = node.input(first)
        if x.rank != 2:
            raise InvalidInputError(f"it takes matrices, but got the shape {x.shape}")
        x = node.emit("transpose", x, axes=(1, 0)) if node.attribute(flag) else x
        return _operand(node, x, node.input(first + 1), node.input(first + 2), place)

    sums, scale = _matmul(node, operand(0, "transA", whole), operand(3, "transB", by_column))
    sums = biased(node, sums, node.optional(6))
    scale = node.emit("multiply", scale, scalar(node.attribute("alpha"), scale))
    if node.optional(7) is None and node.optional(8) is None:
        return dequantize(node, sums, scale, None)
    return _requantized(node, sums, scale, 7)


_BYTE = "int8|uint8"
_REAL = "float|float16|bfloat16"

CONVERTERS: dict[str, Converter] = {
    "ConvInteger": conv_integer,
    "MatMulInteger": matmul_integer,
    "QLinearConv": lambda node: qlinear_conv(node, node.input(0)),
    "QLinearMatMul": qlinear_matmul,
    declare(
        "com.microsoft.DynamicQuantizeMatMul",
        f"A:float B:{_BYTE} b_scale:float b_zero_point:{_BYTE}? bias:float?",
    ): dynamic_quantize_matmul,
    declare(
        "com.microsoft.MatMulIntegerToFloat",
        f"A:{_BYTE} B:{_BYTE} a_scale:{_REAL} b_scale:{_REAL} a_zero_point:{_BYTE}? "
        f"b_zero_point:{_BYTE}? bias:{_REAL}?",
    ): matmul_integer_to_float,
    declare(
        "com.microsoft.QGemm",
        f"A:{_BYTE} a_scale:float a_zero_point:{_BYTE} B:{_BYTE} b_scale:float "
        f"b_zero_point:{_BYTE} C:int32? y_scale:float? y_zero_point:{_BYTE}?",
        alpha=1.0,
        transA=0,
        transB=0,
    ): qgemm,
    declare(
        "com.microsoft.QLinearConv",
        f"x:{_BYTE} x_scale:float x_zero_point:{_BYTE} w:{_BYTE} w_scale:float "
        f"w_zero_point:{_BYTE} y_scale:float y_zero_point:{_BYTE} B:int32?",
        channels_last=0,
        group=1,
        **SLIDING,
    ): lambda node: qlinear_conv(node, node.input(0)),
}
