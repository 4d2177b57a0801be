"""Operators that overwrite some of a tensor's elements."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.te._variables import are_equal
from tvm.topi._broadcast import broadcast_to
from tvm.topi._definition import View, apply, axis_of
from tvm.topi._elementwise import full
from tvm.topi._indexing import gather_nd
from tvm.topi._transform import reshape, transpose

_REDUCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "update": lambda old, new: new,
    "add": operator.add,
    "mul": operator.mul,
    "min": te.min,
    "max": te.max,
}


def _numbered(data: te.Tensor) -> Any:
    """The place of each element in memory. Gathering from this checks the indices."""

    def place(*indices: Any) -> Any:
        total = te.const(0, "int64")
        for index, size in zip(indices, data.shape, strict=True):
            total = total * size + index
        return total

    return View(data.shape, place)


def _scattered(
    name: str, data: te.Tensor, places: te.Tensor, updates: te.Tensor, reduction: str
) -> te.Tensor:
    """The updates are made in order, so of several to one place the last one stays."""
    if reduction not in _REDUCTIONS:
        raise InvalidInputError(f'{name}: "{reduction}" is not one of {list(_REDUCTIONS)}')
    if updates.dtype != data.dtype or not are_equal(updates.shape, places.shape):
        raise InvalidInputError(f"{name}: {updates} must be {data.dtype} {list(places.shape)}")

    def body(inputs: Any, outputs: Any) -> Any:
        (old, at, new), (result,) = inputs, outputs
        i, j = tir.Var("i", "int64"), tir.Var("j", "int64")
        copy = tir.BufferStore(result, old[i], [i])
        update = tir.BufferStore(result, _REDUCTIONS[reduction](result[at[j]], new[j]), [at[j]])
        return tir.stmt_seq(
            tir.For(i, 0, old.shape[0], tir.ForKind.SERIAL, copy),
            tir.For(j, 0, new.shape[0], tir.ForKind.SERIAL, update),
        )

    vectors = [reshape(each, [math.prod(each.shape)]) for each in (data, places, updates)]
    return reshape(te.extern(vectors[0].shape, vectors, body, name, data.dtype), data.shape)


def scatter_elements(
    data: te.Tensor,
    indices: te.Tensor,
    updates: te.Tensor,
    axis: int = 0,
    reduction: str = "update",
) -> te.Tensor:
    """The reverse of `gather`."""
    along = axis_of(axis, data.ndim)
    places = apply("take_along_axis", [_numbered(data), indices], "places", axis=along)
    return _scattered("scatter_elements", data, places, updates, reduction)


def scatter_nd(data: te.Tensor, indices: te.Tensor, updates: te.Tensor, mode: str) -> te.Tensor:
    """The reverse of `gather_nd`."""
    return _scattered("scatter_nd", data, gather_nd(_numbered(data), indices), updates, mode)


def sparse_to_dense(
    sparse_indices: te.Tensor, output_shape: Any, sparse_values: te.Tensor, default_value: Any = 0
) -> Any:
    """Each row of the indices has the coordinates of one value."""
    count = sparse_indices.shape[0] if sparse_indices.ndim else 1
    points = reshape(sparse_indices, [count, len(output_shape)])
    empty = full(output_shape, sparse_values.dtype, default_value)
    return scatter_nd(empty, transpose(points), broadcast_to(sparse_values, [count]), "update")


def matrix_set_diag(
    data: te.Tensor, diagonal: te.Tensor, k: int | Sequence[int] = 0, align: str = "RIGHT_LEFT"
) -> Any:
    """Replaces diagonal `k` of each matrix, or those from `k[0]` to `k[1]`, the highest first.

    `align` says at which end of its row a shorter diagonal lies, above and then below the main one.
    """
    low, high = (k[0], k[-1]) if isinstance(k, Sequence) else (k, k)
    above, _, below = align.partition("_")
    if not {above, below} <= {"LEFT", "RIGHT"} or low > high or data.ndim < 2:
        raise InvalidInputError(f'matrix_set_diag: k={k} and align="{align}" do not fit {data}')
    *batch, rows, columns = data.shape

    def length(number: Any) -> Any:
        return te.min(rows + te.min(number, 0), columns - te.max(number, 0))

    longest = te.min(rows + min(high, 0), columns - max(low, 0))
    band = [high - low + 1] if low < high else []
    wanted: list[Any] = [*batch, *band, longest]
    if not are_equal(diagonal.shape, wanted):
        raise InvalidInputError(f"matrix_set_diag: {diagonal} must have the shape {wanted}")

    def element(*i: Any) -> Any:
        row, column = i[-2:]
        number = column - row
        is_at_right = tir.Select(number >= 0, above == "RIGHT", below == "RIGHT")
        place = te.min(row, column) + (longest - length(number)) * is_at_right.astype(number.dtype)
        new = diagonal(*i[:-2], *[high - number] * len(band), place).astype(data.dtype)
        return te.if_then_else(te.all(number >= low, number <= high), new, data(*i))

    return te.compute(data.shape, element, "T_matrix_set_diag")
