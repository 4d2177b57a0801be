"""Relay's reductions."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.expr import Tuple, TupleWrapper
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, fields_of, shape_of, typed, within

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "collapse_sum_like",
    "collapse_sum_to",
    "einsum",
    "logsumexp",
    "max",
    "mean",
    "mean_std",
    "mean_variance",
    "min",
    "prod",
    "std",
    "sum",
    "variance",
]

Axes = int | Sequence[int] | None


def _axes(data: Any, axis: Axes, exclude: bool) -> list[int]:
    rank = len(shape_of(data))
    if axis is None:
        return list(range(rank))
    listed = [within(data, each) for each in ([axis] if isinstance(axis, int) else axis)]
    return [each for each in range(rank) if each not in listed] if exclude else listed


def _reduction(name: str, in_relax: str = "", dtype: str = "") -> Callable[..., Any]:
    def convert(data: Any, axis: Axes = None, keepdims: bool = False, exclude: bool = False) -> Any:
        axes = _axes(data, axis, exclude)
        operand = relax.op.astype(data, dtype) if dtype else data
        return getattr(relax.op, in_relax or name)(operand, axes, keepdims) if axes else operand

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
            return by_topi(getattr(topi, name), data, axes, keepdims, select_last_index)
        found = getattr(relax.op, name)(data, axes[0] if len(axes) == 1 else None, keepdims)
        return relax.op.astype(found, "int32")

    return operator(name)(convert)


sum, max, min, mean, prod = map(_reduction, ("sum", "max", "min", "mean", "prod"))
all, any = _reduction("all", "min", "bool"), _reduction("any", "max", "bool")
argmax, argmin = map(_position, ("argmax", "argmin"))


def _variance(data: Any, axes: list[int], keepdims: bool, unbiased: bool) -> Any:
    biased = relax.op.variance(data, axes, keepdims)
    if not unbiased:
        return biased
    op, sizes = relax.op, [1, *(shape_of(data)[axis] for axis in axes)]
    real = "float64" if dtype_of(data) == "float64" else "float32"
    count = typed(op.astype(op.prod(op.shape_to_tensor(relax.ShapeExpr(sizes))), real))
    factor = op.divide(count, op.subtract(count, relax.const(1, real)))
    return op.multiply(biased, op.astype(factor, dtype_of(data)))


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


def mean_variance(
    data: Any,
    axis: Axes = None,
    keepdims: bool = False,
    exclude: bool = False,
    unbiased: bool = False,
) -> TupleWrapper:
    chosen = data, axis, keepdims, exclude
    return TupleWrapper(Tuple([mean(*chosen), variance(*chosen, unbiased)]), 2)


def mean_std(
    data: Any, axis: Axes = None, keepdims: bool = False, exclude: bool = False
) -> TupleWrapper:
    chosen = data, axis, keepdims, exclude
    return TupleWrapper(Tuple([mean(*chosen), std(*chosen)]), 2)


@operator("logsumexp")
def logsumexp(data: Any, axis: Axes = None, keepdims: bool = False) -> Any:
    op, axes = relax.op, _axes(data, axis, False)
    largest = typed(op.max(data, axes, True))
    total = op.sum(op.exp(op.subtract(data, largest)), axes, True)
    result = op.add(op.log(total), largest)
    return result if keepdims else op.squeeze(result, axes)


@operator("collapse_sum_to")
def collapse_sum_to(data: Any, shape: Sequence[int]) -> Any:
    return relax.op.collapse_sum_to(data, list(shape))


@operator("collapse_sum_like", 2)
def collapse_sum_like(data: Any, collapse_type: Any) -> Any:
    return relax.op.collapse_sum_like(data, collapse_type)


@operator("einsum")
def einsum(data: Any, equation: str) -> Any:
    return relax.op.einsum(fields_of(data), equation)
