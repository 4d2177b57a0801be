"""Relay's reductions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.expr import operator
from tvm.compat._relay.translation import dtype_of, shape_of
from tvm.error import UnsupportedError

__all__ = ["argmax", "argmin", "cumsum", "max", "mean", "min", "prod", "std", "sum", "variance"]

Axes = int | Sequence[int] | None


def _axes(data: Any, axis: Axes, exclude: bool) -> list[int]:
    rank = len(shape_of(data))
    if axis is None:
        return list(range(rank))
    listed = [axis] if isinstance(axis, int) else list(axis)
    listed = [each + rank if -rank <= each < 0 else each for each in listed]
    return [each for each in range(rank) if each not in listed] if exclude else listed


def _reduction(name: str) -> Callable[..., Any]:
    def convert(data: Any, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> Any:
        axes = _axes(data, axis, exclude)
        return getattr(relax.op, name)(data, axes, keepdims) if axes else data

    return operator(name)(convert)


def _position(name: str) -> Callable[..., Any]:
    def convert(
        data: Any,
        axis: Axes = None,
        keepdims: bool = False,
        exclude: bool = False,
        select_last_index: bool = False,
    ) -> Any:
        axes = _axes(data, axis, exclude)
        if select_last_index or len(axes) not in (1, len(shape_of(data))):
            raise UnsupportedError("it takes one axis or all, and not select_last_index")
        found = getattr(relax.op, name)(data, axes[0] if len(axes) == 1 else None, keepdims)
        return relax.op.astype(found, "int32")

    return operator(name)(convert)


sum, max, min, mean, prod = map(_reduction, ("sum", "max", "min", "mean", "prod"))
argmax, argmin = map(_position, ("argmax", "argmin"))


def _variance(data: Any, axes: list[int], keepdims: bool, unbiased: bool) -> Any:
    biased = relax.op.variance(data, axes, keepdims)
    if not unbiased:
        return biased
    count = math.prod(int(shape_of(data)[axis]) for axis in axes)
    factor = count / (count - 1) if count > 1 else math.nan
    return relax.op.multiply(biased, relax.const(factor, dtype_of(data)))


@operator("variance")
def variance(
    data: Any,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    unbiased: bool = False,
) -> Any:
    return _variance(data, _axes(data, axis, exclude), keepdims, unbiased)


@operator("std")
def std(
    data: Any,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    unbiased: bool = False,
) -> Any:
    return relax.op.sqrt(_variance(data, _axes(data, axis, exclude), keepdims, unbiased))


@operator("cumsum")
def cumsum(
    data: Any, axis: int | None = None, dtype: str | None = None, exclusive: bool | None = None
) -> Any:
    return relax.op.cumsum(data, axis, dtype, bool(exclusive))
