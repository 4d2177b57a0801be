"""Layers that move the cells of each block of pixels between an image and the batch."""

import math
from collections.abc import Sequence
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._slicing import strided_slice
from tvm.topi._transform import reshape, transpose
from tvm.topi.nn._padding import pad
from tvm.topi.nn._scaling import parts


def _rank(data: te.Tensor, blocks: Sequence[int], *borders: Sequence[int]) -> int:
    """How many axes after the first are spatial."""
    fits = all(len(each) == len(blocks) and min(each, default=0) >= 0 for each in borders)
    if not fits or len(blocks) >= data.ndim:
        raise InvalidInputError(f"the blocks {blocks} and the borders {borders} do not fit {data}")
    return len(blocks)


def space_to_batch_nd(
    data: te.Tensor,
    block_shape: Sequence[int],
    pad_before: Sequence[int],
    pad_after: Sequence[int],
    pad_value: Any = 0.0,
) -> te.Tensor:
    """The place within a block becomes the outer part of the batch."""
    rank = _rank(data, block_shape, pad_before, pad_after)
    batch, rest = data.shape[0], data.shape[1 + rank :]
    before, after = ([0, *side, *[0] * len(rest)] for side in (pad_before, pad_after))
    padded = pad(data, before, after, pad_value)
    counts = list(map(parts, padded.shape[1:], block_shape))
    split = [size for pair in zip(counts, block_shape, strict=True) for size in pair]
    cells, end = reshape(padded, [batch, *split, *rest]), 1 + 2 * rank
    order = [*range(2, end, 2), 0, *range(1, end, 2), *range(end, cells.ndim)]
    return reshape(transpose(cells, order), [batch * math.prod(block_shape), *counts, *rest])


def batch_to_space_nd(
    data: te.Tensor,
    block_shape: Sequence[int],
    crop_begin_list: Sequence[int],
    crop_end_list: Sequence[int],
) -> te.Tensor:
    """The reverse of `space_to_batch_nd`."""
    rank = _rank(data, block_shape, crop_begin_list, crop_end_list)
    batch = parts(data.shape[0], math.prod(block_shape))
    cells = reshape(data, [*block_shape, batch, *data.shape[1:]])
    pairs = [each for axis in range(rank) for each in (rank + 1 + axis, axis)]
    joined = transpose(cells, [rank, *pairs, *range(1 + 2 * rank, cells.ndim)])
    sizes = [count * block for count, block in zip(data.shape[1:], block_shape, strict=False)]
    whole = reshape(joined, [batch, *sizes, *data.shape[1 + rank :]])
    ends = [-crop if crop else None for crop in crop_end_list]
    return strided_slice(whole, crop_begin_list, ends, axes=range(1, 1 + rank))
