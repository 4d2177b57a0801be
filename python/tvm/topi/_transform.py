"""Operators that move elements."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import as_size
from tvm.tir import _dtype
from tvm.topi._composition import composed
from tvm.topi._definition import View, apply, axes_of, axis_of, view

_BEYOND = 2**41
"""Past the end of any axis."""


def _is(size: Any, value: int) -> bool:
    return isinstance(size, int | tir.IntImm) and int(size) == value


def _expanded(a: te.Tensor, axis: int, count: int) -> View:
    shape = [*a.shape[:axis], *[1] * count, *a.shape[axis:]]
    return View(shape, lambda *i: a(*i[:axis], *i[axis + count :]))


def reshape(a: te.Tensor, newshape: Any) -> te.Tensor:
    """The same elements in another shape, in which one size may be -1."""
    sizes = newshape if isinstance(newshape, list | tuple) else [newshape]
    shape = [as_size("reshape", size) for size in sizes]
    known = [size for size in shape if not _is(size, -1)]
    if len(known) == len(shape) - 1:
        rest = math.prod(a.shape, start=te.const(1)) // math.prod(known)
        shape = [rest if _is(size, -1) else size for size in shape]
    return apply("reshape", [a], "T_reshape", shape=shape)


def expand_dims(a: te.Tensor, axis: int, num_newaxis: int = 1) -> Any:
    """`a`, with axes of length 1 from `axis` on."""
    expanded = _expanded(a, axis_of(axis, a.ndim + 1), num_newaxis)
    return te.compute(expanded.shape, expanded.element, "T_expand_dims")


def expand_like(a: te.Tensor, shape_like: te.Tensor, axis: Any) -> te.Tensor:
    """`a`, repeated along those axes of the other's shape."""
    new = axes_of(axis, shape_like.ndim)
    kept = [each for each in range(shape_like.ndim) if each not in new]
    if len(kept) != a.ndim:
        raise InvalidInputError(f"expand_like: {a} with the axes {axis} is not like {shape_like}")
    sizes = dict(zip(kept, a.shape, strict=True))
    shape = [sizes.get(each, 1) for each in range(shape_like.ndim)]
    expanded = View(shape, lambda *i: a(*(i[each] for each in kept)))
    return apply("broadcast_to", [expanded], "T_expand_like", shape=list(shape_like.shape))


def squeeze(a: te.Tensor, axis: Any = None) -> Any:
    """`a` without these axes of length 1, or by default without all such."""
    ones = [each for each, size in enumerate(a.shape) if _is(size, 1)]
    axes = ones if axis is None else axes_of(axis, a.ndim)
    if not set(axes) <= set(ones):
        raise InvalidInputError(f"squeeze: the axes {axis} of {a} do not all have length 1")
    kept = [each for each in range(a.ndim) if each not in axes]
    return te.compute(
        [a.shape[each] for each in kept],
        lambda *i: a(*(i[kept.index(each)] if each in kept else 0 for each in range(a.ndim))),
        "T_squeeze",
    )


def transpose(a: te.Tensor, axes: Any = None) -> te.Tensor:
    """`a` with its axes in this order, or by default reversed."""
    order = axes_of(axes, a.ndim) if axes else reversed(range(a.ndim))
    return apply("transpose", [a], "T_transpose", axes=tuple(order))


def concatenate(a_tuple: Sequence[te.Tensor], axis: int = 0) -> te.Tensor:
    """The tensors, one after another along an axis."""
    rank = a_tuple[0].ndim if a_tuple else 0
    return apply("concat", a_tuple, "T_concat", axis=axis_of(axis, rank))


def stack(tensors: Sequence[te.Tensor], axis: int = 0) -> te.Tensor:
    """The tensors, one after another along a new axis."""
    new = axis_of(axis, tensors[0].ndim + 1 if tensors else 0)
    return apply("concat", [_expanded(x, new, 1) for x in tensors], "T_stack", axis=new)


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
        largest = min(_dtype.range_of(size.dtype)[-1], _BEYOND)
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
    """`a[begin:end:stride]` on `axes`, or on the first axes. Limits are always clamped."""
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
        start, edge = (0, _BEYOND) if step > 0 else (-1, -_BEYOND)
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


def tile(a: te.Tensor, reps: Sequence[Any]) -> te.Tensor:
    """`a`, repeated as a whole along each axis."""
    missing = len(reps) - a.ndim
    operand = _expanded(a, 0, max(missing, 0))
    return apply("tile", [operand], "T_tile", repeats=[*[1] * -missing, *reps])


def repeat(a: te.Tensor, repeats: int, axis: int) -> te.Tensor:
    """`a`, with each element repeated along an axis."""
    along = axis_of(axis, a.ndim)
    counts = tuple(int(repeats) if each == along else 1 for each in range(a.ndim))
    return apply("repeat", [a], "T_repeat", repeats=counts)


def trilu(data: te.Tensor, k: Any, upper: bool) -> te.Tensor:
    """`data`, with zeros below or above its diagonal number `k`."""
    return apply("triangle", [data, k], "trilu", upper=bool(upper))


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = "float32") -> te.Tensor:
    """As NumPy's. Symbolic limits need a positive integer step."""
    if stop is None:
        start, stop = 0, start
    if _is(step, 0) or (isinstance(step, float) and step == 0):
        raise InvalidInputError("arange: the step is 0")
    if any(isinstance(x, tir.PrimExpr) and not hasattr(x, "value") for x in (start, stop, step)):
        if not isinstance(step, int | tir.IntImm) or int(step) < 0:
            raise UnsupportedError("arange: symbolic limits need a positive integer step")
        count = tir.ceildiv(stop - start, step)
    else:
        count = te.const(math.ceil((float(stop) - float(start)) / float(step)))
    operands = [view(start, dtype), view(step, dtype)]
    return apply("arange", operands, "T_arange", count=[te.max(count, 0)])


def meshgrid(a_tuple: Sequence[te.Tensor], indexing: str) -> Any:
    """As NumPy's."""
    grids = composed("T_meshgrid", lambda op, *x: op.meshgrid(x, indexing), *a_tuple)
    return grids if isinstance(grids, list) else [grids]


def shape(array: te.Tensor, dtype: Any = "int32") -> Any:
    """The sizes of its axes, as a vector."""

    def size_of(axis: Any) -> Any:
        size = te.const(0, dtype)
        for each, extent in enumerate(array.shape):
            size = tir.Select(axis == each, extent.astype(dtype), size)
        return size

    return te.compute([array.ndim], size_of, "T_shape")


def tensor_size(array: te.Tensor, dtype: Any = "int32") -> Any:
    """How many elements it has, as a scalar."""
    count = math.prod((size.astype(dtype) for size in array.shape), start=te.const(1, dtype))
    return te.compute([], lambda: count, "T_tensor_size")
