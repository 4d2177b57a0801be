"""Reductions over axes, and sums of products."""

import math
import string
from collections.abc import Callable
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.te._variables import are_equal
from tvm.topi._composition import composed
from tvm.topi._definition import View, apply, axes_of, inverse, view
from tvm.topi._elementwise import mapped

_OF_BOOLEANS = {"sum": "max", "prod": "min"}


def _reduction(name: str, operator: str = "", dtype: str = "") -> Callable[..., te.Tensor]:
    def function(data: te.Tensor, axis: Any = None, keepdims: bool = False) -> te.Tensor:
        axes = tuple(axes_of(axis, data.ndim))
        operand = view(data, dtype)
        reducer = _OF_BOOLEANS.get(name, name) if data.dtype == "bool" else name
        return apply(
            operator or reducer, [operand], f"{data.name}_red", axes=axes, keepdims=keepdims
        )

    function.__name__ = name
    function.__doc__ = f"`{name}` over one axis or several, or by default over all."
    return function


sum, prod, max, min = map(_reduction, ("sum", "prod", "max", "min"))
all, any = _reduction("all", "min", "bool"), _reduction("any", "max", "bool")


def _position_of_extreme(name: str) -> Callable[..., te.Tensor]:
    def function(
        data: te.Tensor, axis: Any = None, keepdims: bool = False, select_last_index: bool = False
    ) -> te.Tensor:
        axes = sorted(axes_of(axis, data.ndim))
        kept = [each for each in range(data.ndim) if each not in axes]
        places = inverse([*kept, *axes])

        def element(*indices: Any) -> Any:
            *row, position = indices
            inner = []
            for each in reversed(axes[1:]):
                inner.append(position % data.shape[each])
                position = position // data.shape[each]
            point = [*row, position, *reversed(inner)]
            return data(*(point[place] for place in places))

        length = math.prod(data.shape[each] for each in axes)
        rows = View([*(data.shape[each] for each in kept), length], element)
        found = apply(name, [rows], f"{data.name}_{name}", axis=len(kept), last=select_last_index)
        if not keepdims:
            return mapped(found, lambda position: position.astype("int32"), f"{data.name}_red")
        result: te.Tensor = te.compute(
            [1 if each in axes else size for each, size in enumerate(data.shape)],
            lambda *i: found(*(i[each] for each in kept)).astype("int32"),
            f"{data.name}_red",
        )
        return result

    function.__name__ = name
    function.__doc__ = "Where the extreme is, as an int32 that runs over all the reduced axes."
    return function


argmax, argmin = map(_position_of_extreme, ("argmax", "argmin"))


def collapse_sum(data: te.Tensor, target_shape: Any) -> Any:
    """The reverse of `broadcast_to`: it sums over the axes along which that would repeat."""

    def compute(op: Any, x: Any) -> Any:
        pairs = list(zip(data.shape, x.struct_info.shape, strict=True))
        shape = [
            next((ours for theirs, ours in pairs if are_equal([theirs], [size])), size)
            for size in target_shape
        ]
        return op.collapse_sum_to(x, shape)

    total = composed("collapse_sum_wide", compute, data)
    # An extern's symbolic sizes are int64, and the caller's need not be.
    return te.compute(target_shape, lambda *i: total(*i), "collapse_sum")


def matrices(x: te.Tensor, transposed: bool, dtype: Any) -> View:
    """`x` in `dtype`, perhaps with its last two axes swapped."""
    if x.ndim < 2:
        raise InvalidInputError(f"a product of matrices needs two axes, but got {x}")
    *batch, rows, columns = range(x.ndim)
    return view(x, dtype).permuted([*batch, columns, rows]) if transposed else view(x, dtype)


def matmul(a: te.Tensor, b: te.Tensor, transp_a: bool = False, transp_b: bool = False) -> te.Tensor:
    """The product of two matrices."""
    operands = [matrices(a, transp_a, None), matrices(b, transp_b, None)]
    return apply("matmul", operands, "T_matmul")


def einsum(subscripts: str, *operand: te.Tensor) -> Any:
    """As NumPy's."""
    return composed("T_einsum", lambda op, *x: op.einsum(x, subscripts), *operand)


def tensordot(a: te.Tensor, b: te.Tensor, axes: Any) -> Any:
    """As NumPy's."""
    if isinstance(axes, int):
        if axes < 0 or axes > a.ndim or axes > b.ndim:
            raise InvalidInputError(f"tensordot cannot sum over {axes} axes of {a} and {b}")
        axes = list(range(a.ndim - axes, a.ndim)), list(range(axes))
    ours, theirs = axes_of(axes[0], a.ndim), axes_of(axes[1], b.ndim)
    if len(ours) != len(theirs):
        raise InvalidInputError(f"tensordot: the axes {axes} do not make pairs")
    left, right = string.ascii_uppercase[: a.ndim], list(string.ascii_lowercase[: b.ndim])
    for first, second in zip(ours, theirs, strict=True):
        right[second] = left[first]
    return einsum(f"{left},{''.join(right)}", a, b)
