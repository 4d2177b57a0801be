"""Operators that rescale by statistics."""

from tvm.error import InvalidInputError
from tvm.relax._values import require_shape
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._elementwise import widened
from tvm.relax.op._parameters import Integers, Tensor, axes_of, axis_of
from tvm.relax.op._reduction import variance_of


@operator("nn.softmax")
def softmax(data: Tensor, axis: int = -1) -> Term:
    return data.apply("softmax", axis=axis_of(len(data.shape), axis))


@operator("nn.log_softmax")
def log_softmax(data: Tensor, axis: int = -1) -> Term:
    return data.apply("log_softmax", axis=axis_of(len(data.shape), axis))


def _over(name: str, x: Term, axes: tuple[int, ...], epsilon: float, *parameters: Term) -> Term:
    """The graph's operator normalizes the last axes, so these are moved there and back."""
    if not axes:
        raise InvalidInputError("it needs at least one axis")
    order = [*(axis for axis in range(len(x.shape)) if axis not in axes), *axes]
    first = len(order) - len(axes)
    result = x.transpose(*order).apply(name, *parameters, axis=first, epsilon=epsilon)
    return result.transpose(*map(order.index, range(len(order))))


def _affine(
    gamma: Term, beta: Term, shape: list[Size], center: bool, scale: bool
) -> tuple[Term, Term]:
    require_shape("gamma", gamma, shape)
    require_shape("beta", beta, shape)
    one, zero = (gamma.like(number).apply("broadcast_to", shape=shape) for number in (1, 0))
    return gamma if scale else one, beta if center else zero


def _by_channel(x: Term, axis: int, gamma: Term, beta: Term) -> Term:
    shape = [x.shape[axis]] + [1] * (len(x.shape) - 1 - axis)
    return x * gamma.cast(x.dtype).reshape(shape) + beta.cast(x.dtype).reshape(shape)


@operator("nn.layer_norm")
def layer_norm(
    data: Tensor,
    gamma: Tensor,
    beta: Tensor,
    axes: Integers,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> Term:
    chosen = axes_of(len(data.shape), axes)
    parameters = _affine(gamma, beta, [data.shape[axis] for axis in chosen], center, scale)
    return _over("layer_norm", data, chosen, epsilon, *parameters)


@operator("nn.rms_norm")
def rms_norm(data: Tensor, weight: Tensor, axes: Integers = (-1,), epsilon: float = 1e-5) -> Term:
    chosen = axes_of(len(data.shape), axes)
    require_shape("the weight", weight, [data.shape[axis] for axis in chosen])
    return _over("rms_norm", data, chosen, epsilon, weight)


@operator("nn.group_norm")
def group_norm(
    data: Tensor,
    gamma: Tensor,
    beta: Tensor,
    num_groups: int,
    channel_axis: int,
    axes: Integers,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> Term:
    shape = data.shape
    channel, *others = axes_of(len(shape), [channel_axis, *axes])
    if num_groups < 1:
        raise InvalidInputError(f"it cannot have {num_groups} groups")
    size = shape[channel] // num_groups
    message = f"the {{}} channels do not divide into {num_groups} groups"
    data.node.builder.require_equal(shape[channel], size * num_groups, message)
    x = widened(data).reshape([*shape[:channel], num_groups, size, *shape[channel + 1 :]])
    within = tuple(sorted([channel + 1, *(axis + (axis > channel) for axis in others)]))
    x = _over("layer_norm", x, within, epsilon, x.like(1), x.like(0)).reshape(shape)
    parameters = _affine(gamma, beta, [shape[channel]], center, scale)
    return _by_channel(x, channel, *parameters).cast(data.dtype)


@operator("nn.instance_norm")
def instance_norm(
    data: Tensor,
    gamma: Tensor,
    beta: Tensor,
    channel_axis: int,
    axes: Integers,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> Term:
    channel, *others = axes_of(len(data.shape), [channel_axis, *axes])
    x = widened(data)
    x = _over("layer_norm", x, tuple(others), epsilon, x.like(1), x.like(0))
    parameters = _affine(gamma, beta, [data.shape[channel]], center, scale)
    return _by_channel(x, channel, *parameters).cast(data.dtype)


@operator("nn.batch_norm")
def batch_norm(
    data: Tensor,
    gamma: Tensor,
    beta: Tensor,
    moving_mean: Tensor,
    moving_var: Tensor,
    axis: int,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
    momentum: float = 0.1,
    training: bool = True,
) -> tuple[Term, Term, Term]:
    """Gives the result and the next moving statistics. With `training` it uses the batch's own."""
    rank = len(data.shape)
    channel = axis_of(rank, axis)
    others = tuple(each for each in range(rank) if each != channel)
    used = moving = [moving_mean, moving_var]
    for each in moving:
        require_shape("a moving statistic", each, [data.shape[channel]])
    if training:
        used = [widened(data).apply("mean", axes=others), variance_of(data, others, False)]
        pairs = zip(moving, used, strict=True)
        moving = [old * (1 - momentum) + new.cast(old.dtype) * momentum for old, new in pairs]
    parameters = _affine(gamma, beta, [data.shape[channel]], center, scale)
    # The graph's operator has its channels second.
    order = [*others[:1], channel, *others[1:]]
    x = data.transpose(*order) if others else data.reshape([1, *data.shape])
    x = x.apply("batch_norm", *parameters, *used, epsilon=epsilon)
    result = x.transpose(*map(order.index, range(rank))) if others else x.reshape(data.shape)
    return result, moving[0], moving[1]
