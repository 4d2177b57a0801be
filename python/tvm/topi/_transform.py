"""Operators that move elements."""

import math
from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import as_size
from tvm.topi._composition import composed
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
