"""ONNX Runtime's QLinear family. Each dequantizes, applies a plain operator, and quantizes."""

from collections.abc import Callable
from typing import Any

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import scalar
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.channels_last import (
    OnImage,
    in_either_layout,
    with_channels_last,
)
from tvm.relax.frontend.onnx._operators.quantization import dequantize, quantize
from tvm.relax.frontend.onnx._operators.shape import as_matrix
from tvm.relax.frontend.onnx._operators.window import (
    SLIDING,
    average_pool,
    global_pool,
    only_maxima,
)
from tvm.relax.frontend.onnx._schemas import Required, declare

_BYTE = "int8|uint8"


def _parameters(node: Node, first: int) -> tuple[GraphValue, GraphValue | None]:
    zero = node.optional(first + 1)
    return node.reshape(node.input(first), []), None if zero is None else node.reshape(zero, [])


def _real(node: Node, first: int) -> GraphValue:
    """From a tensor, a scale and a zero point, which are the inputs from `first` on."""
    return dequantize(node, node.input(first), *_parameters(node, first + 1))


def _result(node: Node, real: GraphValue, first: int, like: int = 0) -> GraphValue:
    """By the scale and the zero point from `first` on, in the type of the input `like`."""
    return quantize(node, real, *_parameters(node, first), node.input(like).dtype)


def unary(function: Callable[[Node, GraphValue], GraphValue]) -> Converter:
    return lambda node: _result(node, function(node, _real(node, 0)), 3)


def binary(operator: str) -> Converter:
    return lambda node: _result(node, node.emit(operator, _real(node, 0), _real(node, 3)), 6)


def average(function: OnImage, rounds_last: bool = False) -> Converter:
    """Ties are common here, so the sum is of whole numbers, and exact.

    With `rounds_last`, the zero point is added before the rounding, as in ONNX Runtime's windows.
    """

    def convert(node: Node) -> GraphValue:
        (scale, zero), (result_scale, result_zero) = _parameters(node, 1), _parameters(node, 3)
        steps = function(node, dequantize(node, node.input(0), scalar(1, scale), zero))
        ratio = node.emit("divide", result_scale, scale)
        if rounds_last and result_zero is not None:
            steps = (Term(node, steps) / Term(node, ratio) + Term(node, result_zero)).value
            ratio, result_zero = scalar(1, ratio), None
        return quantize(node, steps, ratio, result_zero, node.input(0).dtype)

    return convert


def mean(node: Node, x: GraphValue) -> GraphValue:
    axes = sorted(node.axes(node.attribute("axes") or range(x.rank), x.rank))
    return node.emit("mean", x, axes=tuple(axes), keepdims=node.choice("keepdims", 1, 0))


def softmax(node: Node, x: GraphValue) -> GraphValue:
    axis = node.axis(x.rank)
    if node.attribute("opset") >= 13:
        return node.emit("softmax", x, axis=axis)
    return node.reshape(node.emit("softmax", as_matrix(node, x, axis), axis=1), x.shape)


def where(node: Node) -> GraphValue:
    chosen = node.emit("where", node.input(0), _real(node, 1), _real(node, 4))
    return _result(node, chosen, 7, like=1)


def concat(node: Node) -> GraphValue:
    count = len(node.inputs(2))
    if count % 3:
        raise InvalidInputError("each of its tensors must have a scale and a zero point")
    parts = [_result(node, _real(node, 2 + first), 0, like=1) for first in range(0, count, 3)]
    return node.emit("concat", *parts, axis=node.axis(parts[0].rank))


def _declare(name: str, tensors: str, before: str = "", **attributes: Any) -> str:
    """Each of the tensors has a scale and a zero point, and then so does the result."""
    inputs = [f"{x}:{_BYTE} {x}_scale:float {x}_zero_point:{_BYTE}?" for x in tensors.split()]
    result = f"result_scale:float result_zero_point:{_BYTE}?"
    return declare(f"com.microsoft.{name}", " ".join([before, *inputs, result]), **attributes)


CONVERTERS: dict[str, Converter] = {
    declare("com.microsoft.NhwcMaxPool", f"x:{_BYTE}", ceil_mode=0, **SLIDING): lambda node: (
        with_channels_last(only_maxima)(node, node.input(0))
    ),
    _declare("QLinearAdd", "A B"): binary("add"),
    _declare(
        "QLinearAveragePool",
        "X",
        auto_pad="NOTSET",
        ceil_mode=0,
        channels_last=0,
        count_include_pad=0,
        kernel_shape=Required(list[int]),
        pads=list[int],
        strides=list[int],
    ): average(in_either_layout(average_pool), rounds_last=True),
    declare(
        "com.microsoft.QLinearConcat",
        f"Y_scale:float Y_zero_point:{_BYTE} inputs:{_BYTE}|float*",
        axis=Required(int),
    ): concat,
    _declare("QLinearGlobalAveragePool", "X", channels_last=0): average(
        in_either_layout(lambda node, x: global_pool(node, "mean", x))
    ),
    _declare("QLinearLeakyRelu", "X", alpha=0.01): unary(
        lambda node, x: node.emit("leaky_relu", x, alpha=node.attribute("alpha"))
    ),
    _declare("QLinearMul", "A B"): binary("multiply"),
    _declare(
        "QLinearReduceMean", "data", axes=Required(list[int]), keepdims=Required(int)
    ): average(mean),
    _declare("QLinearSigmoid", "X"): unary(lambda node, x: node.emit("sigmoid", x)),
    _declare("QLinearSoftmax", "X", axis=-1, opset=Required(int)): unary(softmax),
    _declare("QLinearWhere", "X Y", before="condition:bool"): where,
}
