"""Operators that move elements to places that do not depend on data."""

from typing import Any

from tvm._compiler import larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, product, smaller_size
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._parameters import (
    Axes,
    Axis,
    Counts,
    Shape,
    Tensor,
    Tensors,
    axes_of,
    axis_of,
    choice,
)


def flattened(x: Term) -> Term:
    return x.reshape([product(x.shape)])


def along(x: Term, axis: int | None) -> tuple[Term, int]:
    """With no axis, the tensor is taken as a vector."""
    return (flattened(x), 0) if axis is None else (x, axis_of(len(x.shape), axis))


def _with_axis(x: Term, axis: int) -> Term:
    return x.reshape([*x.shape[:axis], 1, *x.shape[axis:]])


def _first_of(tensors: tuple[Term, ...]) -> Term:
    if not tensors:
        raise InvalidInputError("it needs at least one tensor")
    return tensors[0]


@operator("reshape")
def reshape(x: Tensor, shape: Shape) -> Term:
    """One size may be -1, and is inferred. A 0 copies x's size, unless x has no elements."""
    if 0 not in x.shape:
        copies = range(min(len(shape), len(x.shape)))
        shape = [x.shape[i] if i in copies and size == 0 else size for i, size in enumerate(shape)]
    return x.apply("reshape_inferring" if -1 in shape else "reshape", shape=shape)


@operator("flatten")
def flatten(x: Tensor) -> Term:
    return flattened(x)


@operator("expand_dims")
def expand_dims(x: Tensor, axis: Axes) -> Term:
    shape = x.shape
    for position in sorted(axes_of(len(shape) + len(axis or ()), axis)):
        shape.insert(position, 1)
    return x.reshape(shape)


@operator("squeeze")
def squeeze(x: Tensor, axis: Axes = None) -> Term:
    """With no axis, it drops the sizes that are a constant 1."""
    ones = [index for index, size in enumerate(x.shape) if size == 1]
    axes = axes_of(len(x.shape), ones if axis is None else axis)
    for index in axes:
        x.node.builder.require_equal(x.shape[index], 1, f"axis {index} has the size {{}}, not {{}}")
    return x.reshape([size for index, size in enumerate(x.shape) if index not in axes])


@operator("permute_dims")
def permute_dims(x: Tensor, axes: Axes = None) -> Term:
    order = axes_of(len(x.shape), axes)
    return x.transpose(*(order[::-1] if axes is None else order))


@operator("broadcast_to")
def broadcast_to(x: Tensor, shape: Shape) -> Term:
    return x.apply("broadcast_to", shape=shape)


@operator("concat")
def concat(tensors: Tensors, axis: Axis = 0) -> Term:
    first, position = along(_first_of(tensors), axis)
    return first.apply("concat", *(along(x, axis)[0] for x in tensors[1:]), axis=position)


@operator("stack")
def stack(tensors: Tensors, axis: int = 0) -> Term:
    position = axis_of(len(_first_of(tensors).shape) + 1, axis)
    first, *others = (_with_axis(x, position) for x in tensors)
    return first.apply("concat", *others, axis=position)


@operator("split")
def split(x: Tensor, indices_or_sections: Counts, axis: int = 0) -> Any:
    """Into sections of one size but for the last, or at indices. A sole part is no tuple."""
    position = axis_of(len(x.shape), axis)
    length, cuts = x.shape[position], indices_or_sections
    if not isinstance(cuts, tuple):
        if not isinstance(cuts, int) or cuts < 1:
            raise InvalidInputError(f"it cannot make {cuts} sections")
        cuts = [(length + cuts - 1) // cuts * index for index in range(1, cuts)]
    if any(isinstance(cut, int) and cut < 0 for cut in cuts):
        raise InvalidInputError(f"the indices {list(cuts)} must not be negative")
    bounds: list[Size] = [0, *(smaller_size(cut, length) for cut in cuts), length]
    parts = tuple(
        x.part(position, begin, larger_size(end - begin, 0))
        for begin, end in zip(bounds, bounds[1:], strict=False)
    )
    return parts if len(parts) > 1 else parts[0]


@operator("repeat")
def repeat(data: Tensor, repeats: Counts, axis: Axis = None) -> Term:
    if isinstance(repeats, tuple):
        raise InvalidInputError("repeats must be one number")
    x, position = along(data, axis)
    return repeated(x, repeats, position)


def repeated(x: Term, count: Size, axis: int) -> Term:
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    copies = _with_axis(x, axis + 1).apply("broadcast_to", shape=[*before, size, count, *after])
    return copies.reshape([*before, size * count, *after])


@operator("tile")
def tile(data: Tensor, repeats: Counts) -> Term:
    counts = list(repeats) if isinstance(repeats, tuple) else [repeats]
    missing = len(counts) - len(data.shape)
    return data.reshape([1] * missing + data.shape).apply("tile", repeats=[1] * -missing + counts)


@operator("flip")
def flip(data: Tensor, axis: Axes) -> Term:
    for index in axes_of(len(data.shape), axis):
        size = data.shape[index]
        data = data.part(index, size - 1, size, step=-1)
    return data


@operator("meshgrid")
def meshgrid(tensors: Tensors, indexing: str = "ij") -> tuple[Term, ...]:
    vectors, axes = list(map(flattened, tensors)), list(range(len(tensors)))
    if choice("indexing", indexing, ("ij", "xy")) == "xy":
        axes[:2] = axes[:2][::-1]
    shape = [vectors[axis].shape[0] for axis in axes]
    return tuple(
        x.reshape(x.shape + [1] * (len(axes) - 1 - axis)).apply("broadcast_to", shape=shape)
        for x, axis in zip(vectors, axes, strict=True)
    )


def _collapsed(data: Term, shape: list[Size]) -> Term:
    leading = len(data.shape) - len(shape)
    if leading < 0:
        raise InvalidInputError(f"the shape {shape} does not broadcast to {data.shape}")
    axes = (*range(leading), *(leading + index for index, size in enumerate(shape) if size == 1))
    total = data.apply("sum", axes=axes, keepdims=True)
    for size, wanted in zip(total.shape[leading:], shape, strict=True):
        data.node.builder.require_equal(size, wanted, "a size of {} does not collapse to {}")
    return total.reshape(shape)


@operator("collapse_sum_to")
def collapse_sum_to(data: Tensor, shape: Shape) -> Term:
    return _collapsed(data, shape)


@operator("collapse_sum_like")
def collapse_sum_like(data: Tensor, collapse_target: Tensor) -> Term:
    return _collapsed(data, collapse_target.shape)
