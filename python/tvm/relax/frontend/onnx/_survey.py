"""Finds all that keeps a model from compiling, where an import stops at the first thing."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import onnx

from tvm._compiler import GraphBuilder, GraphValue, SymbolicSize
from tvm.error import TVMError
from tvm.relax.frontend._lowering.randomness import Randomness
from tvm.relax.frontend._survey import Survey, as_blockers
from tvm.relax.frontend.onnx import _boundary, _inputs
from tvm.relax.frontend.onnx._graph import Scope
from tvm.relax.frontend.onnx._model import is_supported, unsupported_nodes
from tvm.relax.frontend.onnx._open import OpenModel
from tvm.relax.frontend.onnx._order import all_nodes, initialized_names, needed_names, needs_of
from tvm.relax.frontend.onnx._tensors import DTYPES, dtype_of
from tvm.relax.frontend.onnx._values import Value

_UNKNOWN = cast(GraphValue, object())
"""A refused value, or the result of a blocked node, of which not even the type is known."""


def survey(model: OpenModel, shape_dict: Mapping[str, Sequence[Any]]) -> Survey:
    graph = model.proto.graph
    found = Survey(blockers=as_blockers(unsupported_nodes(graph)))
    builder = GraphBuilder()
    try:
        arguments = _arguments(graph, shape_dict, builder, found)
        found.inputs = {name: _type_of(value) for name, value in arguments.items()}
        scope = _ForgivingScope(
            model.opset,
            model.tensors,
            Randomness(builder),
            model.user_operators,
            onlooker=_Onlooker(model, builder, found),
        )
        results = scope.convert(graph, builder, arguments | _refused_initializers(graph, found))
        for output, result in zip(graph.output, results, strict=True):
            found.outputs[output.name] = _type_of(result)
    except TVMError as error:
        found.blockers.append(str(error))
    return found


def _arguments(
    graph: onnx.GraphProto,
    shape_dict: Mapping[str, Sequence[Any]],
    builder: GraphBuilder,
    found: Survey,
) -> dict[str, Value]:
    """Each input is tried alone first, so that one which is refused does not hide the rest."""
    initialized, accepted, shapes = initialized_names(graph), [], dict(shape_dict)
    values = [value for value in graph.input if value.name not in initialized]
    for value in values:
        spellings = (value.name, _inputs.sanitized(value.name))
        own = {name: shape_dict[name] for name in spellings if name in shape_dict}
        try:
            _inputs.declared(onnx.GraphProto(input=[value]), own, "float32")
            accepted.append(value)
        except TVMError as error:
            found.blockers.append(str(error))
            shapes = {name: shape for name, shape in shapes.items() if name not in own}
    arguments: dict[str, Value] = {value.name: _UNKNOWN for value in values}
    for each in _inputs.declared(onnx.GraphProto(input=accepted), shapes, "float32"):
        arguments[each.name] = _boundary.receive(builder, each, each.name)
    return arguments


def _refused_initializers(graph: onnx.GraphProto, found: Survey) -> dict[str, Value]:
    needed = needed_names(graph)
    refused: dict[str, Value] = {}
    for tensor in (each for each in graph.initializer if each.name in needed):
        try:
            dtype_of(tensor.data_type, f'the tensor "{tensor.name}"')
        except TVMError as error:
            found.blockers.append(str(error))
            refused[tensor.name] = _UNKNOWN
    return refused


def _type_of(value: Value) -> str:
    if value is _UNKNOWN:
        return "unknown"
    return f"{value.dtype}{value.shape}" if isinstance(value, GraphValue) else value.dtype


class _Onlooker:
    """Stands in for the outputs of blocked nodes, so that the nodes after them are tried too."""

    def __init__(self, model: OpenModel, builder: GraphBuilder, found: Survey) -> None:
        self.builder, self.found = builder, found
        self._model = model
        self._types: dict[str, onnx.TypeProto.Tensor] | None = None

    def stand_in(self, name: str) -> GraphValue:
        if self._types is None:
            graph = self._model.proto.graph
            # Inference gives up on a whole model, as for a domain that it does not import.
            with contextlib.suppress(onnx.shape_inference.InferenceError):
                graph = onnx.shape_inference.infer_shapes(self._model.proto).graph
            self._types = {x.name: x.type.tensor_type for x in (*graph.value_info, *graph.output)}
        known = self._types.get(name)
        if known is None or known.elem_type not in DTYPES or not known.HasField("shape"):
            return _UNKNOWN
        shape = [
            size.dim_value if size.dim_value > 0 else SymbolicSize(size.dim_param or "?")
            for size in known.shape.dim
        ]
        return self.builder.parameter(name, DTYPES[known.elem_type], shape)


@dataclass(frozen=True, kw_only=True)
class _ForgivingScope(Scope):
    onlooker: _Onlooker

    def _outputs_of(self, proto: onnx.NodeProto, builder: GraphBuilder) -> list[Value]:
        # A fault in a nested graph counts against the node that holds it.
        if builder is not self.onlooker.builder:
            return super()._outputs_of(proto, builder)
        found = self.onlooker.found
        if all(map(is_supported, all_nodes(onnx.GraphProto(node=[proto])))):
            if any(self.values[name] is _UNKNOWN for name in needs_of(proto)):
                found.unchecked_nodes += 1
            else:
                try:
                    return super()._outputs_of(proto, builder)
                except TVMError as error:
                    found.blockers.append(str(error))
        return [self.onlooker.stand_in(name) for name in proto.output]
