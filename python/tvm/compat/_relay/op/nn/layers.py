"""Products and activations."""

import math
from typing import Any

from tvm import relax
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import dtype_of, per_channel, shape_of, shaped, typed, within
from tvm.error import InvalidInputError

__all__ = [
    "batch_flatten",
    "batch_matmul",
    "bias_add",
    "dense",
    "dropout",
    "fast_softmax",
    "leaky_relu",
    "log_softmax",
    "matmul",
    "nll_loss",
    "prelu",
    "relu",
    "softmax",
]


def _transposed(matrices: Any, is_wanted: bool) -> Any:
    rank = len(shape_of(matrices))
    order = [*range(rank - 2), rank - 1, rank - 2]
    return relax.op.permute_dims(matrices, order) if is_wanted else matrices


def _along(vector: Any, data: Any, axis: int) -> Any:
    """A vector, shaped to broadcast along that axis of the data."""
    vector = per_channel(vector, data, axis)
    trailing = len(shape_of(data)) - 1 - within(data, axis)
    return relax.op.reshape(vector, [*shape_of(vector), *[1] * trailing])


@operator("nn.dense", 2)
def dense(data: Any, weight: Any, units: int | None = None, out_dtype: str = "") -> Any:
    weight = shaped(weight, [units, shape_of(data)[within(data, -1)]], dtype_of(data))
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
    a = typed(_transposed(tensor_a, transpose_a))
    sizes = [shape_of(a)[within(a, -1)], units]
    weight = shaped(tensor_b, sizes[::-1] if transpose_b else sizes, dtype_of(a))
    b = typed(_transposed(weight, transpose_b))
    if units is not None and isinstance(columns := shape_of(b)[-1], int) and columns != units:
        raise InvalidInputError(f"units is {units}, but the weight is {shape_of(weight)}")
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
    batch, rest = shape_of(data)[within(data, 0)], shape_of(data)[1:]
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


@operator("nn.nll_loss", 3)
def nll_loss(
    predictions: Any, targets: Any, weights: Any, reduction: str = "mean", ignore_index: int = -100
) -> Any:
    return relax.op.nn.nll_loss(predictions, targets, weights, reduction, ignore_index)


fast_softmax = softmax
