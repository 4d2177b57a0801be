"""Operators that move elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "batch_to_space_nd_python",
    "depth_to_space_python",
    "dilate_python",
    "gather_nd_python",
    "gather_python",
    "matrix_set_diag",
    "one_hot",
    "searchsorted_ref",
    "sequence_mask",
    "space_to_batch_nd_python",
    "space_to_depth_python",
    "strided_set_python",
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


def strided_set_python(
    data: Array, v: Array, begin: Sequence[int], end: Sequence[int], strides: Sequence[int] | None
) -> Array:
    result = data.copy()
    strided_slice_python(result, begin, end, strides)[...] = v
    return result


def matrix_set_diag(
    input_np: Array, diagonal: Array, k: int | Sequence[int] = 0, align: str = "RIGHT_LEFT"
) -> Array:
    low, high = (k[0], k[-1]) if isinstance(k, Sequence) else (k, k)
    result, band = input_np.copy(), diagonal if low < high else diagonal[..., None, :]
    for number in range(low, high + 1):
        rows, columns = np.eye(result.shape[-2], result.shape[-1], number).nonzero()
        values = band[..., high - number, :]
        start = values.shape[-1] - len(rows) if align.split("_")[number < 0] == "RIGHT" else 0
        result[..., rows, columns] = values[..., start : start + len(rows)]
    return result


def searchsorted_ref(sorted_sequence: Array, values: Array, right: bool, out_dtype: Any) -> Array:
    def search(line: Array, wanted: Array) -> Array:
        return np.searchsorted(line, wanted, "right" if right else "left")

    found = np.vectorize(search, signature="(n),(m)->(m)")(sorted_sequence, values)
    return np.asarray(found, out_dtype)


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


def _cells(block_shape: Sequence[int]) -> list[tuple[slice, ...]]:
    """For each place within a block, what selects it from all the blocks."""
    return [
        (slice(None), *map(slice, starts, [None] * len(starts), block_shape))
        for starts in np.ndindex(*block_shape)
    ]


def space_to_batch_nd_python(
    data: Array,
    block_shape: Sequence[int],
    pad_before: Sequence[int],
    pad_after: Sequence[int],
    pad_value: Any = 0,
) -> Array:
    border = [(0, 0)] * data.ndim
    border[1 : 1 + len(block_shape)] = zip(pad_before, pad_after, strict=True)
    padded = np.pad(data, border, constant_values=pad_value)
    return np.concatenate([padded[cell] for cell in _cells(block_shape)])


def batch_to_space_nd_python(
    data: Array,
    block_shape: Sequence[int],
    crop_begin_list: Sequence[int],
    crop_end_list: Sequence[int],
) -> Array:
    cells = _cells(block_shape)
    parts = np.split(data, len(cells))
    factors = [1, *block_shape, *[1] * (data.ndim - 1 - len(block_shape))]
    whole = np.empty(np.multiply(parts[0].shape, factors), data.dtype)
    for cell, part in zip(cells, parts, strict=True):
        whole[cell] = part
    ends = [-crop or None for crop in crop_end_list]
    return strided_slice_python(whole, [0, *crop_begin_list], [None, *ends], None).copy()
