"""Operators on optionals. Those that read one also take a plain tensor or sequence."""

import onnx

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_all
from tvm.relax.frontend.onnx._tensors import dtype_of
from tvm.relax.frontend.onnx._values import ListedSequence, OptionalValue, SequenceValue, Value


def _declared_dtype(declared: onnx.TypeProto) -> str:
    if declared.HasField("sequence_type"):
        return ListedSequence(_declared_dtype(declared.sequence_type.elem_type)).dtype
    return dtype_of(declared.tensor_type.elem_type, "the result")


def optional(node: Node) -> OptionalValue:
    declared, content = node.attribute("type"), node.value(0)
    if isinstance(content, GraphValue | SequenceValue):
        return OptionalValue(content.dtype, content)
    if declared is None:
        raise InvalidInputError("it has neither an input nor a type")
    return OptionalValue(_declared_dtype(declared))


def content_of(node: Node, value: Value) -> Value:
    if not isinstance(value, OptionalValue):
        return value
    if value.content is None:
        raise InvalidInputError("the optional is empty")
    if value.is_present is not None:
        require_all(node, value.is_present, "the optional is empty")
    return value.content


def optional_has_element(node: Node) -> GraphValue:
    value = node.value(0)
    if isinstance(value, OptionalValue):
        return value.is_present or GraphValue.scalar("bool", value.content is not None)
    return GraphValue.scalar("bool", value is not None)


CONVERTERS: dict[str, Converter] = {
    "Optional": optional,
    "OptionalGetElement": lambda node: content_of(node, node.values()[0]),
    "OptionalHasElement": optional_has_element,
}
