"""Relay's operators that order or accumulate the elements along an axis."""

from collections.abc import Callable
from typing import Any

from tvm import relax
from tvm.compat._relay.expr import Expr, TupleWrapper
from tvm.compat._relay.op.definition import operator

__all__ = ["argsort", "cumprod", "cumsum", "sort", "topk"]


@operator("sort")
def sort(data: Any, axis: int = -1, is_ascend: bool = True) -> Any:
    return relax.op.sort(data, axis, not is_ascend)


@operator("argsort")
def argsort(data: Any, axis: int = -1, is_ascend: bool = True, dtype: str = "int32") -> Any:
    return relax.op.argsort(data, axis, not is_ascend, dtype)


@operator("topk")
def _topk(data: Any, k: int, axis: int, ret_type: str, is_ascend: bool, dtype: str) -> Any:
    return relax.op.topk(data, k, axis, ret_type, not is_ascend, dtype)


def topk(
    data: Expr,
    k: Any = 1,
    axis: int = -1,
    ret_type: str = "both",
    is_ascend: bool = False,
    dtype: str = "int32",
) -> Any:
    call = _topk(data, k, axis, ret_type, is_ascend, dtype)
    return TupleWrapper(call, 2) if ret_type == "both" else call


def _scan(name: str) -> Callable[..., Any]:
    def convert(
        data: Any, axis: int | None = None, dtype: str | None = None, exclusive: bool | None = None
    ) -> Any:
        return getattr(relax.op, name)(data, axis, dtype, bool(exclusive))

    return operator(name)(convert)


cumsum, cumprod = map(_scan, ("cumsum", "cumprod"))
