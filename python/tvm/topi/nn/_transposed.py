"""Transposed convolutions. Their filters have the input's channels first."""

from typing import Any

from tvm import te
from tvm.topi._composition import composed
from tvm.topi.nn._window import spatial_axes, window_pads


def group_conv2d_transpose_nchw(
    data: te.Tensor,
    kernel: te.Tensor,
    stride: Any,
    padding: Any,
    out_dtype: Any,
    output_padding: Any,
    groups: int,
) -> Any:
    """The gradient of a convolution, with respect to its input."""
    name = f"conv{len(spatial_axes(data))}d_transpose"
    window = stride, window_pads(padding, kernel.shape[2:]), output_padding

    def compute(op: Any, x: Any, filters: Any) -> Any:
        return getattr(op.nn, name)(x, filters, *window, groups=groups, out_dtype=out_dtype)

    return composed(name, compute, data, kernel)


def conv1d_transpose_ncw(
    data: te.Tensor,
    kernel: te.Tensor,
    stride: Any,
    padding: Any,
    out_dtype: Any,
    output_padding: Any,
) -> Any:
    """The same with one group."""
    return group_conv2d_transpose_nchw(data, kernel, stride, padding, out_dtype, output_padding, 1)


def conv2d_transpose_nchw(
    Input: te.Tensor,
    Filter: te.Tensor,
    strides: Any,
    padding: Any,
    out_dtype: Any,
    output_padding: Any,
) -> Any:
    """The same with one group."""
    return conv1d_transpose_ncw(Input, Filter, strides, padding, out_dtype, output_padding)


group_conv1d_transpose_ncw = group_conv3d_transpose_ncdhw = group_conv2d_transpose_nchw
conv3d_transpose_ncdhw = conv2d_transpose_nchw
