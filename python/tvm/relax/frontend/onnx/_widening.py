"""Brings two values that meet, after an If or at the top of a Loop, into one structure."""

from dataclasses import replace

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend.onnx._packed import common_shape, fixed_sizes, item_shapes, packed
from tvm.relax.frontend.onnx._values import (
    ListedSequence,
    OptionalValue,
    PackedSequence,
    SequenceValue,
    Value,
    structure_of,
)

Content = GraphValue | SequenceValue


def widened(emitter: Emitter, value: Value, other: Value) -> Value:
    """`value`, in the cheapest structure that can also hold `other`. Only its type is read."""
    if not isinstance(value, OptionalValue) and not isinstance(other, OptionalValue):
        return _widened_content(emitter, value, other)
    value, other = _as_optional(value), _as_optional(other)
    _require_same_dtype(value, other)
    if value.content is None:
        if other.content is None:
            return value
        content, is_present = _placeholder(emitter, other.content), GraphValue.scalar("bool", 0)
        return replace(value, content=content, is_present=is_present)
    if other.content is not None:
        value = replace(value, content=_widened_content(emitter, value.content, other.content))
        if other.is_present is None:
            return value
    return replace(value, is_present=value.is_present or GraphValue.scalar("bool", 1))


def _widened_content(emitter: Emitter, value: Content, other: Content) -> Content:
    if isinstance(value, GraphValue) and isinstance(other, GraphValue):
        return value
    _require_same_dtype(value, other)
    assert isinstance(value, SequenceValue) and isinstance(other, SequenceValue)
    if structure_of(value) == structure_of(other):
        return value
    item_shape = common_shape(item_shapes(value) + item_shapes(other))
    return replace(packed(emitter, value), item_shape=item_shape)


def _placeholder(emitter: Emitter, like: Content) -> Content:
    """Something of that structure, with the same fixed sizes so that they stay fixed."""

    def zeros(tensor: GraphValue) -> GraphValue:
        zero = emitter.emit("convert", GraphValue.scalar("float32", 0), dtype=tensor.dtype)
        shape = [size or 0 for size in fixed_sizes(tensor.shape)]
        return emitter.emit("broadcast_to", zero, shape=shape)

    if isinstance(like, ListedSequence):
        return replace(like, items=tuple(map(zeros, like.items)))
    if isinstance(like, PackedSequence):
        return _widened_content(emitter, ListedSequence(like.item_dtype), like)
    return zeros(like)


def _as_optional(value: Value) -> OptionalValue:
    return value if isinstance(value, OptionalValue) else OptionalValue(value.dtype, value)


def _require_same_dtype(value: Value, other: Value) -> None:
    if value.dtype != other.dtype:
        raise InvalidInputError(f"one value cannot be both {value.dtype} and {other.dtype}")
