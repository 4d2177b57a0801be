"""Operators that read or write at indices."""

import math

from tvm.error import InvalidInputError
from tvm.relax._values import require_shape
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, is_floating, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._manipulation import along
from tvm.relax.op._parameters import (
    Axis,
    Indices,
    Number,
    Sizes,
    Tensor,
    Tensors,
    axes_of,
    axis_of,
    choice,
)

_REDUCTIONS = {"update": "none", "add": "add", "mul": "mul", "max": "max", "min": "min"}


def _integers(indices: Term) -> Term:
    if "int" not in indices.dtype:
        raise InvalidInputError(f"the indices must be integers, but are {indices.dtype}")
    return indices.cast("int64")


@operator("take")
def take(x: Tensor, indices: Indices, axis: Axis = None, mode: str = "fast") -> Term:
    """In the mode "fast", a negative index counts from the end, and a bad one fails the call."""
    x, position = along(x, axis)
    length = x.shape[position]
    indices = indices if isinstance(indices, Term) else Term.of(x.node, indices)
    if choice("mode", mode, ("fast", "clip", "wrap", "nan")) == "clip":
        indices = _integers(indices).at_most(length - 1).at_least(0)
    elif mode == "wrap":
        indices = _integers(indices) % length
    elif mode == "nan":
        if not is_floating(x.dtype):
            raise InvalidInputError(f'the mode "nan" needs floats, but the tensor is {x.dtype}')
        given = _integers(indices)
        nearest = given.at_most(length - 1).at_least(0)
        is_inside = given.equals(nearest).reshape(
            [*given.shape, *[1] * len(x.shape[position + 1 :])]
        )
        return x.apply("take", nearest, axis=position).where(is_inside, math.nan)
    return x.apply("take", indices, axis=position)


@operator("strided_slice")
def strided_slice(
    x: Tensor,
    axes: Sizes,
    begin: Sizes,
    end: Sizes,
    strides: Sizes = None,
    assume_inbound: bool = False,
) -> Term:
    """Bounds are as Python's. With `assume_inbound`, symbolic ones are checked and not clamped."""
    positions = axes_of(len(x.shape), axes)
    steps = [1] * len(positions) if strides is None else list(strides)
    if not len(positions) == len(begin) == len(end) == len(steps):
        raise InvalidInputError("axes, begin, end and strides must have one length")
    for axis, first, last, step in zip(positions, begin, end, steps, strict=True):
        bounds = [first, last, x.shape[axis]]
        counts_back = any(isinstance(each, int) and not 0 <= each < MAX_SIZE for each in bounds)
        is_static = all(isinstance(each, int) for each in bounds)
        if assume_inbound and isinstance(step, int) and step > 0 and not (counts_back or is_static):
            for low, high in zip([0, *bounds], bounds, strict=False):
                x.node.builder.require_at_most(low, high, "the slice is not in bounds: {} > {}")
            x = x.part(axis, first, (last - first + step - 1) // step, step)
        else:
            x = x.apply("strided_slice", axes=(axis,), starts=[first], ends=[last], steps=[step])
    return x


@operator("dynamic_strided_slice")
def dynamic_strided_slice(x: Tensor, begin: Tensor, end: Tensor, strides: Tensor) -> Term:
    # The extremes of int64 mean "to the end", but a symbol cannot hold them.
    bounded = (_integers(v).at_least(-MAX_SIZE).at_most(MAX_SIZE) for v in (begin, end, strides))
    starts, ends, steps = (x.node.sizes(each.value, -MAX_SIZE) for each in bounded)
    axes = tuple(range(len(x.shape)))
    return x.apply("strided_slice", axes=axes, starts=starts, ends=ends, steps=steps)


@operator("gather_elements")
def gather_elements(data: Tensor, indices: Tensor, axis: int = 0) -> Term:
    return data.apply("take_along_axis", indices, axis=axis_of(len(data.shape), axis))


@operator("gather_nd")
def gather_nd(data: Tensor, indices: Tensor, batch_dims: int = 0) -> Term:
    return data.apply("gather_nd", indices, batch_dims=batch_dims)


def _points(indices: tuple[Term, ...]) -> Term:
    """The indices broadcast together, with one of each along a last axis."""
    if not indices:
        raise InvalidInputError("it needs at least one tensor of indices")
    shape = sum(map(_integers, indices[1:]), _integers(indices[0])).shape
    first, *others = (
        _integers(each).apply("broadcast_to", shape=shape).reshape([*shape, 1]) for each in indices
    )
    return first.apply("concat", *others, axis=len(shape))


@operator("index_tensor")
def index_tensor(data: Tensor, indices: Tensors) -> Term:
    """As NumPy's `data[tuple(indices)]`."""
    return data.apply("gather_nd", _points(indices))


@operator("reverse_sequence")
def reverse_sequence(
    data: Tensor, seq_lengths: Tensor, seq_axis: int = 1, batch_axis: int = 0
) -> Term:
    """Reverses the start of each sequence of a batch, for its own length."""
    rank = len(data.shape)
    time, batch = axes_of(rank, (seq_axis, batch_axis))
    require_shape("the lengths", seq_lengths, [data.shape[batch]])
    lengths = _integers(seq_lengths).reshape([data.shape[batch]] + [1] * (rank - 1 - batch))
    steps = Term.count(data.node, data.shape[time], time, rank)
    places = (lengths - 1 - steps).where(steps < lengths, steps)
    return data.apply("take_along_axis", places.apply("broadcast_to", shape=data.shape), axis=time)


def _scattered(data: Term, indices: Term, updates: Term, axis: int, reduction: str) -> Term:
    ours = _REDUCTIONS[choice("reduction", reduction, list(_REDUCTIONS))]
    return data.apply("scatter", indices, updates, axis=axis, reduction=ours, from_end=True)


@operator("scatter_elements")
def scatter_elements(
    data: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, reduction: str = "update"
) -> Term:
    require_shape("the updates", updates, indices.shape)
    return _scattered(data, indices, updates, axis_of(len(data.shape), axis), reduction)


@operator("scatter_nd")
def scatter_nd(data: Tensor, indices: Tensor, updates: Tensor, reduction: str = "update") -> Term:
    return _scattered_at_points(data, indices, updates, reduction)


@operator("index_put")
def index_put(data: Tensor, indices: Tensors, values: Tensor, accumulate: bool = False) -> Term:
    """The data after NumPy's `data[tuple(indices)] = values`, or with the values added."""
    points = _points(indices)
    updates = values.apply("broadcast_to", shape=points.shape[:-1] + data.shape[len(indices) :])
    return _scattered_at_points(data, points, updates, "add" if accumulate else "update")


@operator("slice_scatter")
def slice_scatter(
    input_tensor: Tensor, src: Tensor, start: Number, end: Number, step: Number, axis: int = 0
) -> Term:
    """The input with `src` in the place of a slice, whose bounds are as Python's."""
    if any(isinstance(each, float | Term) for each in (start, end, step)):
        raise InvalidInputError("start, end and step must be integers")
    shape = input_tensor.shape
    position = axis_of(len(shape), axis)
    every = Term.count(src.node, shape[position], position, len(shape))
    places = every.apply(
        "strided_slice", axes=(position,), starts=[start], ends=[end], steps=[step]
    )
    shape[position] = places.shape[position]
    require_shape("src", src, shape)
    return _scattered(input_tensor, places, src, position, "update")


def _scattered_at_points(data: Term, indices: Term, updates: Term, reduction: str) -> Term:
    *points, depth = indices.shape or [-1]
    if not isinstance(depth, int) or not 0 <= depth <= len(data.shape):
        raise InvalidInputError(f"indices of shape {indices.shape} do not fit data of {data.shape}")
    places, item = data.shape[:depth], data.shape[depth:]
    require_shape("the updates", updates, points + item)
    rows = Term.count(data.node, product(places)).reshape(places).apply("gather_nd", indices)
    matrix = _scattered(
        data.reshape([product(places), product(item)]),
        rows.reshape([product(points), 1]),
        updates.reshape([product(points), product(item)]),
        0,
        reduction,
    )
    return matrix.reshape(data.shape)


@operator("nonzero")
def nonzero(x: Tensor) -> Term:
    """The indices, as [rank, count]."""
    return x.apply("nonzero")
