"""Layers that rescale by statistics."""

from collections.abc import Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.expr import Expr, TupleWrapper
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, per_channel, shape_of, within

__all__ = ["batch_norm", "group_norm", "instance_norm", "l2_normalize", "layer_norm", "lrn"]


@operator("nn.batch_norm", 5)
def _batch_norm(
    data: Any,
    gamma: Any,
    beta: Any,
    moving_mean: Any,
    moving_var: Any,
    axis: int,
    epsilon: float,
    center: bool,
    scale: bool,
) -> Any:
    vectors = [per_channel(each, data, axis) for each in (gamma, beta, moving_mean, moving_var)]
    return relax.op.nn.batch_norm(data, *vectors, axis, epsilon, center, scale, training=False)


def batch_norm(
    data: Expr,
    gamma: Expr,
    beta: Expr,
    moving_mean: Expr,
    moving_var: Expr,
    axis: int = 1,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> TupleWrapper:
    """The normalized data, and the moving mean and variance as they were."""
    call = _batch_norm(data, gamma, beta, moving_mean, moving_var, axis, epsilon, center, scale)
    return TupleWrapper(call, 3)


@operator("nn.layer_norm", 3)
def layer_norm(
    data: Any,
    gamma: Any,
    beta: Any,
    axis: int = -1,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> Any:
    gamma, beta = (per_channel(each, data, axis) for each in (gamma, beta))
    return relax.op.nn.layer_norm(data, gamma, beta, [axis], epsilon, center, scale)


def _group_norm(data: Any, vectors: Sequence[Any], groups: Any, axis: int, *options: Any) -> Any:
    gamma, beta = (per_channel(each, data, axis) for each in vectors)
    axis = within(data, axis)
    others = [each for each in range(1, len(shape_of(data))) if each != axis]
    return relax.op.nn.group_norm(data, gamma, beta, groups, axis, others, *options)


@operator("nn.group_norm", 3)
def group_norm(
    data: Any,
    gamma: Any,
    beta: Any,
    num_groups: int,
    axis: int = 1,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> Any:
    return _group_norm(data, [gamma, beta], num_groups, axis, epsilon, center, scale)


@operator("nn.instance_norm", 3)
def instance_norm(
    data: Any,
    gamma: Any,
    beta: Any,
    axis: int = 1,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
) -> Any:
    channels = shape_of(data)[within(data, axis)]
    return _group_norm(data, [gamma, beta], channels, axis, epsilon, center, scale)


@operator("nn.lrn")
def lrn(
    data: Any,
    size: int = 5,
    axis: int = 1,
    bias: float = 2,
    alpha: float = 0.00001,
    beta: float = 0.75,
) -> Any:
    return by_topi(topi.nn.lrn, data, size, axis, alpha, beta, bias)


@operator("nn.l2_normalize")
def l2_normalize(data: Any, eps: float, axis: Sequence[int] | None = None) -> Any:
    op = relax.op
    total = op.sum(op.square(data), axis, True)
    return op.divide(data, op.sqrt(op.maximum(total, relax.const(eps, dtype_of(data)))))
