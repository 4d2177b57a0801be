"""Operators that rescale by statistics."""

from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.topi._definition import View, apply, axes_of, axis_of, inverse, view
from tvm.topi._elementwise import identity


def _normalized(
    operator: str, data: te.Tensor, parameters: Sequence[Any], axis: Any, epsilon: float
) -> te.Tensor:
    axes = sorted(axes_of(axis, data.ndim))
    order = [*(each for each in range(data.ndim) if each not in axes), *axes]
    return apply(
        operator,
        [view(data).permuted(order), *parameters],
        f"T_{operator}",
        order=inverse(order),
        axis=data.ndim - len(axes),
        epsilon=float(epsilon),
    )


def layer_norm(
    data: te.Tensor, gamma: te.Tensor, beta: te.Tensor | None, axis: Any, epsilon: float = 1e-5
) -> te.Tensor:
    """Standardizes over the axes, whose shape `gamma` and `beta` have."""
    return _normalized("layer_norm", data, [gamma, 0 if beta is None else beta], axis, epsilon)


def rms_norm(data: te.Tensor, weight: te.Tensor, axis: Any, epsilon: float = 1e-5) -> te.Tensor:
    """Divides by the root mean square over the axes, whose shape `weight` has."""
    return _normalized("rms_norm", data, [weight], axis, epsilon)


def group_norm(
    data: te.Tensor,
    gamma: te.Tensor,
    beta: te.Tensor,
    num_groups: Any,
    channel_axis: int,
    axes: Any,
    epsilon: float = 1e-5,
) -> Any:
    """Standardizes over `axes` and each group of channels. Each channel has a scale and a bias."""
    channel, inner = axis_of(channel_axis, data.ndim), axes_of(axes, data.ndim)
    channels = data.shape[channel]
    width = te.const(1) if channels.same_as(num_groups) else channels // num_groups
    left_over = channels - width * num_groups
    if channel in inner or (isinstance(left_over, tir.IntImm) and int(left_over) != 0):
        raise InvalidInputError(
            f"group_norm: {data} has no {num_groups} groups on axis {channel}, apart from {axes}"
        )
    outer = [each for each in range(data.ndim) if each != channel and each not in inner]
    at = len(outer)
    source = view(data).permuted([*outer, channel, *inner])
    grouped = View(
        [*source.shape[:at], num_groups, width, *source.shape[at + 1 :]],
        lambda *i: source.element(*i[:at], i[at] * width + i[at + 1], *i[at + 2 :]),
    )

    def by_group(values: te.Tensor) -> View:
        shape = [num_groups, width, *[1] * len(inner)]
        return View(shape, lambda group, member, *_: values(group * width + member))

    operands = [grouped, by_group(gamma), by_group(beta)]
    result = apply("layer_norm", operands, "T_groups", axis=at + 1, epsilon=float(epsilon))

    def element(*i: Any) -> Any:
        place = i[channel] // width, i[channel] % width
        return result(*(i[each] for each in outer), *place, *(i[each] for each in inner))

    return te.compute(data.shape, element, "T_group_norm")


def instance_norm(
    data: te.Tensor,
    gamma: te.Tensor,
    beta: te.Tensor,
    channel_axis: int,
    axis: Any,
    epsilon: float = 1e-5,
) -> Any:
    """`group_norm`, with a group for each channel."""
    channels = data.shape[axis_of(channel_axis, data.ndim)]
    return group_norm(data, gamma, beta, channels, channel_axis, axis, epsilon)


def _channels_second(data: te.Tensor, axis: int) -> list[int]:
    order = list(range(data.ndim))
    order.insert(1, order.pop(axis_of(axis, data.ndim)))
    return order


def batch_norm(
    data: te.Tensor,
    gamma: te.Tensor,
    beta: te.Tensor,
    moving_mean: te.Tensor,
    moving_var: te.Tensor,
    axis: int | None = None,
    epsilon: float | None = None,
    center: bool | None = None,
    scale: bool | None = None,
    training: bool | None = None,
    momentum: float | None = None,
) -> list[te.Tensor]:
    """For inference. Gives the result, and copies of the mean and the variance."""
    if training:
        raise UnsupportedError("batch_norm: training is not supported")
    order = _channels_second(data, 1 if axis is None else axis)
    factor = gamma if scale in (None, True) else View(moving_mean.shape, lambda _: te.const(1))
    offset = beta if center in (None, True) else View(moving_mean.shape, lambda _: te.const(0))
    result = apply(
        "batch_norm",
        [view(data).permuted(order), factor, offset, moving_mean, moving_var],
        "T_batch_norm",
        order=inverse(order),
        epsilon=1e-5 if epsilon is None else float(epsilon),
    )
    return [result, identity(moving_mean), identity(moving_var)]


def lrn(
    data: te.Tensor,
    size: int,
    axis: int = 1,
    alpha: float = 0.0001,
    beta: float = 0.75,
    bias: float = 2,
) -> te.Tensor:
    """Divides by (bias + alpha * the mean square of `size` neighbouring channels) ** beta.

    An even `size` reaches one channel further forward than back, as in ONNX.
    """
    order = _channels_second(data, axis)
    return apply(
        "local_response_norm",
        [view(data).permuted(order)],
        "T_lrn",
        order=inverse(order),
        size=size,
        alpha=float(alpha),
        beta=float(beta),
        bias=float(bias),
    )
