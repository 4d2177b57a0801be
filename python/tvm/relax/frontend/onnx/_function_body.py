"""Converts a standard operator by the function of simpler ones that the standard defines it as."""

from collections import ChainMap
from dataclasses import replace
from typing import Any

import onnx

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx._node import Node, source_of
from tvm.relax.frontend.onnx._schemas import STANDARD_DOMAINS
from tvm.relax.frontend.onnx._tensors import DTYPES
from tvm.relax.frontend.onnx._values import Value

_ELEMENT_TYPES = {dtype: number for number, dtype in DTYPES.items()}


def expand_body(node: Node) -> list[Value]:
    """The converter of any operator that has a function body."""
    function = _function_of(node)
    graph = onnx.GraphProto(node=function.node)
    _bind(graph, node)
    # A body may leave out the optional outputs that its node does not ask for.
    wanted = [formal for formal, name in zip(function.output, node.outputs, strict=False) if name]
    graph.output.extend(onnx.ValueInfoProto(name=formal) for formal in wanted)
    arguments = {
        formal: value
        for index, formal in enumerate(function.input)
        if (value := node.optional(index)) is not None
    }
    opset = next(
        (x.version for x in function.opset_import if x.domain in STANDARD_DOMAINS), node.opset
    )
    scope = replace(node.scope, opset=opset, user_operators=None, values=ChainMap())
    results = dict(zip(wanted, scope.convert(graph, node.builder, arguments), strict=True))
    node.builder.set_sources([source_of(node.proto)])
    return [results.get(formal, results[wanted[0]]) for formal in function.output]


def _function_of(node: Node) -> onnx.FunctionProto:
    schema: Any = node.schema  # The stubs of onnx leave out function bodies.
    if schema.has_context_dependent_function:
        version = _version_for(node, schema.context_dependent_function_opset_versions)
        types = [_type_of(node.optional(index)) for index in range(len(node.proto.input))]
        try:
            body = schema.get_context_dependent_function_with_opset_version(
                version, node.proto.SerializeToString(), types
            )
        except (RuntimeError, ValueError, onnx.shape_inference.InferenceError) as error:
            raise InvalidInputError(str(error)) from None
    elif schema.has_function:
        version = _version_for(node, schema.function_opset_versions)
        body = schema.get_function_with_opset_version(version)
    else:
        raise UnsupportedError("the standard gives it no function body")
    if not body:
        raise InvalidInputError("the standard does not define it for these attributes and inputs")
    return onnx.FunctionProto.FromString(body)


def _version_for(node: Node, versions: list[int]) -> int:
    return max((each for each in versions if each <= node.opset), default=min(versions))


def _type_of(value: GraphValue | None) -> bytes:
    if value is None:
        return b""
    shape = [size if isinstance(size, int) else None for size in value.shape]
    tensor_type = onnx.helper.make_tensor_type_proto(_ELEMENT_TYPES[value.dtype], shape)
    return tensor_type.SerializeToString()


def _bind(graph: onnx.GraphProto, node: Node) -> None:
    """Gives the body the node's attributes, and its name, so that errors point at the model."""
    given = {name: formal.default_value for name, formal in node.schema.attributes.items()}
    for attribute in node.proto.attribute:
        node.attribute(attribute.name)
        given[attribute.name] = attribute
    for inner in graph.node:
        inner.name = node.proto.name or node.outputs[0]
        for attribute in list(inner.attribute):
            if attribute.HasField("g"):
                _bind(attribute.g, node)
            elif attribute.ref_attr_name:
                name, value = attribute.name, given[attribute.ref_attr_name]
                if value.type == onnx.AttributeProto.UNDEFINED:
                    inner.attribute.remove(attribute)
                else:
                    attribute.CopyFrom(value)
                    attribute.name = name
