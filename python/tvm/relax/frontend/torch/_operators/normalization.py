"""Softmax and the normalizations. Only a backward pass reads their statistics, so none is given."""

from typing import NoReturn

import torch

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._call import (
    Call,
    Converter,
    at_least_vector,
    axis_of,
    broadcast,
    fixed,
    table,
    widened,
)
from tvm.relax.frontend.torch._tensors import arithmetic_dtype


def along_axis(operator: str) -> Converter:
    """The last argument only chooses the result's type."""
    return lambda call, x, dim, _: at_least_vector(x.cast(call.dtype)).apply(
        operator, axis=axis_of(x, dim)
    )


def _affine(x: Term, weight: Term | None, bias: Term | None) -> tuple[Term, Term]:
    return weight or x.like(1), bias or x.like(0)


def layer_norm(
    call: Call,
    x: Term,
    shape: list[Size],
    weight: Term | None,
    bias: Term | None,
    epsilon: float,
    use_cudnn: bool = False,
) -> Term:
    axis = x.value.rank - len(shape)
    x = x.cast(call.dtype)
    return x.apply(
        "layer_norm", *_affine(x, weight, bias), axis=axis, epsilon=float(fixed(epsilon))
    )


def rms_norm(
    call: Call, x: Term, shape: list[Size], weight: Term | None, epsilon: float | None
) -> Term:
    if epsilon is None:
        epsilon = torch.finfo(getattr(torch, arithmetic_dtype(x.dtype))).eps
    axis = x.value.rank - len(shape)
    return x.apply("rms_norm", weight or x.like(1), axis=axis, epsilon=float(fixed(epsilon)))


def group_norm(
    call: Call,
    x: Term,
    groups: int,
    weight: Term | None,
    bias: Term | None,
    epsilon: float,
    use_cudnn: bool = False,
) -> Term:
    batch, channels, *image = x.shape
    split = [groups, channels // groups]
    weight, bias = (each and each.reshape(split + [1] * len(image)) for each in (weight, bias))
    grouped = x.reshape([batch, *split, *image])
    return layer_norm(call, grouped, grouped.shape[2:], weight, bias, epsilon).reshape(x.shape)


def native_group_norm(
    call: Call,
    x: Term,
    weight: Term | None,
    bias: Term | None,
    batch: Size,
    channels: Size,
    pixels: Size,
    groups: int,
    epsilon: float,
) -> list[Term]:
    rows = x.reshape([batch, channels, pixels])
    return [group_norm(call, rows, groups, weight, bias, epsilon).reshape(x.shape)]


def batch_norm(
    call: Call,
    x: Term,
    weight: Term | None,
    bias: Term | None,
    mean: Term,
    variance: Term,
    momentum: float,
    epsilon: float,
) -> list[Term]:
    """Momentum is for running statistics, which stay as they are."""
    affine = [broadcast(each, x.shape[1:2]) for each in _affine(x, weight, bias)]
    return [x.apply("batch_norm", *affine, mean, variance, epsilon=float(fixed(epsilon)))]


def batch_norm_by_batch(
    call: Call,
    x: Term,
    weight: Term | None,
    bias: Term | None,
    training: bool,
    momentum: float,
    epsilon: float,
) -> list[Term]:
    if not training:
        raise InvalidInputError("outside training it needs running statistics")
    if x.shape[0] == 1 and isinstance(x.shape[1], int):
        return [group_norm(call, x, x.shape[1], weight, bias, epsilon)]
    wide, axes = widened(x), (0, *range(2, x.value.rank))
    mean = wide.apply("mean", axes=axes, keepdims=True)
    deviation = wide - mean
    variance = (deviation * deviation).apply("mean", axes=axes)
    return batch_norm(
        call, x, weight, bias, mean.reshape(variance.shape), variance, momentum, epsilon
    )


def refuse_training(call: Call, *arguments: object) -> NoReturn:
    raise UnsupportedError("it updates its running statistics. Call eval() on the model first")


CONVERTERS = table(
    {
        "_native_batch_norm_legit_functional": refuse_training,
        "_log_softmax": along_axis("log_softmax"),
        "_native_batch_norm_legit.no_stats": batch_norm_by_batch,
        "_native_batch_norm_legit_no_training": batch_norm,
        "_softmax": along_axis("softmax"),
        "group_norm": group_norm,
        "layer_norm": layer_norm,
        "native_group_norm": native_group_norm,
        "native_layer_norm": lambda *arguments: [layer_norm(*arguments)],
        "rms_norm": rms_norm,
    }
)
