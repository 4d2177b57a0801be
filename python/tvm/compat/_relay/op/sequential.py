"""Relay's operators that order or accumulate the elements along an axis."""

from collections.abc import Callable
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.expr import Expr, TupleWrapper
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, fields_of, shape_of, typed

__all__ = ["argsort", "cumprod", "cumsum", "searchsorted", "sort", "topk", "unique"]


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


@operator("searchsorted", 2)
def searchsorted(
    sorted_sequence: Any, values: Any, right: bool = False, dtype: str = "int32"
) -> Any:
    return by_topi(topi.searchsorted, sorted_sequence, values, right, dtype)


@operator("unique")
def _unique(data: Any, is_sorted: bool, return_counts: bool) -> Any:
    op, (length,) = relax.op, shape_of(data)
    values, *positions = fields_of(typed(op.unique(data, is_sorted, True, True, True)))
    firsts, inverse, counts = (typed(op.astype(each, "int32")) for each in positions)

    def padded(vector: Any) -> Any:
        longer = op.concat([vector, op.zeros([length], dtype_of(vector))])
        return op.strided_slice(longer, [0], [0], [length], None, True)

    number = op.astype(op.shape_to_tensor(relax.ShapeExpr(shape_of(values))), "int32")
    fields = [padded(values), padded(firsts), inverse, number, padded(counts)]
    return relax.Tuple(fields[: 4 + return_counts])


def unique(data: Expr, is_sorted: bool = True, return_counts: bool = False) -> TupleWrapper:
    """The values, where each first is, which each element is, their number, and their counts.

    Zeros make the values, the first places and the counts as long as the data.
    """
    return TupleWrapper(_unique(data, is_sorted, return_counts), 4 + return_counts)


def _scan(name: str) -> Callable[..., Any]:
    def convert(
        data: Any, axis: int | None = None, dtype: str | None = None, exclusive: bool | None = None
    ) -> Any:
        return getattr(relax.op, name)(data, axis, dtype, bool(exclusive))

    return operator(name)(convert)


cumsum, cumprod = map(_scan, ("cumsum", "cumprod"))
