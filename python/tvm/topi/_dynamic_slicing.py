"""Slices whose limits are the elements of tensors, and mean what Python's do."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.topi._definition import View, apply
from tvm.topi._elementwise import identity


class _Slice(NamedTuple):
    first: Any
    step: Any
    length: Any


def _slices(a: te.Tensor, begin: Any, end: Any, strides: Any) -> list[_Slice]:
    """One for each axis. Where a vector has no limit, the edge is meant."""
    vectors = [begin, end, *([] if strides is None else [strides])]
    for each in vectors:
        is_vector = isinstance(each, te.Tensor) and each.ndim == 1 and "int" in each.dtype
        if not (is_vector and isinstance(each.shape[0], tir.IntImm) and each.shape[0] <= a.ndim):
            raise InvalidInputError(f"a slice of {a} needs an integer for each axis, not {each}")

    def of_axis(axis: int) -> _Slice:
        size = a.shape[axis].astype("int64")
        first, last, step = (
            x[axis].astype("int64") if x is not None and axis < int(x.shape[0]) else None
            for x in (begin, end, strides)
        )
        step = te.const(1, "int64") if step is None else step
        least = -(step < 0).astype("int64")

        def position(limit: Any, is_upper: Any) -> Any:
            if limit is None:
                return least + size * is_upper.astype("int64")
            return te.min(te.max(tir.Select(limit < 0, limit + size, limit), least), size + least)

        first, last = position(first, step < 0), position(last, step > 0)
        return _Slice(first, step, te.max(-((first - last) // step), 0))

    return [of_axis(axis) for axis in range(a.ndim)]


def _gathered(
    a: te.Tensor, shape: Sequence[Any], coordinate: Callable[[int, Any], Any], name: str
) -> te.Tensor:
    """Each axis is indexed on its own, and a coordinate that is out of range fails the call."""

    def point(*i: Any) -> Any:
        chosen = te.const(0, "int64")
        for axis, index in enumerate(i[:-1]):
            chosen = tir.Select(i[-1] == axis, coordinate(axis, index), chosen)
        return chosen

    return apply("gather_nd", [a, View([*shape, a.ndim], point)], name)


def dynamic_strided_slice(
    a: te.Tensor, begin: te.Tensor, end: te.Tensor, strides: te.Tensor | None, output_shape: Any
) -> te.Tensor:
    """The call fails unless the slice has `output_shape`."""
    slices = _slices(a, begin, end, strides)
    if len(output_shape) != a.ndim:
        raise InvalidInputError(f"a slice of {a} cannot have the shape {output_shape}")

    def coordinate(axis: int, index: Any) -> Any:
        first, step, length = slices[axis]
        beyond = a.shape[axis].astype("int64")
        return tir.Select(length == output_shape[axis], first + index * step, beyond)

    return _gathered(a, output_shape, coordinate, "T_strided_slice_dynamic")


def strided_set(
    a: te.Tensor, v: te.Tensor, begin: te.Tensor, end: te.Tensor, strides: te.Tensor | None = None
) -> Any:
    """`a` after `a[begin:end:strides] = v`. The call fails unless the slice has `v`'s shape."""
    slices = _slices(a, begin, end, strides)
    if (v.ndim, v.dtype) != (a.ndim, a.dtype):
        raise InvalidInputError(f"strided_set: {v} needs the rank and dtype of {a}")
    if any(isinstance(size, tir.IntImm) and int(size) == 0 for size in v.shape):
        return identity(a)

    def place(axis: int, index: Any) -> Any:
        return (index - slices[axis].first) // slices[axis].step

    def is_set(axis: int, index: Any) -> Any:
        first, step, length = slices[axis]
        number = place(axis, index)
        return te.all(first + number * step == index, number >= 0, number < length)

    def coordinate(axis: int, index: Any) -> Any:
        size = v.shape[axis].astype("int64")
        clamped = te.max(te.min(place(axis, index), size - 1), 0)
        return tir.Select(slices[axis].length == size, clamped, size)

    new = _gathered(v, a.shape, coordinate, "strided_set_values")
    return te.compute(
        a.shape,
        lambda *i: tir.Select(te.all(True, *map(is_set, range(a.ndim), i)), new(*i), a(*i)),
        "strided_set",
    )
