"""What is known of a value before the program runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir._node import Node, RelaxExpr
from tvm.relax._sizes import as_dimension

__all__ = [
    "FuncStructInfo",
    "ObjectStructInfo",
    "PrimStructInfo",
    "ShapeStructInfo",
    "StructInfo",
    "TensorStructInfo",
    "TupleStructInfo",
]

_Kind = TypeVar("_Kind")


def expect(kind: type[_Kind], value: Any, role: str) -> _Kind:
    if not isinstance(value, kind):
        raise InvalidInputError(f"{role} must be a {kind.__name__}, but is {value!r}")
    return value


def expect_each(kind: type[_Kind], values: Any, role: str) -> tuple[_Kind, ...]:
    if not isinstance(values, list | tuple):
        raise InvalidInputError(f"{role} must be a list, but is {values!r}")
    return tuple(expect(kind, value, f"each of {role}") for value in values)


def dtype_name(dtype: Any) -> str:
    """From a name or a NumPy type. An unknown type is the empty string."""
    from tvm._compiler import dtype_name as parsed

    if dtype is None or (isinstance(dtype, str) and dtype in ("", "void")):
        return ""
    name = dtype.__name__.rstrip("_") if isinstance(dtype, type) else str(dtype)
    return parsed({"int": "int32", "uint": "uint32", "float": "float32"}.get(name, name))


class StructInfo(Node):
    """Two are equal if they have the same structure and the same variables."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StructInfo) and self._structural_equal(other)

    def __hash__(self) -> int:
        return self._structural_hash()

    def is_base_of(self, derived: StructInfo) -> bool:
        """Whether each value that `derived` describes is one that this describes."""
        from tvm.relax._inference import common_struct_info

        return common_struct_info(self, derived) == self


class ObjectStructInfo(StructInfo):
    """Any value."""

    def __init__(self, span: Any = None) -> None:
        self._assign(span=span)


class PrimStructInfo(StructInfo):
    """A number, and perhaps an expression for it."""

    dtype: str
    value: tir.PrimExpr | None

    def __init__(self, dtype: Any = None, value: Any = None, span: Any = None) -> None:
        if isinstance(dtype, tir.PrimExpr | int | float):
            dtype, value = None, dtype
        if value is not None and not isinstance(value, tir.PrimExpr):
            value = tir.const(value, dtype or ("int64" if type(value) is int else None))
        name = dtype_name(dtype) or (value.dtype if value is not None else "")
        if not name or (value is not None and value.dtype != name):
            raise InvalidInputError(f"a number needs one dtype, but has {dtype!r} and {value!r}")
        self._assign(name, value, span=span)


class ShapeStructInfo(StructInfo):
    """A shape. `ndim` is -1 if even its length is unknown."""

    values: tuple[tir.PrimExpr, ...] | None
    ndim: int

    def __init__(self, values: Any = None, ndim: int = -1, span: Any = None) -> None:
        sizes = None if values is None else tuple(map(as_dimension, _listed(values)))
        self._assign(sizes, _rank(ndim, -1 if sizes is None else len(sizes)), span=span)


class TensorStructInfo(StructInfo):
    """A tensor. What is unknown is a `shape` of None, a `dtype` of "" or an `ndim` of -1."""

    shape: Any
    dtype: str
    vdevice: None
    ndim: int

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = "float32",
        vdevice: Any = None,
        ndim: int = -1,
        span: Any = None,
    ) -> None:
        from tvm.relax._expr import ShapeExpr

        if vdevice is not None:
            raise UnsupportedError("vdevice is not supported: a module runs on one device")
        if shape is not None:
            shape = shape if isinstance(shape, RelaxExpr) else ShapeExpr(_listed(shape))
            ndim = _rank(ndim, expect(ShapeStructInfo, shape.struct_info, "a shape").ndim)
        self._assign(shape, dtype_name(dtype), None, _rank(ndim, -1), span=span)

    @property
    def _dimensions(self) -> tuple[tir.PrimExpr, ...] | None:
        if self.shape is None:
            return () if self.ndim == 0 else None
        values: tuple[tir.PrimExpr, ...] | None = self.shape.struct_info.values
        return values


class TupleStructInfo(StructInfo):
    """A tuple."""

    fields: tuple[StructInfo, ...]

    def __init__(self, fields: Sequence[StructInfo], span: Any = None) -> None:
        self._assign(expect_each(StructInfo, fields, "a tuple's fields"), span=span)


class FuncStructInfo(StructInfo):
    """A function. `params` is None if it takes anything."""

    params: tuple[StructInfo, ...] | None
    ret: StructInfo
    purity: bool

    def __init__(
        self,
        params: Sequence[StructInfo] | None,
        ret: StructInfo,
        purity: bool = True,
        span: Any = None,
    ) -> None:
        given = None if params is None else expect_each(StructInfo, params, "the parameters")
        self._assign(given, expect(StructInfo, ret, "the result"), bool(purity), span=span)

    @staticmethod
    def opaque_func(
        *, ret: StructInfo | None = None, purity: bool = False, span: Any = None
    ) -> FuncStructInfo:
        return FuncStructInfo(None, ret or ObjectStructInfo(), purity, span)


def _listed(shape: Any) -> list[Any]:
    if isinstance(shape, str) or not hasattr(shape, "__iter__"):
        raise InvalidInputError(f"a shape must be a list of dimensions, but is {shape!r}")
    return list(shape)


def _rank(given: int, known: int) -> int:
    if not isinstance(given, int) or given < -1 or (given != known and -1 not in (given, known)):
        raise InvalidInputError(f"ndim is {given!r}, which does not fit the shape")
    return max(given, known)
