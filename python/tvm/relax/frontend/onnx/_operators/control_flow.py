"""If and Loop."""

import functools

import numpy as np
import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._tensors import constant


def _call(
    node: Node, graph: onnx.GraphProto, builder: GraphBuilder, *arguments: GraphValue
) -> list[GraphValue]:
    if len(graph.input) != len(arguments):
        raise InvalidInputError(
            f'the graph "{graph.name}" has {len(graph.input)} inputs, but gets {len(arguments)}'
        )
    names = [value.name for value in graph.input]
    return node.scope.convert(graph, builder, dict(zip(names, arguments, strict=True)))


def if_node(node: Node) -> list[GraphValue]:
    then_case, else_case = (
        functools.partial(_call, node, node.attribute(name))
        for name in ("then_branch", "else_branch")
    )
    return node.builder.emit_if(node.input(0), then_case, else_case)


def loop(node: Node) -> list[GraphValue]:
    graph = node.attribute("body")
    max_trips, condition = node.optional(0), node.optional(1)
    if max_trips is None and condition is None:
        raise InvalidInputError("it has neither a trip count nor a condition, so it never ends")
    always = GraphValue.scalar("bool", 1)

    def body(builder: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        # Some exporters declare the trip number and the condition as vectors of one element.
        for number, declared in enumerate(graph.input[:2]):
            shape = [1] * len(declared.type.tensor_type.shape.dim)
            (params[number],) = builder.emit("reshape", [params[number]], shape=shape)
        results = _call(node, graph, builder, *params)
        if not results:
            raise InvalidInputError("its body has no outputs")
        # A loop that is given no condition ignores its body's.
        proceed = always if condition is None else results[0]
        return builder.emit("reshape", [proceed], shape=[]) + results[1:]

    return node.builder.emit_loop(
        node.reshape(max_trips or constant(np.array(np.iinfo(np.int64).max)), []),
        node.reshape(condition or always, []),
        node.inputs(2),
        body,
    )


CONVERTERS: dict[str, Converter] = {"If": if_node, "Loop": loop}
