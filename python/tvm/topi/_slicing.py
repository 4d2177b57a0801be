"""Operators that take evenly spaced elements along axes."""

import itertools
from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.topi._definition import apply, axes_of, axis_of
from tvm.topi._dynamic_slicing import dynamic_strided_slice

BEYOND = 2**41
"""Past the end of any axis."""


def _sliced(a: te.Tensor, name: str, slices: dict[int, tuple[Any, Any, int]]) -> te.Tensor:
    """`slices` has the begin, end and step of some axes, as Python means them."""
    parts = []
    for axis, size in enumerate(a.shape):
        if axis not in slices:
            parts.append((0, size, 1))
            continue
        begin, end, step = slices[axis]
        if step == 0:
            raise InvalidInputError("a slice cannot have the stride 0")
        first, last = (_position(limit, size, step) for limit in (begin, end))
        distance = last - first if step > 0 else first - last
        parts.append((first, te.max(tir.ceildiv(distance, abs(step)), 0), step))
    begins, extents, steps = ([part[i] for part in parts] for i in range(3))
    return apply("slice", [a], name, begins=begins, extents=extents, steps=steps)


def _position(limit: Any, size: Any, step: int) -> Any:
    if not isinstance(limit, tir.PrimExpr) or isinstance(limit, tir.IntImm):
        largest = min(_dtype.range_of(size.dtype)[-1], BEYOND)
        limit = te.const(max(-largest, min(int(limit), largest)), size.dtype)
    position = tir.Select(limit < 0, limit + size, limit)
    return te.min(te.max(position, 0 if step > 0 else -1), size if step > 0 else size - 1)


def strided_slice(
    a: te.Tensor,
    begin: Sequence[Any],
    end: Sequence[Any],
    strides: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    slice_mode: str = "end",
    assume_inbound: bool = True,
) -> te.Tensor:
    """`a[begin:end:stride]` on `axes`, or on the first axes. Limits are always clamped.

    If the limits are tensors, the result's sizes are new variables.
    """
    limits: tuple[Any, Any, Any] = begin, end, strides
    if any(isinstance(each, te.Tensor) for each in limits):
        if axes is not None or slice_mode != "end":
            raise UnsupportedError("strided_slice: limits in tensors take no axes or slice_mode")
        return dynamic_strided_slice(a, *limits, [te.var("dim") for _ in a.shape])
    return _sliced(a, "T_strided_slice", slices_of(a.ndim, begin, end, strides, axes, slice_mode))


def slices_of(
    rank: int, begin: Any, end: Any, strides: Any, axes: Any, slice_mode: str
) -> dict[int, tuple[Any, Any, int]]:
    """The begin, end and step of each sliced axis. A limit that is None or absent is the edge."""
    if slice_mode not in ("end", "size"):
        raise InvalidInputError(f'slice_mode is {slice_mode!r}, but must be "end" or "size"')
    rows = list(itertools.zip_longest(begin, end, () if strides is None else strides))
    chosen = axes_of(list(range(len(rows)) if axes is None else axes), rank)
    if len(chosen) != len(rows):
        raise InvalidInputError(f"strided_slice: {len(rows)} limits do not fit the axes {axes}")
    slices = {}
    for axis, (first, last, stride) in zip(chosen, rows, strict=True):
        step = 1 if stride is None or slice_mode == "size" else int(stride)
        start, edge = (0, BEYOND) if step > 0 else (-1, -BEYOND)
        first = start if first is None else first
        if slice_mode == "size" and last is not None:
            reaches_edge = int(last) < 0 or int(first) < 0 <= int(first) + int(last)
            last = None if reaches_edge else first + last
        slices[axis] = first, edge if last is None else last, step
    return slices


def flip(a: te.Tensor, axis: int = 0) -> te.Tensor:
    """`a`, reversed along an axis."""
    flipped = axis_of(axis, a.ndim)
    begins = [size - 1 if each == flipped else 0 for each, size in enumerate(a.shape)]
    steps = [-1 if each == flipped else 1 for each in range(a.ndim)]
    return apply("slice", [a], "T_flip", begins=begins, extents=list(a.shape), steps=steps)


def sliding_window(
    data: te.Tensor, axis: int, window_shape: Sequence[int], strides: Sequence[int]
) -> Any:
    """Each axis from `axis` on becomes a window's position. Offsets within the window come last."""
    first = axis_of(axis, data.ndim)
    sizes = data.shape[first:]
    if not len(sizes) == len(window_shape) == len(strides) or min(*window_shape, *strides) < 1:
        raise InvalidInputError(f"windows {window_shape} with strides {strides} do not fit {data}")
    rows = zip(sizes, window_shape, strides, strict=True)
    counts = [te.max((size - span) // step + 1, 0) for size, span, step in rows]

    def element(*i: Any) -> Any:
        places = zip(i[first : data.ndim], strides, i[data.ndim :], strict=True)
        return data(*i[:first], *(position * step + offset for position, step, offset in places))

    return te.compute([*data.shape[:first], *counts, *window_shape], element, "T_sliding_window")


def split(ary: te.Tensor, indices_or_sections: Any, axis: int = 0) -> list[te.Tensor]:
    """That many equal parts along an axis, or the parts between those positions."""
    along = axis_of(axis, ary.ndim)
    size = ary.shape[along]
    if isinstance(indices_or_sections, list | tuple):
        cuts = list(indices_or_sections)
    else:
        count = int(indices_or_sections)
        if count < 1 or (isinstance(size, tir.IntImm) and int(size) % count):
            raise InvalidInputError(f"split: {size} elements do not divide into {count} parts")
        cuts = [size // count * part for part in range(1, count)]
    limits = zip([0, *cuts], [*cuts, size], strict=True)
    return [_sliced(ary, "T_split", {along: (begin, end, 1)}) for begin, end in limits]
