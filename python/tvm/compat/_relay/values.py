"""What Relay's expressions are while they become Relax, for the operators' conversions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import relax, tir
from tvm.error import InvalidInputError


@dataclass
class Untyped:
    """A variable that was declared with no type. `value` is Relax's, once it has one."""

    name: str
    value: Any = None


def shaped(operand: Any, shape: Sequence[Any], dtype: str) -> Any:
    """The operand. If it is a variable that has no type, it takes this one, if that is known."""
    if not isinstance(operand, Untyped):
        return operand
    if operand.value is None and any(size is None for size in shape):
        raise InvalidInputError(f'the variable "{operand.name}" needs a shape')
    if operand.value is None:
        operand.value = relax.Var(operand.name, relax.TensorStructInfo(list(shape), dtype))
    return operand.value


def settled(operand: Any) -> Any:
    """The operand, which must have a type by now."""
    return shaped(operand, [None], "")


def typed(expr: Any) -> Any:
    """A variable for the expression's value, whose shape and dtype can be asked for."""
    builder: Any = relax.BlockBuilder.current()
    value = builder.emit(expr)
    info = value.struct_info
    if not isinstance(info, relax.TensorStructInfo) or info.shape is not None:
        return value
    sizes = [tir.Var("size", "int64") for _ in range(info.ndim)]
    return builder.match_cast(value, relax.TensorStructInfo(sizes, info.dtype))


def by_topi(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """For an operator that Relax lacks."""
    builder: Any = relax.BlockBuilder.current()
    return builder.emit_te(function, *args, **kwargs)


def fields_of(value: Any) -> list[Any]:
    if not isinstance(value.struct_info, relax.TupleStructInfo):
        raise InvalidInputError(f"it takes a tuple of tensors, not {value.struct_info}")
    return [typed(relax.TupleGetItem(value, i)) for i in range(len(value.struct_info.fields))]


def _tensor(value: Any) -> Any:
    if not isinstance(value.struct_info, relax.TensorStructInfo):
        raise InvalidInputError(f"it takes a tensor, not {value.struct_info}")
    return value.struct_info


def shape_of(value: Any) -> list[Any]:
    return [int(x) if isinstance(x, int | tir.IntImm) else x for x in _tensor(value).shape]


def dtype_of(value: Any) -> str:
    return str(_tensor(value).dtype)


def within(data: Any, axis: int) -> int:
    """The axis, counted from the front."""
    rank = len(shape_of(data))
    if not -rank <= axis < rank:
        raise InvalidInputError(f"the shape {shape_of(data)} has no axis {axis}")
    return axis % rank


def per_channel(vector: Any, data: Any, axis: int) -> Any:
    """A weight that has a number for each index of that axis."""
    return shaped(vector, [shape_of(data)[within(data, axis)]], dtype_of(data))


def sliced(data: Any, slices: Mapping[int, tuple[Any, Any, int]]) -> Any:
    """`slices` has the begin, end and step of some axes."""
    limits = ([each[part] for each in slices.values()] for part in range(3))
    return typed(relax.op.strided_slice(data, list(slices), *limits))
