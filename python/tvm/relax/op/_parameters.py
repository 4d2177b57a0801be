"""The annotations by which an operator's definition says what each of its parameters is.

An operand is one of the call's arguments. Any other parameter is one of its attributes.
"""

import numbers
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from tvm import tir
from tvm._compiler import SymbolicSize
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Expr, PrimValue, ShapeExpr, as_expr
from tvm.relax._values import RunTimeFloat, Value
from tvm.relax.frontend._lowering import emitter
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.struct_info import dtype_name


@dataclass(frozen=True)
class Operand:
    description: str
    as_expr: Callable[[Any], Expr]
    accepts: Callable[[Value], bool]


def _is_tensor(value: Value) -> bool:
    return isinstance(value, Term) and not isinstance(value, RunTimeFloat)


def _is_size(value: Value) -> bool:
    return isinstance(value, int | SymbolicSize)


def _as_shape(value: Any) -> Expr:
    if isinstance(value, Expr):
        return value
    return ShapeExpr([value] if isinstance(value, numbers.Integral | tir.PrimExpr) else value)


def _as_number(value: Any) -> Expr:
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, Expr) else PrimValue(value)


def _as_numbers(values: Any) -> Expr:
    return values if isinstance(values, Expr) else as_expr([_as_number(x) for x in _listed(values)])


def _listed(value: Any) -> list[Any]:
    return list(value) if hasattr(value, "__iter__") else [value]


def _each(accepts: Callable[[Value], bool]) -> Callable[[Value], bool]:
    return lambda value: isinstance(value, tuple | list) and all(map(accepts, value))


TENSOR = Operand("a tensor", as_expr, _is_tensor)

Tensor = Annotated[Term, TENSOR]
OptionalTensor = Annotated[Term | None, TENSOR]
Tensors = Annotated[tuple[Term, ...], Operand("a tuple of tensors", as_expr, _each(_is_tensor))]
Shape = Annotated[list[emitter.Size], Operand("a shape", _as_shape, lambda x: isinstance(x, list))]
Indices = Annotated[
    Any, Operand("a tensor or an integer", as_expr, lambda x: _is_tensor(x) or _is_size(x))
]
Sizes = Annotated[Any, Operand("a tuple of integers", _as_numbers, _each(_is_size))]
Number = Annotated[
    Any, Operand("a number", _as_number, lambda x: isinstance(x, float | Term) or _is_size(x))
]


def _integers(value: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, _listed(value)))


def _size(value: Any) -> Any:
    is_symbolic = isinstance(value, tir.PrimExpr) and not isinstance(value, tir.IntImm)
    return value if is_symbolic else operator.index(value)


def _size_or_sizes(value: Any) -> Any:
    return tuple(map(_size, value)) if hasattr(value, "__iter__") else _size(value)


Axis = Annotated[int | None, operator.index]
Axes = Annotated[tuple[int, ...] | None, _integers]
Integers = Annotated[tuple[int, ...], _integers]
Counts = Annotated[Any, _size_or_sizes]
"""One size or several, which may be symbolic."""
DType = Annotated[str | None, lambda dtype: dtype_name(dtype) or None]
Text = Annotated[str | None, str]
Real = Annotated[float | None, float]


def repeated_like(default: tuple[int, ...], value: Any) -> tuple[int, ...]:
    """One integer serves for all, and padding for each axis serves for both of its sides."""
    given, count = _integers(value), len(default)
    if len(given) not in (1, count / 2, count):
        raise ValueError(f"it needs 1 or {count} integers")
    return given * (count // len(given))


PerAxis = Annotated[tuple[int, ...], repeated_like]
"""As many integers as the default has."""


def axis_of(rank: int, axis: Any) -> int:
    """Counted from the front."""
    if not isinstance(axis, int) or not -rank <= axis < rank:
        raise InvalidInputError(f"there is no axis {axis} in a tensor of rank {rank}")
    return axis % rank


def axes_of(rank: int, axes: Sequence[int] | None) -> tuple[int, ...]:
    """All of them for None."""
    result = tuple(range(rank)) if axes is None else tuple(axis_of(rank, axis) for axis in axes)
    if len(set(result)) != len(result):
        raise InvalidInputError(f"the axes {list(axes or ())} repeat one")
    return result


def choice(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if value not in choices:
        raise UnsupportedError(f"{name} is {value!r}, but must be one of {list(choices)}")
    return value


def scalar_like(frame: emitter.Emitter, number: Value, dtype: str) -> Term:
    """From a `Number`."""
    if isinstance(number, Term):
        return number.reshape([]).cast(dtype)
    return Term.of(frame, number, dtype)
