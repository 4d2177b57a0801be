"""Relay's operators that read or write parts of a tensor."""

from collections.abc import Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.expr import Expr
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, fields_of, shape_of, sliced, within
from tvm.error import InvalidInputError, UnsupportedError
from tvm.topi._slicing import slices_of

__all__ = [
    "adv_index",
    "argwhere",
    "gather",
    "gather_nd",
    "reverse_sequence",
    "scatter",
    "scatter_add",
    "scatter_elements",
    "scatter_nd",
    "sequence_mask",
    "slice_like",
    "strided_slice",
    "take",
    "trilu",
]


@operator("strided_slice")
def strided_slice(
    data: Any,
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    slice_mode: str = "end",
) -> Any:
    steps = strides and strides[: max(len(begin), len(end))]
    return sliced(data, slices_of(len(shape_of(data)), begin, end, steps, axes, slice_mode))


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
