"""Activations, softmax and its loss."""

import math
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._composition import composed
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


def softplus(x: te.Tensor, beta: float = 1.0, threshold: float = 20.0) -> Any:
    """log(1 + exp(beta * x)) / beta, or `x` where beta * x is above the threshold."""
    return composed("softplus", lambda op, data: op.nn.softplus(data, beta, threshold), x)


def softmax(x: te.Tensor, axis: int = -1) -> te.Tensor:
    """exp(x), scaled to sum to 1 along an axis."""
    names = {
        "largest": "T_softmax_maxelem",
        "exponential": "T_softmax_exp",
        "sum": "T_softmax_expsum",
    }
    return apply("softmax", [x], "T_softmax_norm", stage_names=names, axis=axis_of(axis, x.ndim))


fast_softmax = softmax


def log_softmax(x: te.Tensor, axis: int = -1) -> te.Tensor:
    """The logarithm of `softmax`."""
    return apply("log_softmax", [x], "T_log_softmax", axis=axis_of(axis, x.ndim))


def nll_loss(
    predictions: te.Tensor,
    targets: te.Tensor,
    weights: te.Tensor,
    reduction: str,
    ignore_index: int,
) -> Any:
    """Minus the weighted prediction of each target's class: their "mean", "sum" or "none"."""
    operands = predictions, targets, weights
    return composed(
        "nll_loss", lambda op, *x: op.nn.nll_loss(*x, reduction, ignore_index), *operands
    )


def flatten(data: te.Tensor) -> te.Tensor:
    """A matrix with a row for each index of the first axis."""
    return reshape(data, [data.shape[axis_of(0, data.ndim)], math.prod(data.shape[1:])])
