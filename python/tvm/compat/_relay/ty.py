"""Relay's types."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any as Anything

import tvm
from tvm.error import InvalidInputError

__all__ = ["Any", "FuncType", "IncompleteType", "TensorType", "TupleType", "Type", "scalar_type"]


class Any:
    """A dimension that is known only when the function runs."""

    def __repr__(self) -> str:
        return "?"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Any)

    def __hash__(self) -> int:
        return 0


class _Fixed(int):
    """A dimension, which also reads as an IntImm does."""

    value = property(int)


def _dimension(size: Anything) -> Anything:
    if isinstance(size, numbers.Integral | tvm.tir.IntImm):
        if int(size) < -1:
            raise InvalidInputError(f"a shape cannot have the size {size}")
        return Any() if int(size) == -1 else _Fixed(int(size))
    if not isinstance(size, Any | tvm.tir.PrimExpr):
        raise InvalidInputError(f"a shape holds integers, te.vars and relay.Any(), not {size!r}")
    return size


def _are_equal(a: Anything, b: Anything) -> bool:
    if isinstance(a, tvm.tir.PrimExpr) and isinstance(b, tvm.tir.PrimExpr):
        return tvm.arith.Analyzer().can_prove_equal(a.astype("int64"), b.astype("int64"))
    return type(a) is type(b) and a == b


class Type:
    """Two are equal if their structures are."""

    def _structural_equal(self, other: object, map_free_vars: bool = False) -> bool:
        return self == other

    def _structural_hash(self) -> int:
        return len(vars(self))


class TensorType(Type):
    def __init__(self, shape: Iterable[Anything], dtype: str = "float32") -> None:
        if not isinstance(shape, Iterable):
            raise InvalidInputError(f"a shape is a list of sizes, not {shape!r}")
        self.shape, self.dtype = tuple(map(_dimension, shape)), str(dtype)

    @property
    def concrete_shape(self) -> tuple[int, ...]:
        if not all(isinstance(size, int) for size in self.shape):
            raise InvalidInputError(f"the shape of {self} is not concrete")
        return tuple(map(int, self.shape))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TensorType)
            and (self.dtype, len(self.shape)) == (other.dtype, len(other.shape))
            and all(map(_are_equal, self.shape, other.shape))
        )

    def __hash__(self) -> int:
        return hash((self.dtype, len(self.shape)))

    def __repr__(self) -> str:
        return f"Tensor[({', '.join(map(str, self.shape))}), {self.dtype}]"


@dataclass(frozen=True, init=False)
class TupleType(Type):
    fields: tuple[Type, ...]

    def __init__(self, fields: Iterable[Type]) -> None:
        vars(self).update(fields=tuple(fields))

    def __repr__(self) -> str:
        return repr(self.fields)


@dataclass(frozen=True, init=False)
class FuncType(Type):
    arg_types: tuple[Type, ...]
    ret_type: Type

    def __init__(self, arg_types: Iterable[Type], ret_type: Type) -> None:
        vars(self).update(arg_types=tuple(arg_types), ret_type=ret_type)


class IncompleteType(Type):
    """The same as no type: it is to be inferred."""


def scalar_type(dtype: str) -> TensorType:
    return TensorType((), dtype)


def may_be_equal(a: Anything, b: Anything) -> bool:
    """Whether some sizes at run time would make them so."""
    if isinstance(a, TupleType) and isinstance(b, TupleType):
        return len(a.fields) == len(b.fields) and all(map(may_be_equal, a.fields, b.fields))
    if not (isinstance(a, TensorType) and isinstance(b, TensorType)):
        return type(a) is type(b)
    pairs = zip(a.shape, b.shape, strict=False)
    differs = any(isinstance(x, int) and isinstance(y, int) and x != y for x, y in pairs)
    return (a.dtype, len(a.shape)) == (b.dtype, len(b.shape)) and not differs
