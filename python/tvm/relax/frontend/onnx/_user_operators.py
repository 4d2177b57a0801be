"""Converts nodes by the definitions that a user has registered."""

from collections.abc import Mapping
from typing import Any

import onnx

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._registry import is_registered, trace
from tvm.relax.frontend.onnx._schemas import operator_of
from tvm.relax.frontend.onnx._tensors import TensorReader, constant
from tvm.relax.frontend.onnx._values import Value, as_tensor


def is_users(node: onnx.NodeProto) -> bool:
    return is_registered(operator_of(node))


class UserOperators:
    def __init__(self, tensors: TensorReader) -> None:
        self._tensors = tensors
        self.scripts: list[str] = []
        """What the definitions computed, for each node so far."""

    def convert(
        self, node: onnx.NodeProto, values: Mapping[str, Value], builder: GraphBuilder
    ) -> list[GraphValue]:
        inputs = [as_tensor(values[name], f'"{name}"') if name else None for name in node.input]
        while inputs and inputs[-1] is None:
            inputs.pop()
        attributes = {
            each.name: self._argument(each.name, onnx.helper.get_attribute_value(each))
            for each in node.attribute
        }
        call = trace(operator_of(node), inputs, attributes)
        self.scripts.append(call.script())
        result = call.emit(builder)
        outputs = result if isinstance(result, list) else [result]
        if any(node.output[len(outputs) :]):
            raise InvalidInputError(
                f"it has {len(node.output)} outputs, but its definition gives {len(outputs)}"
            )
        return outputs

    def _argument(self, name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._argument(name, each) for each in value]
        if isinstance(value, onnx.TensorProto):
            return constant(self._tensors.array(value), name)
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        if not isinstance(value, int | float):
            raise UnsupportedError(f"a definition cannot take {name}, a {type(value).__name__}")
        return value
