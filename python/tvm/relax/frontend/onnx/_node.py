"""What a converter sees of one node, checked against the schema of its operator and opset."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import onnx
from onnx.defs import OpSchema

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Emitter, Size, in_range
from tvm.relax.frontend.onnx._schemas import operator_of, schema_of
from tvm.relax.frontend.onnx._tensors import TYPE_NAMES
from tvm.relax.frontend.onnx._values import Value, as_tensor

if TYPE_CHECKING:
    from tvm.relax.frontend.onnx._graph import Scope

Converter = Callable[["Node"], Value | Sequence[Value]]

_SCHEMA_TYPES = {
    form.format(name): form.format(dtype)
    for dtype, name in TYPE_NAMES.items()
    for form in ("{}", "seq({})", "optional({})", "optional(seq({}))")
}


def name_of(node: onnx.NodeProto) -> str:
    """A node that has no name goes by that of its first output."""
    return f'"{node.name or next(iter(node.output), "")}"'


def source_of(node: onnx.NodeProto) -> str:
    return f"{node.op_type} {name_of(node)}"


class _Signature(NamedTuple):
    """A schema, with the parts that are slow to read from one."""

    schema: OpSchema
    attributes: dict[str, OpSchema.Attribute]
    inputs: Sequence[OpSchema.FormalParameter]
    dtypes: list[set[str | None]]


@functools.cache
def _signature(operator: str, opset: int) -> _Signature:
    schema = schema_of(operator, opset)
    dtypes = [{_SCHEMA_TYPES.get(name) for name in formal.types} for formal in schema.inputs]
    return _Signature(schema, schema.attributes, schema.inputs, dtypes)


class Node(Emitter):
    def __init__(self, proto: onnx.NodeProto, scope: Scope, builder: GraphBuilder) -> None:
        super().__init__(builder)
        self.proto = proto
        self.scope = scope
        self.opset = scope.opset
        self.outputs = list(proto.output)
        self._signature = _signature(operator_of(proto), scope.opset)
        self.schema = self._signature.schema
        self._inputs = [scope.values[name] if name else None for name in proto.input]
        self._attributes = {attribute.name: attribute for attribute in proto.attribute}
        self._unread = set(self._attributes)
        self._check_inputs()
        self._check_attributes()

    def within(self, builder: GraphBuilder) -> Node:
        """The same node, but emitting into a branch or a loop's body."""
        nested = copy.copy(self)
        nested.builder = builder
        return nested

    def replacing(self, inputs: Mapping[int, GraphValue | None]) -> Node:
        """The same node with other values for some inputs, for another operator's converter."""
        changed = copy.copy(self)
        changed._inputs = [inputs.get(index, value) for index, value in enumerate(self._inputs)]
        return changed

    def input(self, index: int) -> GraphValue:
        value = self.optional(index)
        if value is None:
            raise InvalidInputError(f"input {index} is missing")
        return value

    def optional(self, index: int) -> GraphValue | None:
        value = self.value(index)
        return None if value is None else as_tensor(value, f"input {index}")

    def inputs(self, start: int = 0) -> list[GraphValue]:
        return [self.input(index) for index in range(start, len(self._inputs))]

    def value(self, index: int) -> Value | None:
        """An input that may be a sequence or an optional."""
        return self._inputs[index] if index < len(self._inputs) else None

    def values(self, start: int = 0) -> list[Value]:
        return [self.value(index) or self.input(index) for index in range(start, len(self._inputs))]

    def wants(self, output: int) -> bool:
        return any(self.outputs[output:])

    def has(self, name: str) -> bool:
        return name in self._attributes

    def attribute(self, name: str, default: Any = None) -> Any:
        """Its value, or else this opset's default for it, or else `default`."""
        self._unread.discard(name)
        attribute = self._attributes.get(name)
        if attribute is None and name in self._signature.attributes:
            attribute = self._signature.attributes[name].default_value
        if attribute is None or attribute.type == onnx.AttributeProto.UNDEFINED:
            return default
        value = onnx.helper.get_attribute_value(attribute)
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def choice(self, name: str, *choices: Any) -> Any:
        value = self.attribute(name, choices[0])
        if value not in choices:
            raise InvalidInputError(f"{name} is {value!r}, which is not one of {list(choices)}")
        return value

    def axis(self, rank: int, default: int = 0) -> int:
        return self.axes([self.attribute("axis", default)], rank)[0]

    def axes(self, axes: Sequence[Size], rank: int) -> tuple[int, ...]:
        """Counted from the front. They must be distinct, and known now."""
        counted = []
        for axis in axes:
            if not isinstance(axis, int):
                raise UnsupportedError("its axes must be constants")
            if not -rank <= axis < rank:
                raise InvalidInputError(f"the axis {axis} is out of range for rank {rank}")
            counted.append(axis % rank)
        if len(set(counted)) != len(counted):
            raise InvalidInputError(f"the axes {list(axes)} are not distinct")
        return tuple(counted)

    def integers(self, name: str, index: int, minimum: int = -MAX_SIZE) -> list[Size] | None:
        """A list that is the attribute `name` in older opsets, and an input in newer ones."""
        if name in self._signature.attributes:
            value = self.attribute(name)
            listed = [value] if isinstance(value, int) else value
            return None if listed is None else in_range(listed, minimum)
        tensor = self.optional(index)
        return None if tensor is None else self.sizes(tensor, minimum)

    def refuse_what_is_left(self, outputs_made: int) -> None:
        if self._unread:
            raise UnsupportedError(f"the attribute {min(self._unread)} is not supported")
        if self.wants(outputs_made):
            raise UnsupportedError(f"it gives {outputs_made} of the {len(self.outputs)} outputs")

    def _check_inputs(self) -> None:
        schema, _, formals, dtypes = self._signature
        for what, count, fewest, most in (
            ("inputs", len(self._inputs), schema.min_input, schema.max_input),
            ("outputs", len(self.outputs), schema.min_output, schema.max_output),
        ):
            if not fewest <= count <= most:
                limit = f"at least {fewest}" if count < fewest else f"at most {most}"
                raise InvalidInputError(f"it has {count} {what}, but takes {limit}")
        for index, value in enumerate(self._inputs):
            position = min(index, len(formals) - 1)
            formal = formals[position]
            if value is None and formal.option != OpSchema.FormalParameterOption.Optional:
                raise InvalidInputError(f"the input {formal.name} is missing")
            if value is not None and value.dtype not in dtypes[position]:
                raise InvalidInputError(f"the input {formal.name} cannot be {value.dtype}")

    def _check_attributes(self) -> None:
        formals = self._signature.attributes
        for name, attribute in self._attributes.items():
            if name not in formals:
                raise InvalidInputError(f"in this opset it has no attribute {name}")
            expected: Any = formals[name].type  # An enum, which onnx's stubs do not say.
            if attribute.type != expected.value:
                raise InvalidInputError(f"the attribute {name} must be {expected.name}")
        for name, formal in formals.items():
            if formal.required and name not in self._attributes:
                raise InvalidInputError(f"the attribute {name} is missing")
