"""Operators that draw random numbers."""

from collections.abc import Callable, Sequence

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, is_floating, scalar
from tvm.relax.frontend._lowering.randomness import Draws
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all
from tvm.relax.frontend.onnx._operators.reduction import widened
from tvm.relax.frontend.onnx._tensors import dtype_of


def _draws(node: Node, shape: Sequence[Size], dtype: str) -> Draws:
    key = node.scope.randomness.key(node.builder, node.attribute("seed"), node.scope.trips)
    return Draws(node, key, shape, dtype)


def uniform(node: Node, draws: Draws) -> GraphValue:
    low, high = node.attribute("low"), node.attribute("high")
    return (draws.uniform() * (high - low) + low).value


def normal(node: Node, draws: Draws) -> GraphValue:
    return (draws.normal() * node.attribute("scale") + node.attribute("mean")).value


def _result_dtype(node: Node) -> str:
    number = node.attribute("dtype")
    return node.input(0).dtype if number is None else dtype_of(number, "the result")


def distribution(rule: Callable[[Node, Draws], GraphValue]) -> Converter:
    def convert(node: Node) -> GraphValue:
        shape = node.attribute("shape") if node.has("shape") else node.input(0).shape
        dtype = _result_dtype(node)
        if not is_floating(dtype):
            raise InvalidInputError(f"the result cannot be {dtype}")
        return node.cast(rule(node, _draws(node, shape, dtype)), dtype)

    return convert


def bernoulli(node: Node) -> GraphValue:
    chances = widened(node, node.input(0))
    draws = _draws(node, chances.shape, chances.dtype).uniform().value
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
    draws = _draws(node, [rows, node.attribute("sample_size"), 1], logits.dtype).uniform().value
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
    mask = node.emit("greater_equal", _draws(node, x.shape, x.dtype).uniform().value, ratio)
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
