"""`R.Tensor` and the other names for struct info."""

import functools
from collections import abc
from contextvars import ContextVar
from typing import Any, TypeVar

from tvm.error import InvalidInputError, TVMError
from tvm.relax import struct_info
from tvm.relax._expr import Expr, as_struct_info
from tvm.relax.struct_info import StructInfo
from tvm.script._core import Parser
from tvm.script._tir.types import ScalarType

current_parser: ContextVar[Parser | None] = ContextVar("parser", default=None)


class _Annotation:
    """Struct info that is still to be made. Called, it is made now if it can be.

    Python evaluates a signature before we read it, when no size has a variable yet, and when a
    mistake could not be shown in its place.
    """

    def __init__(self, make: abc.Callable[..., StructInfo]) -> None:
        self._make, self.__doc__ = make, make.__doc__

    def as_struct_info(self) -> StructInfo:
        return self._make()

    as_ty = as_struct_info

    def __call__(self, *args: Any, **options: Any) -> Any:
        given = functools.partial(self._make, *args, **options)
        try:
            return given()
        except (TVMError, TypeError):
            if current_parser.get() is not None:
                raise
            return _Annotation(given)


def read(annotation: Any) -> StructInfo:
    """Later releases write `T.int64` for `R.Prim("int64")`."""
    if isinstance(annotation, ScalarType):
        return struct_info.PrimStructInfo(str(annotation))
    return as_struct_info(annotation)


def _parser_for(name: object) -> Parser:
    if (parser := current_parser.get()) is None:
        raise InvalidInputError(f"{name!r} names nothing outside an @R.function. Use a tir.Var")
    return parser


def dimension(value: Any) -> Any:
    is_name = isinstance(value, str | TypeVar)
    return _parser_for(value).dimension(value) if is_name else value


def dimensions(shape: Any) -> Any:
    return list(map(dimension, shape)) if isinstance(shape, list | tuple) else shape


@_Annotation
def Tensor(
    shape: Any = None, dtype: Any = None, vdevice: None = None, ndim: int = -1
) -> StructInfo:
    """A lone string is the dtype. One before a dtype names the parameter that is the shape."""
    if isinstance(shape, str) and not isinstance(shape, Expr):
        if dtype is None:
            shape, dtype = None, shape
        else:
            shape = _parser_for(shape).scopes.names.get(shape, shape)
    return struct_info.TensorStructInfo(dimensions(shape), dtype, vdevice, ndim)


@_Annotation
def Shape(values: Any = None, ndim: int = -1) -> StructInfo:
    return struct_info.ShapeStructInfo(dimensions(values), ndim)


@_Annotation
def Prim(dtype: Any = None, value: Any = None) -> StructInfo:
    return struct_info.PrimStructInfo(dtype, dimension(value))


@_Annotation
def Tuple(*fields: Any) -> StructInfo:
    listed = fields[0] if len(fields) == 1 and isinstance(fields[0], list | tuple) else fields
    return struct_info.TupleStructInfo(list(map(read, listed)))


@_Annotation
def Callable(params: Any = None, ret: Any = None, purity: bool | None = None) -> StructInfo:
    """Without `params` it takes anything, and by default it then has effects."""
    result = struct_info.ObjectStructInfo() if ret is None else read(ret)
    if params is None:
        return struct_info.FuncStructInfo(None, result, bool(purity))
    listed = params if isinstance(params, list | tuple) else [params]
    return struct_info.FuncStructInfo(list(map(read, listed)), result, purity in (None, True))


@_Annotation
def Object() -> StructInfo:
    return struct_info.ObjectStructInfo()
