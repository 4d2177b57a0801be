"""What `tvm.ir` has had beyond ours."""

from collections.abc import Callable
from typing import Any

import tvm


def from_expr(ours: Callable[..., Any], expr: Any, *args: Any, **kwargs: Any) -> Any:
    """Up to 0.19, a Relay expression stands for a function of its free variables."""
    return ours(expr._as_function() if hasattr(expr, "_as_function") else expr, *args, **kwargs)


class _PrimType(str):
    """From 0.26 on, an expression has this in the place of a dtype."""

    @property
    def dtype(self) -> str:
        return str(self)


type_of_expression = property(lambda expr: _PrimType(expr.dtype))


class _OfBothIRs(type):
    """From 0.26 on, one class serves both IRs. Here it only tells their instances."""

    def __instancecheck__(cls, value: object) -> bool:
        in_loops = tvm.tir.PrimExpr if cls is Expr else getattr(tvm.tir, cls.__name__)
        return isinstance(value, (in_loops, getattr(tvm.relax, cls.__name__)))

    def __call__(cls, *args: object, **kwargs: object) -> Any:
        name = cls.__name__
        raise tvm.error.UnsupportedError(f"to make a {name}, use tvm.tir.{name} or relax.{name}")


class Expr(metaclass=_OfBothIRs):
    pass


class Var(metaclass=_OfBothIRs):
    pass


class Call(metaclass=_OfBothIRs):
    pass


def call_by_name(ours: Callable[..., Any], name: Any, *args: Any) -> Any:
    """A module gives one kind of name for the functions of both Relay and Relax."""
    is_relay = any(hasattr(each, "_as_function") for each in (name._struct_info, *args))
    return tvm.relay.Call(name, args) if is_relay else ours(name, *args)


def ProducerLoad(producer: Any, indices: Any, span: object = None) -> Any:
    """An element of a te tensor. Here it is a BufferLoad."""
    return producer(*indices)
