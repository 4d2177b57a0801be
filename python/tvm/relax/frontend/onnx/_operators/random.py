"""Operators that draw random numbers."""

import math
from collections.abc import Callable, Sequence

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, is_floating, product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.reduction import widened
from tvm.relax.frontend.onnx._randomness import random_bits
from tvm.relax.frontend.onnx._tensors import dtype_of


class Draws:
    """Tensors of one shape, uniform in [0, 1), in float64 if `dtype` is that or else in float32."""

    def __init__(self, node: Node, shape: Sequence[Size], dtype: str) -> None:
        self._node, self._shape, self._drawn = node, shape, 0
        self._dtype, self._digits = ("float64", 53) if dtype == "float64" else ("float32", 24)
        scope = node.scope
        self._key = scope.randomness.key(node.builder, node.attribute("seed"), scope.trips)

    def next(self) -> GraphValue:
        node = self._node
        self._drawn += 1
        key = random_bits(node.builder, self._key, GraphValue.scalar("int64", self._drawn))
        bits = random_bits(node.builder, key, positions(node, product(self._shape), 0, 1))
        digits = node.emit("shift_right", bits, scalar(64 - self._digits, bits))
        digits = node.cast(digits, self._dtype)
        fractions = node.emit("multiply", digits, scalar(2.0**-self._digits, digits))
        return node.reshape(fractions, self._shape)


def _stretched(node: Node, x: GraphValue, factor: float, offset: float) -> GraphValue:
    return node.emit("add", node.emit("multiply", x, scalar(factor, x)), scalar(offset, x))


def uniform(node: Node, draws: Draws) -> GraphValue:
    low, high = node.attribute("low"), node.attribute("high")
    return _stretched(node, draws.next(), high - low, low)


def normal(node: Node, draws: Draws) -> GraphValue:
    """By the Box-Muller transform."""
    logarithm = node.emit("log", _stretched(node, draws.next(), -1, 1))
    radius = node.emit("sqrt", node.emit("abs", _stretched(node, logarithm, -2, 0)))
    cosine = node.emit("cos", _stretched(node, draws.next(), math.tau, 0))
    standard = node.emit("multiply", radius, cosine)
    return _stretched(node, standard, node.attribute("scale"), node.attribute("mean"))


def _result_dtype(node: Node) -> str:
    number = node.attribute("dtype")
    return node.input(0).dtype if number is None else dtype_of(number, "the result")


def distribution(rule: Callable[[Node, Draws], GraphValue]) -> Converter:
    def convert(node: Node) -> GraphValue:
        shape = node.attribute("shape") if node.has("shape") else node.input(0).shape
        dtype = _result_dtype(node)
        if not is_floating(dtype):
            raise InvalidInputError(f"the result cannot be {dtype}")
        return node.cast(rule(node, Draws(node, shape, dtype)), dtype)

    return convert


def bernoulli(node: Node) -> GraphValue:
    chances = widened(node, node.input(0))
    draws = Draws(node, chances.shape, chances.dtype).next()
    return node.cast(node.emit("less", draws, chances), _result_dtype(node))


def multinomial(node: Node) -> GraphValue:
    """A sample is the first class at which the cumulative weight exceeds a draw."""
    logits, dtype = widened(node, node.input(0)), _result_dtype(node)
    if logits.rank != 2:
        raise InvalidInputError(f"it takes a matrix, but got the shape {logits.shape}")
    if dtype not in ("int32", "int64"):
        raise InvalidInputError(f"the result cannot be {dtype}")
    rows, classes = logits.shape
    node.builder.require_different(classes, 0, "there are no classes")
    weights = node.emit("softmax", logits, axis=1)
    totals = node.reshape(node.emit("cumsum", weights, axis=1), [rows, 1, classes])
    draws = Draws(node, [rows, node.attribute("sample_size"), 1], logits.dtype).next()
    marks = node.emit("multiply", draws, node.emit("max", totals, axes=(2,), keepdims=True))
    passed = node.cast(node.emit("less_equal", totals, marks), dtype)
    return node.emit("sum", passed, axes=(2,))


def dropout(node: Node) -> list[GraphValue]:
    x, ratio, training = node.input(0), node.optional(1), node.optional(2)
    if training is None or training.scalar_value == 0 or (ratio and ratio.scalar_value == 0):
        # Nothing is dropped, whatever these say.
        node.attribute("ratio")
        node.attribute("seed")
        if not node.wants(1):
            return [x]
        kept = GraphValue.scalar("bool" if node.opset >= 10 else x.dtype, 1)
        return [x, node.emit("broadcast_to", kept, shape=x.shape)]

    wide = widened(node, x)
    zero, one = scalar(0, wide), scalar(1, wide)
    ratio = node.reshape(node.cast(ratio or scalar(0.5, wide), wide.dtype), [])
    ratio = node.emit("where", node.reshape(training, []), ratio, zero)
    bounds = node.emit("greater_equal", ratio, zero), node.emit("less", ratio, one)
    require_all(node, node.emit("and", *bounds), "the ratio is not in [0, 1)")
    mask = node.emit("greater_equal", Draws(node, x.shape, x.dtype).next(), ratio)
    factors = node.emit("divide", node.cast(mask, wide.dtype), node.emit("subtract", one, ratio))
    return [node.cast(node.emit("multiply", wide, factors), x.dtype), mask]


CONVERTERS: dict[str, Converter] = {
    "Bernoulli": bernoulli,
    "Dropout": dropout,
    "Multinomial": multinomial,
    "RandomNormal": distribution(normal),
    "RandomNormalLike": distribution(normal),
    "RandomUniform": distribution(uniform),
    "RandomUniformLike": distribution(uniform),
}
