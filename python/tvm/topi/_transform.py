"""Operators that move elements."""

import math
from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import as_size
from tvm.tir import _dtype
from tvm.topi._definition import View, apply, axes_of, axis_of, view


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
        largest = min(_dtype.range_of(size.dtype)[-1], 2**41)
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
    if slice_mode != "end":
        raise UnsupportedError(f'strided_slice: slice_mode must be "end", not "{slice_mode}"')
    chosen = axes_of(list(range(len(begin)) if axes is None else axes), a.ndim)
    if not len(chosen) == len(begin) == len(end) >= len(strides or []):
        raise InvalidInputError("strided_slice: begin, end, strides and axes differ in length")
    steps = [*map(int, strides or []), *[1] * len(chosen)]
    slices = {axis: (begin[i], end[i], steps[i]) for i, axis in enumerate(chosen)}
    return _sliced(a, "T_strided_slice", slices)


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


def take(
    a: te.Tensor, indices: te.Tensor, axis: Any = None, batch_dims: int = 0, mode: str = "fast"
) -> te.Tensor:
    """As NumPy's. In the mode "fast", an index that is out of range fails the call."""
    if batch_dims != 0:
        raise UnsupportedError("take: batch_dims must be 0")
    if axis is None:
        a, axis = reshape(a, [-1]), 0
    size = a.shape[axis_of(axis, a.ndim)]
    modes: dict[str, Any] = {
        "fast": indices,
        "clip": lambda *i: te.max(te.min(indices(*i), size - 1), 0),
        "wrap": lambda *i: indices(*i) % size,
    }
    if mode not in modes:
        raise UnsupportedError(f'take: the mode must be one of {list(modes)}, not "{mode}"')
    positions = View(indices.shape, modes[mode])
    return apply("take", [a, positions], "T_take", axis=axis_of(axis, a.ndim))


def gather(data: te.Tensor, axis: int, indices: te.Tensor) -> te.Tensor:
    """As NumPy's take_along_axis."""
    return apply("take_along_axis", [data, indices], "T_gather", axis=axis_of(axis, data.ndim))


def gather_nd(a: te.Tensor, indices: te.Tensor, batch_dims: int = 0) -> te.Tensor:
    """The parts of `a` whose coordinates lie along the first axis of `indices`."""
    points = view(indices).permuted([*range(1, indices.ndim), axis_of(0, indices.ndim)])
    return apply("gather_nd", [a, points], "T_gather_nd", batch_dims=batch_dims)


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
