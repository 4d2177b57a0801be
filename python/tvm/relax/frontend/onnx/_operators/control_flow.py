"""If and Loop."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx._node import Converter, Node, source_of
from tvm.relax.frontend.onnx._operators.shape import stack
from tvm.relax.frontend.onnx._tensors import constant
from tvm.relax.frontend.onnx._values import (
    Value,
    as_tensor,
    structure_of,
    tensors_of,
    with_tensors,
)

MAX_UNROLLED_TRIPS = 1024
"""Each trip adds the body's nodes to the graph once more."""


def call(
    node: Node,
    graph: onnx.GraphProto,
    builder: GraphBuilder,
    arguments: Sequence[Value] = (),
    trips: Sequence[GraphValue] = (),
) -> list[Value]:
    """Writes a graph that the node holds. `trips` tells one run of a body from another."""
    if len(graph.input) != len(arguments):
        raise InvalidInputError(
            f'the graph "{graph.name}" has {len(graph.input)} inputs, but gets {len(arguments)}'
        )
    names = [value.name for value in graph.input]
    scope = replace(node.scope, trips=(*node.scope.trips, *trips))
    results = scope.convert(graph, builder, dict(zip(names, arguments, strict=True)))
    builder.set_sources([source_of(node.proto)])
    return results


def if_node(node: Node) -> list[Value]:
    branches: list[list[Value]] = []

    def write(graph: onnx.GraphProto, builder: GraphBuilder) -> list[GraphValue]:
        branches.append(call(node, graph, builder))
        if len(branches[0]) != len(branches[-1]):
            raise InvalidInputError("its branches have different numbers of outputs")
        for first, second in zip(branches[0], branches[-1], strict=True):
            if structure_of(first) != structure_of(second):
                raise UnsupportedError(
                    f"one branch gives {structure_of(first)} and the other {structure_of(second)}, "
                    "but that must be known at compile time"
                )
        return [tensor for value in branches[-1] for tensor in tensors_of(value)]

    then_case, else_case = (
        functools.partial(write, node.attribute(name)) for name in ("then_branch", "else_branch")
    )
    tensors = iter(node.builder.emit_if(node.input(0), then_case, else_case))
    return [with_tensors(value, tensors) for value in branches[0]]


def _trip(
    node: Node, builder: GraphBuilder, number: GraphValue, proceed: GraphValue, *carried: Value
) -> tuple[GraphValue, list[Value]]:
    """Whether to go on, and the body's other outputs."""
    graph = node.attribute("body")
    arguments: list[Value] = [number, proceed, *carried]
    # Some exporters declare the trip number and the condition as vectors of one element.
    for position, (value, declared) in enumerate(zip((number, proceed), graph.input, strict=False)):
        shape = [1] * len(declared.type.tensor_type.shape.dim)
        (arguments[position],) = builder.emit("reshape", [value], shape=shape)
    results = call(node, graph, builder, arguments, [number])
    if len(results) <= len(carried):
        raise InvalidInputError(f"its body must give a condition and {len(carried)} carried values")
    # A loop that is given no condition ignores its body's.
    if node.optional(1) is None:
        return GraphValue.scalar("bool", 1), results[1:]
    return builder.emit("reshape", [as_tensor(results[0], "the condition")], shape=[])[0], results[
        1:
    ]


def _unrolled(
    node: Node, max_trips: GraphValue, proceed: GraphValue, carried: list[Value]
) -> list[Value]:
    graph = node.attribute("body")
    stacks: list[list[GraphValue]] = [[] for _ in graph.output[1 + len(carried) :]]
    for number in range(MAX_UNROLLED_TRIPS + 1):
        if max_trips.scalar_value is None or proceed.scalar_value is None:
            break
        if number >= max_trips.scalar_value or not proceed.scalar_value:
            if stacks and number == 0:
                raise UnsupportedError("it makes no trips, so the types of its stacks are unknown")
            return carried + [stack(node, items, 0) for items in stacks]
        trip = GraphValue.scalar("int64", number)
        proceed, results = _trip(node, node.builder, trip, proceed, *carried)
        carried = results[: len(carried)]
        for items, value in zip(stacks, results[len(carried) :], strict=True):
            items.append(as_tensor(value, "a stacked value"))
    raise UnsupportedError(
        "it carries a sequence or an optional, so its trips must be known at compile time, "
        f"and be at most {MAX_UNROLLED_TRIPS}"
    )


def loop(node: Node) -> Sequence[Value]:
    max_trips, condition = node.optional(0), node.optional(1)
    if max_trips is None and condition is None:
        raise InvalidInputError("it has neither a trip count nor a condition, so it never ends")
    max_trips = node.reshape(max_trips or constant(np.array(np.iinfo(np.int64).max)), [])
    condition = node.reshape(condition or GraphValue.scalar("bool", 1), [])
    carried = node.values(2)
    if not all(isinstance(value, GraphValue) for value in carried):
        return _unrolled(node, max_trips, condition, carried)

    def body(builder: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        proceed, results = _trip(node, builder, *params)
        return [proceed, *(as_tensor(value, "an output of the body") for value in results)]

    return node.builder.emit_loop(max_trips, condition, node.inputs(2), body)


CONVERTERS: dict[str, Converter] = {"If": if_node, "Loop": loop}
