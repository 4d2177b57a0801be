"""Operators that order or accumulate the elements along an axis."""

from collections.abc import Callable
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import are_equal
from tvm.topi._composition import composed


def sort(data: te.Tensor, axis: int = -1, is_ascend: Any = True) -> Any:
    """The elements of each line, in order."""
    return composed("sort", lambda op, x: op.sort(x, axis, not is_ascend), data)


def argsort(
    data: te.Tensor,
    valid_count: None = None,
    axis: int = -1,
    is_ascend: Any = True,
    dtype: Any = "float32",
) -> Any:
    """The positions that put each line in order. Equal elements keep theirs."""
    if valid_count is not None:
        raise UnsupportedError("argsort: valid_count is not supported")
    return composed("argsort", lambda op, x: op.argsort(x, axis, not is_ascend, dtype), data)


def topk(
    data: te.Tensor,
    k: int = 1,
    axis: int = -1,
    ret_type: str = "both",
    is_ascend: Any = False,
    dtype: Any = "int64",
) -> Any:
    """The first `k` of each sorted line, or all if it is below 1: "values", "indices" or "both"."""
    return composed("topk", lambda op, x: op.topk(x, k, axis, ret_type, not is_ascend, dtype), data)


def _precedes(a: Any, b: Any) -> Any:
    """In the order of `sort`, where a NaN follows every number."""
    return te.any(a < b, te.all(tir.isnan(b), ~tir.isnan(a)))


def searchsorted(
    sorted_sequence: te.Tensor, values: te.Tensor, right: bool = False, out_dtype: Any = "int64"
) -> Any:
    """How many of its line's elements are below each value, or with `right` at or below it."""
    lines = sorted_sequence.shape[:-1]
    if not sorted_sequence.ndim or (lines and not are_equal(lines, values.shape[:-1])):
        raise InvalidInputError(f"searchsorted: {values} does not fit {sorted_sequence}")
    place = te.reduce_axis((0, sorted_sequence.shape[-1]), "place")

    def count(*i: Any) -> Any:
        element, value = sorted_sequence(*i[: len(lines)], place), values(*i)
        is_counted = ~_precedes(value, element) if right else _precedes(element, value)
        return te.sum(is_counted.astype(out_dtype), axis=place)

    return te.compute(values.shape, count, "searchsorted")


def _scan(name: str) -> Callable[..., te.Tensor]:
    def function(
        data: te.Tensor, axis: int | None = None, dtype: Any = None, exclusive: Any = None
    ) -> Any:
        return composed(
            name, lambda op, x: getattr(op, name)(x, axis, dtype, bool(exclusive)), data
        )

    function.__name__ = name
    function.__doc__ = f"As NumPy's `{name}`. With `exclusive`, each element leaves itself out."
    return function


cumsum, cumprod = map(_scan, ("cumsum", "cumprod"))
