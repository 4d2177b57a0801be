"""Matches values against struct info, as a call and `match_cast` do."""

from collections.abc import Sequence
from typing import Any

from tvm.error import InvalidInputError
from tvm.relax._values import Opaque, RunTimeFloat, Value, kind_of, require_shape
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.struct_info import (
    PrimStructInfo,
    ShapeStructInfo,
    StructInfo,
    TensorStructInfo,
    TupleStructInfo,
)


def matched(
    frame: Any, patterns: Sequence[tuple[str, StructInfo]], values: Sequence[Value]
) -> list[Value]:
    """Binds the new sizes and checks the rest. Each pattern has a subject, for messages.

    The tensors that it gives have the patterns' own shapes, so a fixed size stays fixed.
    """
    pairs = [(x, _opened(frame, *x, value)) for x, value in zip(patterns, values, strict=True)]
    frame.match_sizes([x for (name, info), value in pairs for x in _sizes(name, info, value)])
    return [_conformed(frame, info, value) for (_, info), value in pairs]


def _opened(frame: Any, subject: str, info: StructInfo, value: Value) -> Value:
    """With what its objects hold, as far as the pattern says what that is."""
    if isinstance(value, Opaque):
        value = frame.opened(subject, info, value)
    if not (isinstance(info, TupleStructInfo) and _is_of_kind(info, value)):
        return value
    fields = enumerate(zip(info.fields, value, strict=True))
    return tuple(_opened(frame, f"field {i} of {subject}", *field) for i, field in fields)


def _sizes(subject: str, info: StructInfo, value: Value) -> list[Any]:
    """Each size of the pattern, with the value's own and a subject."""
    if not isinstance(value, Opaque) and not _is_of_kind(info, value):
        raise InvalidInputError(f"{subject} is {kind_of(value)}, which does not match {info}")
    if isinstance(info, TupleStructInfo):
        fields = enumerate(zip(info.fields, value, strict=True))
        return [x for i, field in fields for x in _sizes(f"field {i} of {subject}", *field)]
    subject = subject.replace("{}", "{ }")
    if isinstance(info, PrimStructInfo):
        is_size = info.value is not None and not isinstance(value, float | Term)
        return [(info.value, value, subject)] if is_size else []
    if isinstance(info, TensorStructInfo):
        pairs = zip(info._dimensions or (), _shape_of(value), strict=False)
    elif isinstance(info, ShapeStructInfo):
        pairs = zip(info.values or (), _shape_of(value), strict=False)
    else:
        return []
    return [(*pair, f"dimension {axis} of {subject}") for axis, pair in enumerate(pairs)]


def _shape_of(value: Value) -> Sequence[Any]:
    if isinstance(value, Opaque):
        return value.sizes
    return value if isinstance(value, list) else value.shape


def _is_of_kind(info: StructInfo, value: Value) -> bool:
    if isinstance(info, TupleStructInfo):
        return isinstance(value, tuple) and len(value) == len(info.fields)
    if isinstance(info, ShapeStructInfo):
        return isinstance(value, list) and info.ndim in (-1, len(value))
    if isinstance(info, TensorStructInfo):
        is_tensor = isinstance(value, Term) and not isinstance(value, RunTimeFloat)
        return is_tensor and info.dtype in ("", value.dtype) and info.ndim in (-1, len(value.shape))
    return not isinstance(info, PrimStructInfo) or kind_of(value) == "a number"


def _conformed(frame: Any, info: StructInfo, value: Value) -> Value:
    if isinstance(info, TupleStructInfo):
        return tuple(_conformed(frame, *field) for field in zip(info.fields, value, strict=True))
    if isinstance(info, TensorStructInfo) and info.shape is not None and isinstance(value, Term):
        # It may be a variable whose sizes have no names, and so were not checked above.
        shape = frame.evaluate(info.shape)
        require_shape("the tensor", value, shape)
        return frame.conformed(value, shape)
    return value
