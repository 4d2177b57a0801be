"""Reductions, scans and sorting. A `dtype` argument is the result's type, which the call knows."""

import math
from collections.abc import Sequence
from typing import Any

from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._call import (
    Call,
    Converter,
    at_least_vector,
    axis_of,
    fixed,
    table,
    widened,
)


def _axes(x: Term, dims: Sequence[int] | int | None) -> tuple[int, ...]:
    """None named means all."""
    listed = [dims] if isinstance(dims, int) else dims or range(x.value.rank)
    return tuple(sorted(axis_of(x, dim) for dim in listed)) if x.value.rank else ()


def plain(operator: str) -> Converter:
    def convert(
        call: Call, x: Term, dims: Any = None, keepdim: bool = False, dtype: Any = None
    ) -> Term:
        name = (
            {"sum": "max", "prod": "min"}.get(operator, operator)
            if call.dtype == "bool"
            else operator
        )
        return x.cast(call.dtype).apply(name, axes=_axes(x, dims), keepdims=keepdim)

    return convert


def of_all(operator: str) -> Converter:
    return lambda call, x, dtype: plain(operator)(call, x)


def any_of(call: Call, x: Term, dims: Any = None, keepdim: bool = False) -> Term:
    axes = () if dims == [] else _axes(x, dims)
    return x.cast("bool").apply("max", axes=axes, keepdims=keepdim)


def _ordered(x: Term) -> Term:
    return at_least_vector(x.cast("uint8") if x.dtype == "bool" else x)


def position_of(operator: str) -> Converter:
    def convert(call: Call, x: Term, dim: int | None, keepdim: bool) -> Term:
        if dim is not None:
            return _ordered(x).apply(operator, axis=axis_of(x, dim), keepdims=keepdim)
        position = _ordered(x).reshape([product(x.shape)]).apply(operator, axis=0)
        return position.reshape([1] * x.value.rank if keepdim else [])

    return convert


def with_position(operator: str) -> Converter:
    return lambda *arguments: [
        plain(operator)(*arguments),
        position_of(f"arg{operator}")(*arguments),
    ]


def variance(call: Call, x: Term, dims: Any, correction: float | None, keepdim: bool) -> Term:
    x, axes = widened(x), _axes(x, dims)
    deviation = x - x.apply("mean", axes=axes, keepdims=True)
    count = x.like(product([x.shape[axis] for axis in axes]))
    freedom = (count - float(1 if correction is None else fixed(correction))).at_least(0)
    return (deviation * deviation).apply("sum", axes=axes, keepdims=keepdim) / freedom


def variance_and_mean(
    call: Call, x: Term, dims: Any, correction: float | None, keepdim: bool
) -> list[Term]:
    return [variance(call, x, dims, correction, keepdim), plain("mean")(call, x, dims, keepdim)]


def vector_norm(call: Call, x: Term, order: float, dims: Any, keepdim: bool, dtype: Any) -> Term:
    def reduced(operator: str, terms: Term) -> Term:
        return terms.apply(operator, axes=_axes(x, dims), keepdims=keepdim)

    size = abs(call.promoted(x))
    if math.isinf(fixed(order)):
        return reduced("max" if order > 0 else "min", size)
    if order in (0, 1):
        return reduced("sum", size if order else size.cast("bool").cast(size.dtype))
    if order == 2:
        return reduced("sum", size * size).apply("sqrt")
    return reduced("sum", size.apply("power", size.like(order))).apply(
        "power", size.like(1 / order)
    )


def distances(call: Call, a: Term, b: Term, order: float, *method: Any) -> Term:
    """From each row of `a` to each of `b`. Every method is for the same result."""
    rows = call.promoted(a).reshape([*a.shape[:-1], 1, a.shape[-1]])
    columns = call.promoted(b).reshape([*b.shape[:-2], 1, *b.shape[-2:]])
    return vector_norm(call, rows - columns, order, [-1], keepdim=False, dtype=None)


def pairwise_distances(call: Call, x: Term, order: float) -> Term:
    count = x.shape[0]
    is_pair = Term.count(call, count, 0, 2) < Term.count(call, count, 1, 2)
    return distances(call, x, x, order).apply("gather_nd", is_pair.apply("nonzero").transpose(1, 0))


def scan(operator: str) -> Converter:
    return lambda call, x, dim, dtype=None: at_least_vector(call.promoted(x)).apply(
        operator, axis=axis_of(x, dim)
    )


def top_k(call: Call, x: Term, k: Size, dim: int, largest: bool, is_sorted: bool) -> list[Term]:
    """Unsorted results may come in any order, so also in this one."""
    return call.results("top_k", _ordered(x), axis=axis_of(x, dim), k=[k], largest=largest)


def sort(call: Call, x: Term, dim: int, descending: bool) -> list[Term]:
    """It is always stable."""
    return top_k(call, x, at_least_vector(x).shape[dim], dim, descending, is_sorted=True)


CONVERTERS = table(
    {
        "_cdist_forward": distances,
        "_pdist_forward": pairwise_distances,
        "amax max": plain("max"),
        "amin min": plain("min"),
        "any any.dim any.dims": any_of,
        "argmax": position_of("argmax"),
        "argmin": position_of("argmin"),
        "cumprod": scan("cumprod"),
        "cumsum": scan("cumsum"),
        "linalg_vector_norm": vector_norm,
        "logcumsumexp": scan("log_cumsum_exp"),
        "max.dim": with_position("max"),
        "mean": of_all("mean"),
        "mean.dim": plain("mean"),
        "min.dim": with_position("min"),
        "prod": of_all("prod"),
        "prod.dim_int": plain("prod"),
        "sort": sort,
        "sort.stable": lambda call, x, stable, dim, descending: sort(call, x, dim, descending),
        "sum": of_all("sum"),
        "sum.dim_IntList": plain("sum"),
        "topk": top_k,
        "var.correction": variance,
        "var.dim": lambda call, x, dims, unbiased, keep: variance(call, x, dims, unbiased, keep),
        "var_mean.correction": variance_and_mean,
    }
)
