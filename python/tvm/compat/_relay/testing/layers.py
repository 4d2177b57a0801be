"""Layers that make variables for the weights that they are not given, named after `name`."""

from typing import Any

from tvm.compat import _relay as relay
from tvm.error import InvalidInputError

__all__ = ["batch_norm_infer", "conv2d", "conv2d_transpose", "conv_kernel_layout", "dense_add_bias"]


def _variables(name: str | None, **given: Any) -> list[Any]:
    return [each or relay.var(f"{name}_{role}") for role, each in given.items()]


def batch_norm_infer(
    data: Any,
    gamma: Any = None,
    beta: Any = None,
    moving_mean: Any = None,
    moving_var: Any = None,
    *,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    vectors = _variables(
        name, gamma=gamma, beta=beta, moving_mean=moving_mean, moving_var=moving_var
    )
    return relay.nn.batch_norm(data, *vectors, **kwargs)[0]


def conv2d(data: Any, weight: Any = None, *, name: str | None = None, **kwargs: Any) -> Any:
    return relay.nn.conv2d(data, *_variables(name, weight=weight), **kwargs)


def conv2d_transpose(
    data: Any, weight: Any = None, *, name: str | None = None, **kwargs: Any
) -> Any:
    return relay.nn.conv2d_transpose(data, *_variables(name, weight=weight), **kwargs)


def dense_add_bias(
    data: Any,
    weight: Any = None,
    bias: Any = None,
    units: int | None = None,
    *,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    weight, bias = _variables(name, weight=weight, bias=bias)
    return relay.nn.bias_add(relay.nn.dense(data, weight, units, **kwargs), bias, axis=-1)


def conv_kernel_layout(data_layout: str, is_depthwise: bool = False) -> str:
    """The usual one beside the data's."""
    if data_layout not in ("NCHW", "NHWC"):
        raise InvalidInputError(f'the layout is {data_layout!r}, but must be "NCHW" or "NHWC"')
    return "OIHW" if data_layout == "NCHW" else "HWOI" if is_depthwise else "HWIO"


def square_conv(data: Any, name: str, channels: int, size: int, stride: int, layout: str) -> Any:
    """It pads by half its size."""
    return conv2d(
        data,
        name=name,
        channels=channels,
        kernel_size=(size, size),
        strides=(stride, stride),
        padding=(size // 2, size // 2),
        data_layout=layout,
        kernel_layout=conv_kernel_layout(layout),
    )


def classifier(features: Any, name: str, num_classes: int) -> Any:
    """The function that ends in the classes' probabilities."""
    scores = dense_add_bias(features, units=num_classes, name=name)
    result = relay.nn.softmax(scores)
    return relay.Function(relay.analysis.free_vars(result), result)
