"""If, and the graphs that nodes hold."""

from collections.abc import Sequence
from dataclasses import replace

import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend.onnx._node import Converter, Node, source_of
from tvm.relax.frontend.onnx._values import Value, tensors_of, with_tensors
from tvm.relax.frontend.onnx._widening import widened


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
    condition = node.input(0)
    then_graph, else_graph = node.attribute("then_branch"), node.attribute("else_branch")
    if (known := condition.scalar_value) is not None:
        return call(node, then_graph if known else else_graph, node.builder)

    then_case, else_case = GraphBuilder(), GraphBuilder()
    first, second = call(node, then_graph, then_case), call(node, else_graph, else_case)
    if len(first) != len(second):
        raise InvalidInputError("its branches have different numbers of outputs")
    first = [widened(Emitter(then_case), a, b) for a, b in zip(first, second, strict=True)]
    second = [widened(Emitter(else_case), b, a) for a, b in zip(first, second, strict=True)]
    tensors = node.builder.emit_written_if(
        condition, then_case, tensors_of(first), else_case, tensors_of(second)
    )
    return with_tensors(first, iter(tensors))


CONVERTERS: dict[str, Converter] = {"If": if_node}
