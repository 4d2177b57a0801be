"""Converts a graph, one node at a time."""

from collections import ChainMap
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError, TVMError, UnsupportedError
from tvm.relax.frontend._lowering.randomness import Randomness
from tvm.relax.frontend.onnx._carrying import CarriedTypes
from tvm.relax.frontend.onnx._node import Node, source_of
from tvm.relax.frontend.onnx._operators import CONVERTERS
from tvm.relax.frontend.onnx._order import needed_names, sorted_nodes
from tvm.relax.frontend.onnx._schemas import operator_of
from tvm.relax.frontend.onnx._sparse import dense_array
from tvm.relax.frontend.onnx._tensors import TensorReader, constant
from tvm.relax.frontend.onnx._user_operators import UserOperators, is_users
from tvm.relax.frontend.onnx._values import Value


@dataclass(frozen=True)
class Scope:
    """What the nodes of one graph can see."""

    opset: int
    tensors: TensorReader
    randomness: Randomness
    user_operators: UserOperators | None
    """None in the standard's function bodies, where an operator is always the standard's."""
    values: ChainMap[str, Value] = field(default_factory=ChainMap)
    trips: tuple[GraphValue, ...] = ()
    """The trip number of each loop around the graph."""
    graph: onnx.GraphProto = field(default_factory=onnx.GraphProto)
    loops: dict[Hashable, CarriedTypes] = field(default_factory=dict)
    """One for the whole model, so that nested loops do not take exponential time."""

    def declared_type(self, name: str) -> onnx.TypeProto:
        """What the graph says of a value that it computes, which may be nothing, or stale."""
        declared = (*self.graph.value_info, *self.graph.output)
        return next((value.type for value in declared if value.name == name), onnx.TypeProto())

    def convert(
        self, graph: onnx.GraphProto, builder: GraphBuilder, arguments: Mapping[str, Value]
    ) -> list[Value]:
        """Writes a graph that is nested in this scope, and gives its outputs."""
        own = dict(arguments)
        needed = needed_names(graph)
        for tensor in graph.initializer:
            if tensor.name in needed and tensor.name not in arguments:
                own[tensor.name] = constant(self.tensors.array(tensor), tensor.name)
        for sparse in graph.sparse_initializer:
            if (name := sparse.values.name) in needed and name not in arguments:
                own[name] = constant(dense_array(sparse, self.tensors), name)
        scope = replace(self, values=self.values.new_child(own), graph=graph)

        for proto in sorted_nodes(graph, scope.values):
            for name, value in zip(proto.output, scope._outputs_of(proto, builder), strict=False):
                if name in own:
                    raise InvalidInputError(f'{source_of(proto)}: "{name}" is defined twice')
                if name:
                    own[name] = value
        for output in graph.output:
            if output.name not in scope.values:
                raise InvalidInputError(f'nothing defines the output "{output.name}"')
        return [scope.values[output.name] for output in graph.output]

    def _outputs_of(self, proto: onnx.NodeProto, builder: GraphBuilder) -> list[Value]:
        source = source_of(proto)
        builder.set_sources([source])
        try:
            if self.user_operators and is_users(proto):
                return [*self.user_operators.convert(proto, self.values, builder)]
            # A model's own nodes were checked before, but not those of a function body.
            if operator_of(proto) not in CONVERTERS:
                raise UnsupportedError("the operator is not supported")
            node = Node(proto, self, builder)
            result = CONVERTERS[operator_of(proto)](node)
            outputs = list(result) if isinstance(result, Sequence) else [result]
            node.refuse_what_is_left(len(outputs))
        except TVMError as error:
            problem = str(error).removeprefix(f"{source}: ")
            raise type(error)(f"{source} (opset {self.opset}): {problem}") from None
        return outputs
