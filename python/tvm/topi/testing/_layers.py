"""Products and normalizations."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

__all__ = [
    "batch_matmul",
    "dense",
    "group_norm_python",
    "l2_normalize_python",
    "layer_norm_python",
    "log_softmax_python",
    "lrn_python",
    "nll_loss",
    "rms_norm_python",
    "softmax_python",
]

Array = NDArray[Any]


def batch_matmul(
    x: Array, y: Array, out_dtype: Any = None, trans_x: bool = False, trans_y: bool = True
) -> Any:
    a, b = x.swapaxes(-1, -2) if trans_x else x, y.swapaxes(-1, -2) if trans_y else y
    return a.astype(out_dtype or x.dtype) @ b.astype(out_dtype or x.dtype)


def dense(
    x: Array,
    y: Array,
    bias: Array,
    use_bias: bool = False,
    use_relu: bool = False,
    out_dtype: Any = None,
) -> Any:
    """`y` has a row for each unit."""
    result = batch_matmul(x, y, out_dtype) + (bias if use_bias else 0)
    return np.maximum(result, 0) if use_relu else result


def log_softmax_python(a_np: Array, axis: int = 1) -> Any:
    wide = a_np.astype("float64")
    return (wide - np.logaddexp.reduce(wide, axis, keepdims=True)).astype(a_np.dtype)


def softmax_python(a_np: Array, axis: int = 1) -> Any:
    return np.exp(log_softmax_python(a_np.astype("float64"), axis)).astype(a_np.dtype)


def _by_root_mean_square(x: Array, axis: Any, epsilon: float) -> Any:
    return x / np.sqrt(np.square(x, dtype="float64").mean(axis, keepdims=True) + epsilon)


def _standardized(x: Array, axis: Any, epsilon: float) -> Any:
    return _by_root_mean_square(x - x.mean(axis, "float64", keepdims=True), axis, epsilon)


def _axes(axis: Any) -> Any:
    return tuple(axis) if isinstance(axis, list) else axis


def layer_norm_python(
    data: Array, gamma: Array, beta: Array | None, axis: Any, epsilon: float = 1e-5
) -> Any:
    result = _standardized(data, _axes(axis), epsilon) * gamma + (0 if beta is None else beta)
    return result.astype(data.dtype)


def rms_norm_python(data: Array, weight: Array, axis: Any, epsilon: float = 1e-5) -> Any:
    return (_by_root_mean_square(data, _axes(axis), epsilon) * weight).astype(data.dtype)


def group_norm_python(
    data: Array,
    gamma: Array,
    beta: Array,
    num_groups: int,
    channel_axis: int,
    axes: Any,
    epsilon: float = 1e-5,
) -> Any:
    groups = np.split(data, num_groups, channel_axis)
    standardized = [_standardized(each, (channel_axis, *axes), epsilon) for each in groups]
    channels_last = np.moveaxis(np.concatenate(standardized, channel_axis), channel_axis, -1)
    return np.moveaxis(channels_last * gamma + beta, -1, channel_axis).astype(data.dtype, order="C")


def l2_normalize_python(a_np: Array, eps: float, axis: Any = None) -> Any:
    return a_np / np.sqrt(np.maximum(np.square(a_np).sum(_axes(axis), keepdims=True), eps))


def lrn_python(a_np: Array, size: int, axis: int, bias: float, alpha: float, beta: float) -> Any:
    border = [(0, 0)] * a_np.ndim
    border[axis] = ((size - 1) // 2, size // 2)
    squares = sliding_window_view(np.pad(np.square(a_np, dtype="float64"), border), size, axis)
    return (a_np / (bias + alpha * squares.mean(-1)) ** beta).astype(a_np.dtype)


def nll_loss(
    predictions: Array,
    targets: Array,
    weights: Array,
    reduction: str = "mean",
    ignore_index: int = -100,
) -> Any:
    counts = targets != ignore_index
    classes = targets * counts
    shares = weights[classes] * counts
    losses = -np.take_along_axis(predictions, classes[:, None], 1)[:, 0] * shares
    if reduction == "none":
        return losses
    return losses.sum(dtype="float64") / (shares.sum(dtype="float64") if reduction == "mean" else 1)
