"""Reductions over axes, and products of matrices."""

import math
from collections.abc import Callable
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._definition import View, apply, axes_of, inverse, view
from tvm.topi._elementwise import mapped


def _reduction(name: str, operator: str = "", dtype: str = "") -> Callable[..., te.Tensor]:
    def function(data: te.Tensor, axis: Any = None, keepdims: bool = False) -> te.Tensor:
        axes = tuple(axes_of(axis, data.ndim))
        operand = view(data, dtype)
        return apply(operator or name, [operand], f"{data.name}_red", axes=axes, keepdims=keepdims)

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
