"""Loop."""

import functools
from collections.abc import Sequence

import numpy as np
import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._carrying import Body, emit_loop, first_trip
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_shape
from tvm.relax.frontend.onnx._operators.control_flow import call
from tvm.relax.frontend.onnx._operators.optional import content_of
from tvm.relax.frontend.onnx._operators.shape import stack
from tvm.relax.frontend.onnx._tensors import constant
from tvm.relax.frontend.onnx._values import ListedSequence, OptionalValue, Value, as_tensor

MAX_UNROLLED_TRIPS = 64
"""Each trip adds the body's nodes to the graph once more."""


def _trip(
    outer: Node, builder: GraphBuilder, number: GraphValue, carried: Sequence[Value]
) -> tuple[GraphValue, list[Value]]:
    node, graph = outer.within(builder), outer.attribute("body")
    always = GraphValue.scalar("bool", 1)
    # Some exporters declare the trip number and the condition as vectors of one element.
    counters = [
        node.reshape(value, [1] * len(declared.type.tensor_type.shape.dim))
        for value, declared in zip((number, always), graph.input, strict=False)
    ]
    results = call(node, graph, builder, [*counters, *carried], [number])
    if len(results) <= len(carried):
        raise InvalidInputError(f"its body must give a condition and {len(carried)} carried values")
    condition, *results = results
    for position, before in enumerate(carried):
        declarations = graph.input[2 + position], graph.output[1 + position]
        results[position] = _as_declared(node, before, results[position], declarations)
    # A loop that is given no condition ignores its body's.
    if node.optional(1) is None:
        return always, results
    return node.reshape(as_tensor(condition, "the condition"), []), results


def _as_declared(
    node: Node, before: Value, after: Value, declarations: Sequence[onnx.ValueInfoProto]
) -> Value:
    """A size that only a call knows stays the number that the body declares at both its ends."""
    if not isinstance(before, GraphValue) or not isinstance(after, GraphValue):
        return after
    shape, declared = after.shape, [each.type.tensor_type.shape.dim for each in declarations]
    if any(len(each) != before.rank for each in (shape, *declared)):
        return after
    for axis, size in enumerate(before.shape):
        if not isinstance(shape[axis], int) and all(
            each[axis].HasField("dim_value") and each[axis].dim_value == size for each in declared
        ):
            shape[axis] = size
    require_shape(node, "a carried value", after, shape)
    return node.reshape(after, shape)


def _unrolled(node: Node, trips: int, carried: list[Value], body: Body) -> list[Value] | None:
    """Keeps a growing sequence a list. Nothing, if it is not known now where the loop stops."""
    if first_trip(body, carried)[0].scalar_value is None:
        return None
    rows = []
    for number in range(trips):
        proceed, results = body(node.builder, GraphValue.scalar("int64", number), carried)
        carried = results[: len(carried)]
        rows.append([as_tensor(value, "a stacked value") for value in results[len(carried) :]])
        if proceed.scalar_value is None:
            return None
        if not proceed.scalar_value:
            break
    return carried + [stack(node, items, 0) for items in zip(*rows, strict=True)]


def loop(node: Node) -> Sequence[Value]:
    max_trips, condition = node.optional(0), node.optional(1)
    if max_trips is None and condition is None:
        raise InvalidInputError("it has neither a trip count nor a condition, so it never ends")
    max_trips = node.reshape(max_trips or constant(np.array(np.iinfo(np.int64).max)), [])
    condition = node.reshape(condition or GraphValue.scalar("bool", 1), [])
    carried, body = node.values(2), functools.partial(_trip, node)

    trips = int(max_trips.scalar_value or 0) if condition.scalar_value else 0
    has_list = any(isinstance(value, ListedSequence | OptionalValue) for value in carried)
    if has_list and 0 < trips <= MAX_UNROLLED_TRIPS:
        if (unrolled := _unrolled(node, trips, carried, body)) is not None:
            return unrolled
    results = emit_loop(node, max_trips, condition, carried, body)
    # A body may be given an optional, and give what it holds.
    return [
        content_of(node, value)
        if declared.type.WhichOneof("value") in ("tensor_type", "sequence_type")
        else value
        for value, declared in zip(results, node.attribute("body").output[1:], strict=True)
    ]


CONVERTERS: dict[str, Converter] = {"Loop": loop}
