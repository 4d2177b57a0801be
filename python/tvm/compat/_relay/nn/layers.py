"""Products, activations and normalizations."""

import math
from collections.abc import Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.expr import Expr, TupleWrapper, operator
from tvm.compat._relay.translation import dtype_of, shape_of, shaped
from tvm.error import InvalidInputError

__all__ = [
    "batch_flatten",
    "batch_matmul",
    "batch_norm",
    "bias_add",
    "dense",
    "dropout",
    "group_norm",
    "instance_norm",
    "layer_norm",
    "leaky_relu",
    "log_softmax",
    "matmul",
    "prelu",
    "relu",
    "softmax",
]


def _transposed(matrices: Any, is_wanted: bool) -> Any:
    rank = len(shape_of(matrices))
    order = [*range(rank - 2), rank - 1, rank - 2]
    return relax.op.permute_dims(matrices, order) if is_wanted else matrices


def _per_channel(vector: Any, data: Any, axis: int) -> Any:
    return shaped(vector, [shape_of(data)[_within(data, axis)]], dtype_of(data))


def _within(data: Any, axis: int) -> int:
    rank = len(shape_of(data))
    if not -rank <= axis < rank:
        raise InvalidInputError(f"the shape {shape_of(data)} has no axis {axis}")
    return axis % rank


def _along(vector: Any, data: Any, axis: int) -> Any:
    """A vector, shaped to broadcast along that axis of the data."""
    vector = _per_channel(vector, data, axis)
    trailing = len(shape_of(data)) - 1 - _within(data, axis)
    return relax.op.reshape(vector, [*shape_of(vector), *[1] * trailing])


@operator("nn.dense", 2)
def dense(data: Any, weight: Any, units: int | None = None, out_dtype: str = "") -> Any:
    weight = shaped(weight, [units, shape_of(data)[-1]], dtype_of(data))
    if units is not None and shape_of(weight)[0] != units:
        raise InvalidInputError(f"units is {units}, but the weight is {shape_of(weight)}")
    return relax.op.matmul(data, _transposed(weight, True), out_dtype or None)


@operator("nn.matmul", 2)
def matmul(
    tensor_a: Any,
    tensor_b: Any,
    units: int | None = None,
    out_dtype: str = "",
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> Any:
    """`units` only repeats the second tensor's shape."""
    a, b = _transposed(tensor_a, transpose_a), _transposed(tensor_b, transpose_b)
    return relax.op.matmul(a, b, out_dtype or None)


@operator("nn.batch_matmul", 2)
def batch_matmul(
    tensor_a: Any,
    tensor_b: Any,
    out_dtype: str = "",
    transpose_a: bool = False,
    transpose_b: bool = True,
) -> Any:
    a, b = _transposed(tensor_a, transpose_a), _transposed(tensor_b, transpose_b)
    return relax.op.matmul(a, b, out_dtype or None)


@operator("nn.bias_add", 2)
def bias_add(data: Any, bias: Any, axis: int = 1) -> Any:
    return relax.op.add(data, _along(bias, data, axis))


@operator("nn.batch_flatten")
def batch_flatten(data: Any) -> Any:
    batch, *rest = shape_of(data)
    return relax.op.reshape(data, [batch, math.prod(rest)])


@operator("nn.dropout")
def dropout(data: Any, rate: float = 0.5) -> Any:
    """Relay builds for inference, where nothing is dropped."""
    return data


@operator("nn.relu")
def relu(data: Any) -> Any:
    return relax.op.nn.relu(data)


@operator("nn.leaky_relu")
def leaky_relu(data: Any, alpha: float = 0.01) -> Any:
    return relax.op.nn.leakyrelu(data, alpha)


@operator("nn.prelu", 2)
def prelu(data: Any, alpha: Any, axis: int = 1) -> Any:
    is_positive = relax.op.greater(data, relax.const(0, dtype_of(data)))
    return relax.op.where(is_positive, data, relax.op.multiply(data, _along(alpha, data, axis)))


@operator("nn.softmax")
def softmax(data: Any, axis: int = -1) -> Any:
    return relax.op.nn.softmax(data, axis)


@operator("nn.log_softmax")
def log_softmax(data: Any, axis: int = -1) -> Any:
    return relax.op.nn.log_softmax(data, axis)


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
    vectors = [_per_channel(each, data, axis) for each in (gamma, beta, moving_mean, moving_var)]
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
    gamma, beta = (_per_channel(each, data, axis) for each in (gamma, beta))
    return relax.op.nn.layer_norm(data, gamma, beta, [axis], epsilon, center, scale)


def _group_norm(data: Any, vectors: Sequence[Any], groups: Any, axis: int, *options: Any) -> Any:
    gamma, beta = (_per_channel(each, data, axis) for each in vectors)
    axis = _within(data, axis)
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
    channels = shape_of(data)[_within(data, axis)]
    return _group_norm(data, [gamma, beta], channels, axis, epsilon, center, scale)
