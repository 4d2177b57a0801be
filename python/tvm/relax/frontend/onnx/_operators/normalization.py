"""Softmax and the normalizations."""

from collections.abc import Callable

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.elementwise import direct
from tvm.relax.frontend.onnx._operators.reduction import widened
from tvm.relax.frontend.onnx._operators.shape import as_matrix
from tvm.relax.frontend.onnx._tensors import dtype_of


def along_rows(rule: Callable[[Node, GraphValue, int], GraphValue]) -> Converter:
    """Before opset 13, a row runs over the axis and over all those after it."""

    def convert(node: Node) -> GraphValue:
        x = node.input(0)
        axis = node.axis(x.rank)
        if node.opset >= 13 or axis == x.rank - 1:
            return rule(node, x, axis)
        return node.reshape(rule(node, as_matrix(node, x, axis), 1), x.shape)

    return convert


def hardmax(node: Node, x: GraphValue, axis: int) -> GraphValue:
    """Not by argmax, which refuses an empty axis."""
    places = positions(node, x.shape[axis], axis, x.rank)
    largest = node.emit("max", x, axes=(axis,), keepdims=True)
    is_best = node.emit("or", node.emit("equal", x, largest), node.emit("is_nan", x))
    candidates = node.emit("where", is_best, places, scalar(MAX_SIZE, places))
    first = node.emit("min", candidates, axes=(axis,), keepdims=True)
    return node.cast(node.emit("equal", first, places), x.dtype)


def batch_norm(node: Node) -> list[GraphValue]:
    momentum, epsilon = node.attribute("momentum"), node.attribute("epsilon")
    x, scale, bias, *running = node.inputs()
    if not node.attribute("training_mode", 0):
        if node.wants(1):
            raise UnsupportedError("its statistics are only supported with training_mode=1")
        if node.attribute("spatial", 1):
            return [node.emit("batch_norm", *node.inputs(), epsilon=epsilon)]
        # Each element of a sample has statistics of its own.
        rows = as_matrix(node, x, 1)
        parameters = [node.reshape(each, rows.shape[1:]) for each in node.inputs(1)]
        return [node.reshape(node.emit("batch_norm", rows, *parameters, epsilon=epsilon), x.shape)]

    if x.rank < 2:
        raise InvalidInputError(f"the shape {x.shape} has no channels")
    moments = _moments(node, widened(node, x), (0, *range(2, x.rank)))
    mean, variance = (node.reshape(each, x.shape[1:2]) for each in moments)
    results = [node.emit("batch_norm", x, scale, bias, mean, variance, epsilon=epsilon)]
    for old, new in zip(running, (mean, variance), strict=True):
        kept = node.reshape(node.cast(old, new.dtype), new.shape)
        kept = node.emit("multiply", kept, scalar(momentum, new))
        added = node.emit("multiply", new, scalar(1 - momentum, new))
        results.append(node.cast(node.emit("add", kept, added), old.dtype))
    return results


def _stash_type(node: Node) -> str:
    return dtype_of(node.attribute("stash_type", 1), "stash_type")


def _normalized(
    node: Node, operator: str, x: GraphValue, axis: int, *parameters: GraphValue
) -> GraphValue:
    # The operators keep their statistics in float32 at least.
    wide = node.cast(x, "float64") if _stash_type(node) == "float64" else x
    result = node.emit(operator, wide, *parameters, axis=axis, epsilon=node.attribute("epsilon"))
    return node.cast(result, x.dtype)


def _moments(node: Node, x: GraphValue, axes: tuple[int, ...]) -> tuple[GraphValue, GraphValue]:
    mean = node.emit("mean", x, axes=axes, keepdims=True)
    deviation = node.emit("subtract", x, mean)
    squares = node.emit("multiply", deviation, deviation)
    return mean, node.emit("mean", squares, axes=axes, keepdims=True)


def layer_norm(node: Node) -> list[GraphValue]:
    x = node.input(0)
    axis = node.axis(x.rank)
    bias = node.optional(2) or scalar(0, x)
    result = _normalized(node, "layer_norm", x, axis, node.input(1), bias)
    if not node.wants(1):
        return [result]
    mean, variance = _moments(node, widened(node, x), tuple(range(axis, x.rank)))
    guarded = node.emit("add", variance, scalar(node.attribute("epsilon"), variance))
    inverse = node.emit("divide", scalar(1, variance), node.emit("sqrt", guarded))
    return [result, node.cast(mean, _stash_type(node)), node.cast(inverse, _stash_type(node))]


def rms_norm(node: Node) -> GraphValue:
    x, scale = node.inputs()
    return node.cast(_normalized(node, "rms_norm", x, node.axis(x.rank), scale), scale.dtype)


def _per_group(node: Node, x: GraphValue, parameter_shape: list[Size]) -> GraphValue:
    """Normalizes x[batch, group, ...] over the axes after those two."""
    if x.rank < 3:
        raise InvalidInputError(f"it needs an input of rank 3 or more, but got the shape {x.shape}")
    shape = parameter_shape + [1] * (x.rank - 1 - len(parameter_shape))
    parameters = [node.reshape(each, shape) for each in node.inputs(1)]
    return _normalized(node, "layer_norm", x, 2, *parameters)


def instance_norm(node: Node) -> GraphValue:
    return _per_group(node, node.input(0), node.input(0).shape[1:2])


def group_norm(node: Node) -> GraphValue:
    x, groups = node.input(0), node.attribute("num_groups")
    if x.rank < 2 or groups < 1:
        raise InvalidInputError(f"the shape {x.shape} does not have {groups} groups of channels")
    channels = [groups, x.shape[1] // groups]
    grouped = node.reshape(x, [x.shape[0], *channels, *x.shape[2:]])
    # Before opset 21 the scale and the bias have one number for each group.
    result = _per_group(node, grouped, channels if node.opset >= 21 else [groups])
    return node.reshape(result, x.shape)


def lp_norm(node: Node) -> GraphValue:
    x = widened(node, node.input(0))
    axes = (node.axis(x.rank),)
    if node.choice("p", 1, 2) == 1:
        norm = node.emit("sum", node.emit("abs", x), axes=axes, keepdims=True)
    else:
        squares = node.emit("multiply", x, x)
        norm = node.emit("sqrt", node.emit("sum", squares, axes=axes, keepdims=True))
    is_zero = node.emit("equal", norm, scalar(0, x))
    result = node.emit("where", is_zero, scalar(0, x), node.emit("divide", x, norm))
    return node.cast(result, node.input(0).dtype)


def mean_variance_norm(node: Node) -> GraphValue:
    epsilon = node.attribute("epsilon", 1e-9)  # Before it was an attribute, it was this constant.
    x = widened(node, node.input(0))
    mean, variance = _moments(node, x, node.axes(node.attribute("axes") or range(x.rank), x.rank))
    deviation = node.emit("add", node.emit("sqrt", variance), scalar(epsilon, x))
    result = node.emit("divide", node.emit("subtract", x, mean), deviation)
    return node.cast(result, node.input(0).dtype)


CONVERTERS: dict[str, Converter] = {
    "BatchNormalization": batch_norm,
    "GroupNormalization": group_norm,
    "Hardmax": along_rows(hardmax),
    "InstanceNormalization": instance_norm,
    "LRN": direct("local_response_norm", "size", "alpha", "beta", "bias"),
    "LayerNormalization": layer_norm,
    "LogSoftmax": along_rows(lambda node, x, axis: node.emit("log_softmax", x, axis=axis)),
    "LpNormalization": lp_norm,
    "MeanVarianceNormalization": mean_variance_norm,
    "RMSNormalization": rms_norm,
    "Softmax": along_rows(lambda node, x, axis: node.emit("softmax", x, axis=axis)),
}
