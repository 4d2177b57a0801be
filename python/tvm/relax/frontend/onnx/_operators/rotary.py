"""Rotary position embeddings, the standard's and Microsoft's."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.operands import (
    of_rank,
    of_shape,
    positive,
    refuse_other_values,
    split,
    unstack,
)
from tvm.relax.frontend.onnx._operators.reduction import widened
from tvm.relax.frontend.onnx._operators.shape import stack
from tvm.relax.frontend.onnx._schemas import declare


def angles_at(node: Node, index: int, places: GraphValue) -> list[GraphValue]:
    """The rows of the table of cosines at this input, and of the table of sines at the next."""
    cosines = of_rank(node, index, 2)
    tables = [cosines, of_shape(node, index + 1, cosines.shape)]
    return [node.emit("take", table, places, axis=0) for table in tables]


def rotated(
    node: Node, x: GraphValue, head_axis: int, angles: list[GraphValue], interleaved: bool
) -> GraphValue:
    """Turns the leading pairs of each head of x, by cosines and sines of [batch, length, pairs]."""
    *outer, depth = x.shape
    pairs = angles[0].shape[2]
    node.builder.require_at_most(2 * pairs, depth, "it rotates {} elements of heads that have {}")
    shared = [1 if axis == head_axis else size for axis, size in enumerate(outer)]
    cos, sin = (
        node.emit(
            "broadcast_to", stack(node, [widened(node, y)], head_axis), shape=[*shared, pairs]
        )
        for y in angles
    )
    turning, rest = split(node, x, 3, [2 * pairs, depth - 2 * pairs])
    axis, shape = (4, [*outer, pairs, 2]) if interleaved else (3, [*outer, 2, pairs])
    a, b = unstack(node, node.reshape(widened(node, turning), shape), axis, 2)
    real = node.emit("subtract", node.emit("multiply", a, cos), node.emit("multiply", b, sin))
    imaginary = node.emit("add", node.emit("multiply", a, sin), node.emit("multiply", b, cos))
    halves = [node.cast(half, x.dtype) for half in (real, imaginary)]
    turned = node.reshape(stack(node, halves, axis), turning.shape)
    if rest.shape[3] == 0:
        return turned
    return node.reshape(node.emit("concat", turned, rest, axis=3), x.shape)


def _embedded(node: Node, angles: list[GraphValue], heads: Size) -> GraphValue:
    x = node.input(0)
    head_axis = 1 if x.rank == 4 else 2
    by_head = x if x.rank == 4 else node.reshape(x, [*x.shape[:2], heads, x.shape[2] // heads])
    node.builder.require_equal(
        2 * angles[0].shape[2],
        node.attribute("rotary_embedding_dim") or by_head.shape[3],
        "its tables rotate {} elements of each head, but must rotate {}",
    )
    result = rotated(node, by_head, head_axis, angles, node.choice("interleaved", 0, 1))
    return node.reshape(result, x.shape)


def _given_heads(node: Node) -> Size:
    x = of_rank(node, 0, 3, 4)
    if x.rank == 3:
        return positive(node, "num_heads")
    if heads := node.attribute("num_heads"):
        node.builder.require_equal(heads, x.shape[1], "num_heads is {}, but the input has {}")
    return x.shape[1]


def rotary_embedding(node: Node) -> GraphValue:
    heads = _given_heads(node)
    if node.optional(3) is not None:
        return _embedded(node, angles_at(node, 1, of_rank(node, 3, 2)), heads)
    cosines = of_rank(node, 1, 3)
    return _embedded(node, [cosines, of_shape(node, 2, cosines.shape)], heads)


def microsoft_rotary_embedding(node: Node) -> GraphValue:
    refuse_other_values(node, is_packed_batching=0, scale=1.0)
    x, places = of_rank(node, 0, 3, 4), of_rank(node, 1, 0, 1, 2)
    if places.rank < 2:
        steps = node.reshape(positions(node, x.shape[-2], 0, 1), [1, x.shape[-2]])
        places = node.emit("add", steps, node.reshape(places, []))
    else:
        places = of_shape(node, 1, [None, x.shape[-2]])
    angles = angles_at(node, 2, places)
    if x.rank == 4 or node.attribute("num_heads"):
        return _embedded(node, angles, _given_heads(node))
    if node.attribute("rotary_embedding_dim") or angles[0].shape[2] == 0:
        raise InvalidInputError("it needs num_heads")
    return _embedded(node, angles, x.shape[2] // (2 * angles[0].shape[2]))


CONVERTERS: dict[str, Converter] = {
    "RotaryEmbedding": rotary_embedding,
    declare(
        "com.microsoft.RotaryEmbedding",
        "input:floats position_ids:int64 cos_cache:floats sin_cache:floats",
        interleaved=0,
        is_packed_batching=0,
        num_heads=0,
        rotary_embedding_dim=0,
        scale=1.0,
    ): microsoft_rotary_embedding,
}
