"""Convolutions. Each is a stage that pads, and one that sums."""

import functools
from collections.abc import Callable
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._definition import View, apply, inverse, view
from tvm.topi.nn._padding import pad
from tvm.topi.nn._window import for_each_axis, layout_order, spatial_axes, window_pads


def _convolve(
    name: str,
    data: te.Tensor,
    layout: str,
    filters: View,
    window: tuple[Any, Any, Any],
    groups: Any,
    dtype: Any,
) -> te.Tensor:
    """`filters` has its output channels first, and `window` is the stride, padding and dilation."""
    order = layout_order(layout, "NC" + spatial_axes(data), data)
    rank = data.ndim - 2
    stride, padding, dilation = window
    dilations = for_each_axis("the dilation", dilation, rank)
    spans = [(size - 1) * step + 1 for size, step in zip(filters.shape[2:], dilations, strict=True)]
    pads = window_pads(padding, spans)
    before, after = (
        [[0, 0, *side][p] for p in inverse(order)] for side in (pads[:rank], pads[rank:])
    )
    padded = pad(data, before, after, name="pad_temp")
    return apply(
        "conv",
        [view(padded, dtype or data.dtype).permuted(order), view(filters, dtype or data.dtype)],
        name,
        order=inverse(order),
        strides=for_each_axis("the stride", stride, rank),
        dilations=dilations,
        pads=[0] * (2 * rank),
        groups=int(groups),
    )


def conv(
    inp: te.Tensor,
    filt: te.Tensor,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
    data_layout: str,
    kernel_layout: str = "",
    out_dtype: Any = None,
) -> te.Tensor:
    """A convolution of any rank. The filters are by default OIHW beside NCHW, and else HWIO."""
    spatial = spatial_axes(inp)
    default = "OI" + spatial if data_layout.find("C") == 1 else spatial + "IO"
    filters = view(filt).permuted(layout_order(kernel_layout or default, "OI" + spatial, filt))
    name = f"{'group_' * (groups > 1)}conv{len(spatial)}d_{data_layout.lower()}"
    window = stride, padding, dilation
    return _convolve(name, inp, data_layout, filters, window, groups, out_dtype)


def conv1d(
    data: te.Tensor,
    kernel: te.Tensor,
    strides: Any = 1,
    padding: Any = "VALID",
    dilation: Any = 1,
    groups: int = 1,
    data_layout: str = "NCW",
    kernel_layout: str = "",
    out_dtype: Any = None,
) -> te.Tensor:
    """`conv` along one axis."""
    window = strides, padding, dilation
    return conv(data, kernel, *window, groups, data_layout, kernel_layout, out_dtype)


def conv2d(
    input: te.Tensor,
    filter: te.Tensor,
    strides: Any,
    padding: Any,
    dilation: Any,
    data_layout: str = "NCHW",
    kernel_layout: str = "",
    out_dtype: Any = None,
) -> te.Tensor:
    """`conv` along two axes, with one group."""
    return conv(input, filter, strides, padding, dilation, 1, data_layout, kernel_layout, out_dtype)


def _conv1d_in(layout: str) -> Callable[..., te.Tensor]:
    def function(
        data: te.Tensor,
        kernel: te.Tensor,
        strides: Any = 1,
        padding: Any = "VALID",
        dilation: Any = 1,
        out_dtype: Any = None,
    ) -> te.Tensor:
        return conv(data, kernel, strides, padding, dilation, 1, layout, "", out_dtype)

    return function


def _grouped_conv1d(
    layout: str,
    data: te.Tensor,
    kernel: te.Tensor,
    strides: Any = 1,
    padding: Any = "VALID",
    dilation: Any = 1,
    groups: int = 1,
    out_dtype: Any = None,
) -> te.Tensor:
    return conv(data, kernel, strides, padding, dilation, groups, layout, "", out_dtype)


def _ungrouped_in(layout: str, default_dtype: str | None = None) -> Callable[..., te.Tensor]:
    def function(
        Input: te.Tensor,
        Filter: te.Tensor,
        stride: Any,
        padding: Any,
        dilation: Any,
        out_dtype: Any = default_dtype,
    ) -> te.Tensor:
        return conv(Input, Filter, stride, padding, dilation, 1, layout, "", out_dtype)

    return function


def _grouped_in(layout: str, default_dtype: str | None = None) -> Callable[..., te.Tensor]:
    def function(
        Input: te.Tensor,
        Filter: te.Tensor,
        stride: Any,
        padding: Any,
        dilation: Any,
        groups: int,
        out_dtype: Any = default_dtype,
    ) -> te.Tensor:
        return conv(Input, Filter, stride, padding, dilation, groups, layout, "", out_dtype)

    return function


conv1d_ncw, conv1d_nwc = map(_conv1d_in, ("NCW", "NWC"))
conv2d_nchw, conv2d_hwcn = map(_ungrouped_in, ("NCHW", "HWCN"))
conv2d_nhwc = _ungrouped_in("NHWC", "float32")
group_conv1d_ncw = functools.partial(_grouped_conv1d, "NCW")
group_conv1d_nwc = functools.partial(_grouped_conv1d, "NWC")
group_conv2d_nchw, group_conv2d_nhwc, conv3d_ncdhw = map(_grouped_in, ("NCHW", "NHWC", "NCDHW"))
conv3d_ndhwc = _grouped_in("NDHWC", "float32")


def _depthwise(
    data: te.Tensor, layout: str, filters: View, window: tuple[Any, Any, Any], dtype: Any
) -> te.Tensor:
    """`filters` is [channel, multiplier, height, width]."""
    if len(filters.shape) != 4:
        raise InvalidInputError(f"depthwise filters need 4 axes, but have {list(filters.shape)}")
    channels, multiplier, *extents = filters.shape
    grouped = View(
        [channels * multiplier, 1, *extents],
        lambda output, _, *at: filters.element(output // multiplier, output % multiplier, *at),
    )
    return _convolve("DepthwiseConv2d", data, layout, grouped, window, channels, dtype)


def depthwise_conv2d_nchw(
    Input: te.Tensor,
    Filter: te.Tensor,
    stride: Any,
    padding: Any,
    dilation: Any,
    out_dtype: Any = None,
) -> te.Tensor:
    """Convolves each channel with its own filters, which are [channel, multiplier, H, W]."""
    return _depthwise(Input, "NCHW", view(Filter), (stride, padding, dilation), out_dtype)


def depthwise_conv2d_nhwc(
    Input: te.Tensor,
    Filter: te.Tensor,
    stride: Any,
    padding: Any,
    dilation: Any,
    kernel_layout: str = "HWOI",
    out_dtype: Any = None,
) -> te.Tensor:
    """The same with channels last. In `kernel_layout`, O is the channel and I the multiplier."""
    filters = view(Filter).permuted(layout_order(kernel_layout, "OIHW", Filter))
    return _depthwise(Input, "NHWC", filters, (stride, padding, dilation), out_dtype)
