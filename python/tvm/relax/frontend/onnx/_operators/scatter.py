"""Operators that write into a copy of a tensor, at indices that come from data."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, is_floating, product
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_shape
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.reduction import widened

_REDUCTIONS = {"none": 0, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
"""The opset that brought each."""


def _scattered(
    node: Node, x: GraphValue, indices: GraphValue, updates: GraphValue, axis: int
) -> GraphValue:
    """By the node's reduction."""

    def scatter(into: GraphValue, values: GraphValue, reduction: str) -> GraphValue:
        return node.emit(
            "scatter", into, indices, values, axis=axis, reduction=reduction, from_end=True
        )

    choices = [name for name, opset in _REDUCTIONS.items() if opset <= node.opset]
    reduction = node.choice("reduction", *choices)
    if reduction != "mean":
        return scatter(x, updates, reduction)
    if x.dtype == "bool" or updates.dtype != x.dtype:
        raise InvalidInputError(f"it cannot take the mean of {x.dtype} and {updates.dtype}")

    one = GraphValue.scalar("int64", 1)
    ones = [node.emit("broadcast_to", one, shape=each.shape) for each in (x, updates)]
    counts = scatter(ones[0], ones[1], "add")
    if is_floating(x.dtype):
        total = scatter(widened(node, x), widened(node, updates), "add")
        return node.cast(node.emit("divide", total, node.cast(counts, total.dtype)), x.dtype)
    # The sum may not fit in 64 bits, so its upper and lower halves are divided in turn.
    wide = "uint64" if x.dtype.startswith("u") else "int64"
    half, counts = GraphValue.scalar(wide, 2**32), node.cast(counts, wide)
    x_bits, update_bits = node.cast(x, wide), node.cast(updates, wide)
    upper, lower = (
        scatter(node.emit(part, x_bits, half), node.emit(part, update_bits, half), "add")
        for part in ("floor_divide", "floor_mod")
    )
    rest = node.emit("multiply", node.emit("floor_mod", upper, counts), half)
    upper = node.emit("multiply", node.emit("floor_divide", upper, counts), half)
    lower = node.emit("floor_divide", node.emit("add", rest, lower), counts)
    return node.cast(node.emit("add", upper, lower), x.dtype)


def scatter_elements(node: Node) -> GraphValue:
    x, indices, updates = node.inputs()
    require_shape(node, "the updates", updates, indices.shape)
    return _scattered(node, x, indices, updates, node.axis(x.rank))


def scatter_nd(node: Node) -> GraphValue:
    """As a matrix, the data has a row for each place that an index can name."""
    x, indices, updates = node.inputs()
    if indices.rank == 0:
        raise InvalidInputError("the indices must have at least one dimension")
    *points, depth = indices.shape
    if not isinstance(depth, int):
        depth = x.rank + len(points) - updates.rank
        require_shape(node, "the indices", indices, [*points, depth])
    if not 0 <= depth <= x.rank:
        raise InvalidInputError(f"indices of shape {indices.shape} do not fit the data {x.shape}")
    places, item = x.shape[:depth], x.shape[depth:]
    require_shape(node, "the updates", updates, points + item)
    numbers = node.reshape(positions(node, product(places), 0, 1), places)
    rows = node.emit("gather_nd", numbers, node.reshape(indices, [product(points), depth]))
    result = _scattered(
        node,
        node.reshape(x, [product(places), product(item)]),
        node.reshape(rows, [product(points), 1]),
        node.reshape(updates, [product(points), product(item)]),
        axis=0,
    )
    return node.reshape(result, x.shape)


def tensor_scatter(node: Node) -> GraphValue:
    cache, update = node.input(0), node.input(1)
    axis = node.axis(cache.rank)
    if axis == 0:
        raise InvalidInputError("the axis cannot be that of the batch")
    length = update.shape[axis] if update.rank == cache.rank else 1
    require_shape(
        node, "the update", update, cache.shape[:axis] + [length] + cache.shape[axis + 1 :]
    )
    places = positions(node, length, axis, cache.rank)
    if (starts := node.optional(2)) is not None:
        require_shape(node, "the write indices", starts, cache.shape[:1])
        column: list[Size] = [cache.shape[0]] + [1] * (cache.rank - 1)
        places = node.emit("add", node.reshape(starts, column), places)
    wraps = node.choice("mode", "linear", "circular") == "circular"
    if wraps:
        capacity = node.builder.from_elements([cache.shape[axis]], [])
        places = node.emit("floor_mod", places, capacity)
    return node.emit(
        "scatter", cache, places, update, axis=axis, reduction="none", sorted=not wraps
    )


CONVERTERS: dict[str, Converter] = {
    "Scatter": scatter_elements,
    "ScatterElements": scatter_elements,
    "ScatterND": scatter_nd,
    "TensorScatter": tensor_scatter,
}
