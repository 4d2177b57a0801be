"""What stands in annotations: `T.int32`, `T.handle` and `T.Buffer`."""

from __future__ import annotations

import operator
from dataclasses import dataclass, field
from typing import Any

from tvm.error import InvalidInputError
from tvm.tir import _builder, _dtype
from tvm.tir._expr import PrimExpr, Var, as_expr, const
from tvm.tir._function import size_variable
from tvm.tir._node import make


def _name_for_variable() -> str:
    builder = _builder.current_or_none()
    return "v" if builder is None else builder.name("v")


def _declared(var: Any, dtype: str) -> Any:
    var._declared_type = dtype
    if (builder := _builder.current_or_none()) is not None:
        builder.introduce(var)
    return var


def is_declaration(value: Any) -> bool:
    """Whether it is a variable as `T.int32()` gave it, which nothing has bound."""
    return isinstance(value, Var) and hasattr(value, "_declared_type")


@dataclass(frozen=True)
class ScalarType:
    """An annotation. Called, it gives a constant, a conversion, or a new symbolic variable."""

    _dtype: str

    def __call__(self, expr: Any = None, *, is_size_var: bool = False) -> PrimExpr:
        if expr is None:
            is_size = self._dtype in ("int32", "int64")
            var = (size_variable if is_size else Var)(_name_for_variable(), self._dtype)
            return _declared(var, self._dtype)
        if isinstance(expr, str) and _dtype.is_float(self._dtype):
            expr = float(expr)
        if hasattr(expr, "_as_operand"):
            return as_expr(expr).astype(self._dtype)
        return const(expr, self._dtype)

    def __repr__(self) -> str:
        return self._dtype


class _HandleType(ScalarType):
    def __call__(self, expr: Any = None, storage_scope: str = "global", **hints: Any) -> Any:
        """A new variable, or with 0 the null address. What it points to does not count."""
        if isinstance(expr, int):
            return make("IntImm", dtype="handle", value=expr)
        return super().__call__()


handle = _HandleType("handle")


def variable(name: str, dtype: Any, *, min: Any = None, max: Any = None) -> Any:
    """A variable of just that type. Whoever binds it promises the range."""
    limits = {k: operator.index(v) for k, v in (("min", min), ("max", max)) if v is not None}
    var = make("Variable", name=str(name), dtype=_dtype.name_of(dtype), **limits)
    builder = _builder.current_or_none()
    return var if builder is None else builder.introduce(var)


def var(dtype: Any, name: str = "") -> PrimExpr:
    """The earliest spelling of `T.int32()`."""
    return ScalarType(_dtype.name_of(dtype))()


def variable_like(annotation: Any, name: str) -> Any:
    """A new variable of the type that an annotation gives."""
    if isinstance(annotation, ScalarType | str):
        return Var(name, str(annotation))
    if is_declaration(annotation):
        return Var(name, annotation._declared_type)
    if isinstance(annotation, Var):
        low, high = (annotation._node.field(end) for end in ("min", "max"))
        return make("Variable", name=name, dtype=annotation.dtype, min=low, max=high)
    raise InvalidInputError(f"expected a type such as T.int32 or T.Buffer(...), not {annotation!r}")


@dataclass(frozen=True, eq=False)
class Buffer:
    """The type of a buffer. Nothing is checked yet, since Python evaluates annotations too."""

    shape: Any
    dtype: Any = "float32"
    data: Any = None
    strides: Any = None
    elem_offset: Any = None
    scope: str = "global"
    align: int = 0
    offset_factor: int = 0
    buffer_type: str = ""
    axis_separators: Any = None
    layout: Any = field(default="default", kw_only=True)

    def __class_getitem__(cls, keys: Any) -> Buffer:
        """`T.Buffer[(4, 4), "float32"]`, or with only a shape."""
        has_dtype = isinstance(keys, tuple) and len(keys) > 1 and isinstance(keys[1], str)
        return cls(*keys) if has_dtype else cls(keys)


@dataclass(frozen=True, eq=False)
class MetaValue:
    """What `T.meta_var` gives: a value that an assignment only names, and does not evaluate."""

    value: Any

    def __iter__(self) -> Any:
        return map(MetaValue, self.value)


class _Let:
    """The annotation `T.let` or `T.let[T.int32]`, of a value that is computed once."""

    __iter__ = None  # Python would index it for ever.

    def __getitem__(self, dtype: Any) -> Any:
        return dtype


let = _Let()
