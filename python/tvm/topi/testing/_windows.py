"""Convolutions and pooling."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tvm.topi.nn._window import for_each_axis, window_pads
from tvm.topi.testing._movement import channels_first, dilate_python, from_channels_first

__all__ = [
    "adaptive_pool",
    "conv1d_ncw_python",
    "conv1d_transpose_ncw_python",
    "conv2d_hwcn_python",
    "conv2d_nchw_python",
    "conv2d_nhwc_python",
    "conv2d_transpose_nchw_python",
    "conv2d_transpose_nhwc_python",
    "conv3d_ncdhw_python",
    "conv3d_ndhwc_python",
    "conv3d_transpose_ncdhw_python",
    "depthwise_conv2d_python_nchw",
    "depthwise_conv2d_python_nhwc",
    "group_conv1d_ncw_python",
    "group_conv1d_transpose_ncw_python",
    "poolnd_python",
]

Array = NDArray[Any]

_REDUCERS: dict[str, Callable[..., Any]] = {"max": np.max, "avg": np.mean}


def _padded(x: Array, pads: Sequence[int], fill: Any = 0) -> Array:
    rank = x.ndim - 2
    border = [(0, 0), (0, 0), *zip(pads[:rank], pads[rank:], strict=True)]
    return np.pad(x, border, constant_values=fill)


def _windows(x: Array, spans: Sequence[int], steps: Sequence[int]) -> Array:
    """[batch, channel, position..., offset...], with a step for the positions and the offsets."""
    every: Any = sliding_window_view(x, tuple(spans), tuple(range(2, x.ndim)))
    return np.asarray(every[(..., *(slice(None, None, step) for step in steps))])


def conv2d_nchw_python(
    a_np: Array, w_np: Array, stride: Any, padding: Any, groups: int = 1
) -> Array:
    """It is summed in 64 bits, and has the data's dtype."""
    rank, spans = a_np.ndim - 2, w_np.shape[2:]
    wide = "int64" if a_np.dtype.kind in "iu" else "float64"
    image = _padded(a_np.astype(wide), window_pads(padding, spans))
    windows = _windows(image, spans, [*for_each_axis("the stride", stride, rank), *[1] * rank])
    summed = [1, *range(-rank, 0)]
    pairs = zip(np.split(windows, groups, 1), np.split(w_np.astype(wide), groups), strict=True)
    sums = np.concatenate([np.tensordot(x, w, (summed, summed)) for x, w in pairs], -1)
    return np.moveaxis(sums, -1, 1).astype(a_np.dtype, order="C")


def conv2d_nhwc_python(
    a_np: Array, w_np: Array, stride: Any, padding: Any, groups: int = 1
) -> Array:
    """The filters are HWIO."""
    filters = np.moveaxis(w_np, (-1, -2), (0, 1))
    result = conv2d_nchw_python(np.moveaxis(a_np, -1, 1), filters, stride, padding, groups)
    return np.moveaxis(result, 1, -1).copy()


conv3d_ncdhw_python, conv3d_ndhwc_python = conv2d_nchw_python, conv2d_nhwc_python


def conv2d_hwcn_python(a_np: Array, w_np: Array, stride: Any, padding: Any) -> Array:
    """The filters are HWIO."""
    result = conv2d_nhwc_python(np.moveaxis(a_np, -1, 0), w_np, stride, padding)
    return np.moveaxis(result, 0, -1).copy()


def group_conv1d_ncw_python(
    a_np: Array, w_np: Array, stride: Any, padding: Any, dilation: Any, groups: int
) -> Array:
    filters = dilate_python(w_np, (1, 1, *for_each_axis("the dilation", dilation, 1)))
    return conv2d_nchw_python(a_np, filters, stride, padding, groups)


def conv1d_ncw_python(a_np: Array, w_np: Array, stride: Any, padding: Any, dilation: Any) -> Array:
    return group_conv1d_ncw_python(a_np, w_np, stride, padding, dilation, 1)


def depthwise_conv2d_python_nchw(
    input_np: Array, filter_np: Array, stride: Any, padding: Any
) -> Array:
    """The filters are [channel, multiplier, H, W]. The result is float64."""
    filters = filter_np.reshape(-1, 1, *filter_np.shape[2:])
    return conv2d_nchw_python(input_np.astype("float64"), filters, stride, padding, len(filter_np))


def depthwise_conv2d_python_nhwc(
    input_np: Array, filter_np: Array, stride: Any, padding: Any
) -> Array:
    """The filters are [H, W, channel, multiplier]."""
    image, filters = np.moveaxis(input_np, -1, 1), filter_np.transpose(2, 3, 0, 1)
    return np.moveaxis(depthwise_conv2d_python_nchw(image, filters, stride, padding), 1, -1).copy()


def conv2d_transpose_nchw_python(
    a_np: Array, w_np: Array, stride: Any, padding: Any, output_padding: Any, groups: int = 1
) -> Array:
    """The filters are IOHW."""
    rank, spans = a_np.ndim - 2, w_np.shape[2:]
    spread = dilate_python(a_np, (1, 1, *for_each_axis("the stride", stride, rank)))
    filters = np.concatenate([each.swapaxes(0, 1) for each in np.split(w_np, groups)])
    before = [span - 1 for span in spans]
    after = np.add(before, for_each_axis("the output's padding", output_padding, rank)).tolist()
    flipped = np.flip(filters, tuple(range(2, w_np.ndim)))
    whole: Any = conv2d_nchw_python(spread, flipped, 1, before + after, groups)
    pads = window_pads(padding, spans)
    crops = (slice(pads[axis], -pads[rank + axis] or None) for axis in range(rank))
    return np.array(whole[(..., *crops)])


conv1d_transpose_ncw_python = group_conv1d_transpose_ncw_python = conv2d_transpose_nchw_python
conv3d_transpose_ncdhw_python = conv2d_transpose_nchw_python


def conv2d_transpose_nhwc_python(
    a_nhwc: Array,
    weight: Array,
    weight_format: str,
    stride: Any,
    padding: Any,
    output_padding: Any = (0, 0),
) -> Array:
    """`weight_format` is an order of IOHW."""
    image, filters = np.moveaxis(a_nhwc, -1, 1), weight.transpose(*map(weight_format.index, "IOHW"))
    result = conv2d_transpose_nchw_python(image, filters, stride, padding, output_padding)
    return np.moveaxis(result, 1, -1).copy()


def poolnd_python(
    np_data: Array,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilation: Sequence[int],
    padding_before: Sequence[int],
    padding_after: Sequence[int],
    pool_type: str,
    count_include_pad: bool = True,
    ceil_mode: bool = False,
    dtype: str = "float32",
    layout: str | None = None,
) -> Array:
    """With `count_include_pad`, the padding is zeros that count, in a maximum too."""
    x = channels_first(np_data, layout)
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]
    overhang = [0] * len(spans) + [step - 1 if ceil_mode else 0 for step in strides]
    image = _padded(
        x.astype("float64"), [*padding_before, *padding_after], 0 if count_include_pad else np.nan
    )
    windows = _windows(_padded(image, overhang, np.nan), spans, [*strides, *dilation])
    pooled = _REDUCERS[pool_type](np.ma.masked_invalid(windows), tuple(range(-len(spans), 0)))
    limits = np.iinfo(dtype) if "int" in dtype else np.finfo(dtype)
    result = pooled.filled(limits.min if pool_type == "max" else 0)
    return from_channels_first(result.astype(dtype), layout)


def adaptive_pool(np_data: Array, out_size: Any, pool_type: str, layout: str) -> Array:
    x = channels_first(np_data, layout).astype("float64")
    for axis, count in enumerate(for_each_axis("out_size", out_size, x.ndim - 2), 2):
        size = x.shape[axis]
        bins = [range(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
        x = np.stack([_REDUCERS[pool_type](x.take(each, axis), axis) for each in bins], axis)
    return from_channels_first(x.astype(np_data.dtype), layout)
