"""Operators that move elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "depth_to_space_python",
    "dilate_python",
    "gather_nd_python",
    "gather_python",
    "one_hot",
    "sequence_mask",
    "space_to_depth_python",
    "strided_slice_python",
]

Array = NDArray[Any]


def channels_first(x: Array, layout: str | None) -> Array:
    return np.moveaxis(x, (layout or "NC").index("C"), 1)


def from_channels_first(x: Array, layout: str | None) -> Array:
    return np.moveaxis(x, 1, (layout or "NC").index("C")).copy()


def dilate_python(
    input_np: Array, strides: Sequence[int], dilation_value: Any = 0.0, out_dtype: Any = None
) -> Array:
    shape = [(size - 1) * step + 1 for size, step in zip(input_np.shape, strides, strict=True)]
    result = np.full(shape, dilation_value, out_dtype or input_np.dtype)
    result[tuple(slice(None, None, step) for step in strides)] = input_np
    return result


def strided_slice_python(
    data: Array,
    begin: Sequence[Any],
    end: Sequence[Any],
    strides: Sequence[int] | None,
    slice_mode: str = "end",
    axes: Sequence[int] | None = None,
) -> Array:
    slices = [slice(None)] * data.ndim
    for place, axis in enumerate(range(data.ndim) if axes is None else axes):
        first, last, step = (
            each[place] if each is not None and place < len(each) else None
            for each in (begin, end, strides)
        )
        if slice_mode == "size":
            last, step = None if last is None or last < 0 else (first or 0) + last, None
        slices[axis] = slice(first, last, step)
    return data[tuple(slices)]


def gather_python(data: Array, axis: int, indices: Array) -> Array:
    place: list[Any] = list(np.indices(indices.shape))
    place[axis] = indices
    return np.asarray(data[tuple(place)])


def gather_nd_python(a_np: Array, indices_np: Array) -> Array:
    return np.asarray(a_np[tuple(indices_np.astype("int64"))])


def one_hot(
    indices: Array, on_value: Any, off_value: Any, depth: int, axis: int, dtype: Any
) -> Array:
    is_on = np.moveaxis(np.equal.outer(indices, np.arange(depth)), -1, axis)
    return np.where(is_on, on_value, off_value).astype(dtype, order="C")


def sequence_mask(data: Array, valid_length: Array, mask_value: Any, axis: int) -> Array:
    result = data.copy()
    is_past = np.greater_equal.outer(np.arange(data.shape[axis]), valid_length)
    result[is_past.T if axis else is_past] = mask_value
    return result


def depth_to_space_python(data: Array, block_size: int, mode: str = "DCR") -> Array:
    batch, _, height, width = data.shape
    if mode == "DCR":
        cells = np.moveaxis(data.reshape(batch, block_size, block_size, -1, height, width), 3, 1)
    else:
        cells = data.reshape(batch, -1, block_size, block_size, height, width)
    spread = cells.transpose(0, 1, 4, 2, 5, 3)
    return spread.reshape(batch, -1, height * block_size, width * block_size)


def space_to_depth_python(data: Array, block_size: int) -> Array:
    steps = range(block_size)
    cells = [data[..., row::block_size, column::block_size] for row in steps for column in steps]
    return np.concatenate(cells, 1)
