"""The types of a model's inputs, from what it declares and what the user says."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeVar

import onnx

from tvm._compiler import SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, is_floating
from tvm.relax.frontend.onnx._order import initialized_names
from tvm.relax.frontend.onnx._tensors import DTYPES, dtype_of

T = TypeVar("T")
Dimension = int | str | None
"""A size, a name, or nothing that is known."""


class Input(NamedTuple):
    name: str
    dtype: str
    shape: list[Size] | None
    """Of a sequence, these are its items', and the shape may be unknown."""
    is_sequence: bool = False
    is_optional: bool = False


def sanitized(name: str) -> str:
    """The name as an identifier."""
    identifier = re.sub(r"\W", "_", name, flags=re.ASCII)
    return f"input_{identifier}" if identifier[:1].isdigit() else identifier


def weights(graph: onnx.GraphProto) -> list[onnx.TensorProto]:
    """The initializers to keep as inputs. Other integers and scalars steer the compiler."""
    listed = {value.name for value in graph.input}
    return [
        tensor
        for tensor in graph.initializer
        if tensor.name in listed or (tensor.dims and is_floating(DTYPES.get(tensor.data_type, "")))
    ]


def declared(
    graph: onnx.GraphProto,
    shape_dict: Mapping[str, Sequence[Any]],
    dtype_dict: str | Mapping[str, str] | None,
) -> list[Input]:
    """The inputs that have no initializer."""
    initialized = initialized_names(graph)
    values = [value for value in graph.input if value.name not in initialized]
    names = [value.name for value in values]
    if len(set(names)) != len(names):
        raise InvalidInputError(f"the model's inputs do not have distinct names: {names}")
    contents = [_tensor_in(value) for value in values]
    shapes = {
        name: _given_shape(name, shape)
        for name, shape in _by_input(shape_dict, names, "a shape").items()
    }
    dtypes = _by_input(dtype_dict, names, "a dtype") if isinstance(dtype_dict, Mapping) else {}
    fallback = dtype_dict if isinstance(dtype_dict, str) else "float32"
    named = _names_fixed_by(shapes, [value for value, *kind in contents if not any(kind)])

    inputs = []
    for value, is_sequence, is_optional in contents:
        element_type = value.type.tensor_type.elem_type
        dtype = dtypes.get(value.name) or (
            dtype_of(element_type, f'the input "{value.name}"') if element_type else fallback
        )
        dimensions = shapes.get(value.name, _declared_shape(value))
        if dimensions is None and is_sequence:
            inputs.append(Input(value.name, str(dtype), None, is_sequence, is_optional))
            continue
        if dimensions is None:
            raise InvalidInputError(
                f'the input "{value.name}" declares no shape: give it one, in the model or by '
                "from_onnx's shape_dict or tvmc's --input-shapes"
            )
        shape: list[Size] = []
        for axis, dimension in enumerate(dimensions):
            if isinstance(dimension, int):
                shape.append(dimension)
            elif dimension is None:
                shape.append(SymbolicSize(f"{value.name}_{axis}"))
            elif is_sequence or is_optional:  # It has no one size for others to agree with.
                shape.append(SymbolicSize(dimension))
            else:
                shape.append(named.setdefault(dimension, SymbolicSize(dimension)))
        if any(isinstance(size, int) and size > MAX_SIZE for size in shape):
            raise InvalidInputError(
                f'the shape {shape} of the input "{value.name}" is too large: '
                "a dimension is at most 2^40"
            )
        inputs.append(Input(value.name, str(dtype), shape, is_sequence, is_optional))
    return inputs


def _tensor_in(value: onnx.ValueInfoProto) -> tuple[onnx.ValueInfoProto, bool, bool]:
    """The input as the tensor that it holds, whether it is a sequence, and whether optional."""
    inner = value.type
    if is_optional := inner.HasField("optional_type"):
        inner = inner.optional_type.elem_type
    if is_sequence := inner.HasField("sequence_type"):
        inner = inner.sequence_type.elem_type
    if (kind := inner.WhichOneof("value")) not in ("tensor_type", None):
        raise UnsupportedError(f'the input "{value.name}" is not of tensors, but of {kind}')
    return onnx.ValueInfoProto(name=value.name, type=inner), is_sequence, is_optional


def _by_input(given: Mapping[str, T], names: list[str], what: str) -> dict[str, T]:
    spellings = {sanitized(name): name for name in names} | {name: name for name in names}
    for key in given:
        if key not in spellings:
            listed = ", ".join(f'"{name}"' for name in names) or "none"
            raise InvalidInputError(
                f'{what} is given for "{key}", which is not an input. The inputs are {listed}'
            )
    return {spellings[key]: value for key, value in given.items()}


def _given_shape(name: str, shape: Any) -> list[Dimension]:
    if not isinstance(shape, Iterable):
        raise InvalidInputError(f'the shape given for "{name}" must be a list, but is {shape!r}')
    return [_given_dimension(name, entry) for entry in shape]


def _given_dimension(name: str, entry: Any) -> Dimension:
    if entry is None or isinstance(entry, str):
        return entry
    if hasattr(entry, "name"):  # A tir.Var.
        return str(entry.name)
    if not isinstance(entry, SupportsIndex) or operator.index(entry) < -1:
        raise InvalidInputError(f'the shape given for "{name}" has the dimension {entry!r}')
    return None if entry == -1 else operator.index(entry)


def _declared_shape(value: onnx.ValueInfoProto) -> list[Dimension] | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    shape: list[Dimension] = []
    for dimension in value.type.tensor_type.shape.dim:
        if dimension.HasField("dim_value") and dimension.dim_value >= 0:
            shape.append(dimension.dim_value)
        else:
            is_named = dimension.dim_param not in ("", "?", "-1", "None")
            shape.append(dimension.dim_param if is_named else None)
    return shape


def _names_fixed_by(
    shapes: Mapping[str, list[Dimension]], values: list[onnx.ValueInfoProto]
) -> dict[str, Size]:
    """A size given for a named dimension also holds for the inputs whose shapes are not given."""
    named: dict[str, Size] = {}
    for value in values:
        own, given = _declared_shape(value), shapes.get(value.name)
        if own is None or given is None:
            continue
        if len(own) != len(given):
            raise InvalidInputError(
                f'the shape {given} is given for "{value.name}", which has rank {len(own)}'
            )
        for name, size in zip(own, given, strict=True):
            if isinstance(name, str) and isinstance(size, int):
                named.setdefault(name, size)
    return named
