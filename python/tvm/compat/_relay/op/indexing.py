"""Relay's operators that read or write parts of a tensor."""

from collections.abc import Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.computed_sizes import integers, is_computed, joined, sizes_in
from tvm.compat._relay.expr import Expr
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, fields_of, shape_of, sliced, typed, within
from tvm.error import InvalidInputError, UnsupportedError
from tvm.topi._slicing import BEYOND, slices_of

__all__ = [
    "adv_index",
    "argwhere",
    "gather",
    "gather_nd",
    "matrix_set_diag",
    "reverse_sequence",
    "scatter",
    "scatter_add",
    "scatter_elements",
    "scatter_nd",
    "segment_sum",
    "sequence_mask",
    "slice_like",
    "sparse_to_dense",
    "strided_set",
    "strided_slice",
    "take",
    "trilu",
    "unravel_index",
]


def _computed_slice(data: Any, limits: Sequence[Any], slice_mode: str) -> Any:
    """An axis for which a vector has no limit is taken whole."""
    op, rank = relax.op, len(shape_of(data))

    def filled(given: Any, default: Any) -> Any:
        vector = integers(() if given is None else given)
        if (count := shape_of(vector)[0]) > rank:
            raise InvalidInputError(f"{count} limits do not fit the shape {shape_of(data)}")
        return joined(vector, typed(op.take(default, integers(range(count, rank)))))

    steps = filled(limits[2] if slice_mode == "end" else None, integers([1] * rank))
    edges = typed(op.multiply(op.sign(steps), integers(BEYOND)))
    begin, end = filled(limits[0], op.negative(edges)), filled(limits[1], edges)
    if slice_mode == "size":
        sizes = op.shape_to_tensor(relax.ShapeExpr(shape_of(data)))
        zero = integers(0)
        begin = op.maximum(op.where(op.less(begin, zero), op.add(begin, sizes), begin), zero)
        end = op.where(op.less(end, zero), edges, op.add(begin, op.minimum(end, edges)))
    return op.dynamic_strided_slice(data, begin, end, steps)


@operator("strided_slice", may_vary="begin end strides")
def strided_slice(
    data: Any,
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    slice_mode: str = "end",
) -> Any:
    if is_computed(begin, end, strides):
        if axes is not None or slice_mode not in ("end", "size"):
            raise UnsupportedError('limits in tensors take no axes, and the modes "end" and "size"')
        return _computed_slice(data, (begin, end, strides), slice_mode)
    steps = strides and strides[: max(len(begin), len(end))]
    return sliced(data, slices_of(len(shape_of(data)), begin, end, steps, axes, slice_mode))


@operator("strided_set", 2, may_vary="begin end strides")
def strided_set(data: Any, v: Any, begin: Any, end: Any, strides: Any = None) -> Any:
    limits = begin, end, [1] if strides is None else strides
    return by_topi(topi.strided_set, data, v, *map(integers, limits))


@operator("slice_like", 2)
def slice_like(data: Any, shape_like: Any, axes: Sequence[int] | None = None) -> Any:
    """The start of each axis, as long as the other's."""
    sizes, wanted = shape_of(data), shape_of(shape_like)
    slices = {}
    for axis in (within(data, each) for each in axes or range(min(len(sizes), len(wanted)))):
        size, end = sizes[axis], wanted[within(shape_like, axis)]
        if isinstance(size, int) and isinstance(end, int) and end > size:
            raise InvalidInputError(f"axis {axis} of {sizes} is shorter than that of {wanted}")
        slices[axis] = end
    begins = [0] * len(slices)
    return relax.op.strided_slice(data, list(slices), begins, list(slices.values()), None, True)


@operator("take", 2)
def take(
    data: Any, indices: Any, axis: int | None = None, batch_dims: int = 0, mode: str = "clip"
) -> Any:
    if batch_dims:
        raise UnsupportedError("batch_dims must be 0")
    return relax.op.take(data, indices, axis, mode=mode)


@operator("gather", 2)
def _gather(data: Any, indices: Any, axis: int) -> Any:
    return relax.op.gather_elements(data, indices, axis)


def gather(data: Expr, axis: int, indices: Expr) -> Any:
    return _gather(data, indices, axis)


def _coordinates_last(indices: Any) -> Any:
    return relax.op.permute_dims(indices, [*range(1, len(shape_of(indices))), within(indices, 0)])


@operator("gather_nd", 2)
def gather_nd(data: Any, indices: Any, batch_dims: int = 0, index_rank: int | None = None) -> Any:
    """`index_rank` only repeats the first size of `indices`."""
    return relax.op.gather_nd(data, _coordinates_last(indices), batch_dims)


@operator("adv_index")
def adv_index(inputs: Any) -> Any:
    """The first tensor, indexed by the others as in NumPy."""
    data, *indices = fields_of(inputs)
    return relax.op.index_tensor(data, indices)


@operator("scatter_elements", 3)
def scatter_elements(
    data: Any, indices: Any, updates: Any, axis: int = 0, reduction: str = "update"
) -> Any:
    return relax.op.scatter_elements(data, indices, updates, axis, reduction)


def scatter(data: Expr, indices: Expr, updates: Expr, axis: int) -> Any:
    return scatter_elements(data, indices, updates, axis)


def scatter_add(data: Expr, indices: Expr, updates: Expr, axis: int) -> Any:
    return scatter_elements(data, indices, updates, axis, "add")


@operator("scatter_nd", 3)
def scatter_nd(data: Any, indices: Any, updates: Any, mode: str = "update") -> Any:
    return relax.op.scatter_nd(data, _coordinates_last(indices), updates, mode)


@operator("segment_sum", 2, may_vary="num_segments")
def segment_sum(data: Any, segment_ids: Any, num_segments: Any = None) -> Any:
    """By default there are as many segments as distinct ids. Rows with no id are left out."""
    op, (count,) = relax.op, shape_of(segment_ids)
    if num_segments is None:
        segments = shape_of(typed(op.unique(segment_ids)))
    else:
        segments = sizes_in(num_segments)
    totals = op.zeros([*segments, *shape_of(data)[1:]], dtype_of(data))
    rows = op.strided_slice(data, [0], [0], [count], None, True)
    return op.scatter_nd(totals, op.expand_dims(segment_ids, 1), rows, "add")


@operator("sparse_to_dense", 2, may_vary="output_shape default_value")
def _sparse_to_dense(indices: Any, values: Any, output_shape: Any, default_value: Any) -> Any:
    op, shape = relax.op, sizes_in(output_shape)
    (count,) = shape_of(indices)[:1] or [1]
    dense = op.full(shape, default_value, dtype_of(values))
    points = op.reshape(indices, [count, len(shape)])
    return op.scatter_nd(dense, points, op.broadcast_to(values, [count]))


def sparse_to_dense(
    sparse_indices: Expr, output_shape: Any, sparse_values: Expr, default_value: Any = 0
) -> Any:
    return _sparse_to_dense(sparse_indices, sparse_values, output_shape, default_value)


@operator("matrix_set_diag", 2)
def matrix_set_diag(
    data: Any, diagonal: Any, k: int | Sequence[int] = 0, align: str = "RIGHT_LEFT"
) -> Any:
    return by_topi(topi.matrix_set_diag, data, diagonal, k, align)


@operator("unravel_index", 2)
def unravel_index(indices: Any, shape: Any) -> Any:
    return by_topi(topi.unravel_index, indices, shape)


@operator("argwhere")
def argwhere(condition: Any) -> Any:
    return relax.op.astype(relax.op.permute_dims(relax.op.nonzero(condition)), "int32")


@operator("trilu", may_vary="k")
def trilu(data: Any, k: Any, upper: bool = True) -> Any:
    return by_topi(topi.trilu, data, k, upper)


@operator("sequence_mask", 2)
def sequence_mask(data: Any, valid_length: Any, mask_value: float = 0, axis: int = 0) -> Any:
    return by_topi(topi.sequence_mask, data, valid_length, mask_value, axis)


@operator("reverse_sequence", 2)
def reverse_sequence(data: Any, seq_lengths: Any, seq_axis: int = 1, batch_axis: int = 0) -> Any:
    return by_topi(topi.reverse_sequence, data, seq_lengths, seq_axis, batch_axis)
