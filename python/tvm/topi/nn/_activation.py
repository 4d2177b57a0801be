"""Activations, and softmax."""

import math

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._definition import View, apply, axis_of
from tvm.topi._transform import reshape


def along(axis: int, rank: int, values: te.Tensor) -> View:
    """A vector, as what broadcasts along one axis of a tensor of that rank."""
    if values.ndim != 1:
        raise InvalidInputError(f"expected one number for each channel, but got {values}")
    return View([*values.shape, *[1] * (rank - axis - 1)], lambda index, *_: values[index])


def relu(x: te.Tensor) -> te.Tensor:
    """max(x, 0)"""
    return apply("relu", [x], "compute")


def leaky_relu(x: te.Tensor, alpha: float) -> te.Tensor:
    """`x`, times `alpha` where it is negative."""
    return apply("leaky_relu", [x], "compute", alpha=float(alpha))


def prelu(x: te.Tensor, slope: te.Tensor, axis: int = 1) -> te.Tensor:
    """`leaky_relu`, with a slope for each index of an axis."""
    return apply("prelu", [x, along(axis_of(axis, x.ndim), x.ndim, slope)], "compute")


def softmax(x: te.Tensor, axis: int = -1) -> te.Tensor:
    """exp(x), scaled to sum to 1 along an axis."""
    names = {
        "largest": "T_softmax_maxelem",
        "exponential": "T_softmax_exp",
        "sum": "T_softmax_expsum",
    }
    return apply("softmax", [x], "T_softmax_norm", stage_names=names, axis=axis_of(axis, x.ndim))


def log_softmax(x: te.Tensor, axis: int = -1) -> te.Tensor:
    """The logarithm of `softmax`."""
    return apply("log_softmax", [x], "T_log_softmax", axis=axis_of(axis, x.ndim))


def flatten(data: te.Tensor) -> te.Tensor:
    """A matrix with a row for each index of the first axis."""
    return reshape(data, [data.shape[axis_of(0, data.ndim)], math.prod(data.shape[1:])])
