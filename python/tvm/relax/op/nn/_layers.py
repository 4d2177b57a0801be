"""Activations, attention, padding and losses."""

import math
from typing import Any

from tvm._compiler import larger_size
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._values import require_shape
from tvm.relax.frontend._lowering.emitter import product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._elementwise import SAME_AS_OURS, widened
from tvm.relax.op._manipulation import repeated
from tvm.relax.op._parameters import (
    Axis,
    Counts,
    OptionalTensor,
    Real,
    Tensor,
    Text,
    axis_of,
    choice,
)

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}

SAME_AS_OURS["relu"] = "relax.nn.relu"


@operator("nn.relu")
def relu(data: Tensor) -> Term:
    return data.apply("relu")


@operator("nn.relu6")
def relu6(data: Tensor) -> Term:
    return data.at_least(0).at_most(6)


@operator("nn.leakyrelu")
def leakyrelu(data: Tensor, alpha: float = 0.01) -> Term:
    return data.apply("leaky_relu", alpha=alpha)


@operator("nn.prelu")
def prelu(data: Tensor, alpha: Tensor, axis: int = 1) -> Term:
    trailing = len(data.shape) - 1 - axis_of(len(data.shape), axis)
    return data.apply("prelu", alpha.reshape([product(alpha.shape)] + [1] * trailing))


@operator("nn.gelu")
def gelu(data: Tensor) -> Term:
    return data.apply("gelu", approximate=False)


@operator("nn.gelu_tanh")
def gelu_tanh(data: Tensor) -> Term:
    return data.apply("gelu", approximate=True)


@operator("nn.silu")
def silu(data: Tensor) -> Term:
    return data.apply("swish", alpha=1.0)


@operator("nn.selu")
def selu(data: Tensor) -> Term:
    """The constants are those of Klambauer and others."""
    return data.apply("selu", alpha=1.6732632423543772, gamma=1.0507009873554805)


@operator("nn.softplus")
def softplus(data: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Term:
    scaled = widened(data) * beta
    return data.where(scaled > threshold, (scaled.apply("softplus") / beta).cast(data.dtype))


@operator("nn.dropout")
def dropout(data: Tensor, rate: float = 0.5) -> tuple[Term, Term]:
    """As in inference: the data, and a mask of ones."""
    return data, data.like(1).apply("broadcast_to", shape=data.shape)


@operator("nn.pad")
def pad(
    data: Tensor, pad_width: Counts, pad_mode: str = "constant", pad_value: float = 0.0
) -> Term:
    """`pad_width` has the padding before and after each axis in turn."""
    if not isinstance(pad_width, tuple) or len(pad_width) != 2 * len(data.shape):
        raise InvalidInputError(f"pad_width is {pad_width}, but needs two sizes for each axis")
    mode = _PAD_MODES[choice("pad_mode", pad_mode, list(_PAD_MODES))]
    fill = [data.like(pad_value)] if mode == "constant" else []
    return data.apply("pad", *fill, pads=[*pad_width[::2], *pad_width[1::2]], mode=mode)


@operator("nn.batch_flatten")
def batch_flatten(data: Tensor) -> Term:
    return data.reshape([product(data.shape[:1]), product(data.shape[1:])])


@operator("nn.pixel_shuffle")
def pixel_shuffle(data: Tensor, upscale_factor: int) -> Term:
    if len(data.shape) < 3 or upscale_factor < 1:
        raise InvalidInputError(f"it cannot scale the shape {data.shape} by {upscale_factor}")
    (*batch, channels, height, width), factor = data.shape, upscale_factor
    depth = channels // (factor * factor)
    blocks = data.reshape([product(batch), depth, factor, factor, height, width])
    return blocks.transpose(0, 1, 4, 2, 5, 3).reshape(
        [*batch, depth, height * factor, width * factor]
    )


@operator("nn.attention")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    bias: OptionalTensor = None,
    scale: Real = None,
    causal_mask: Text = None,
    window_size: Axis = None,
) -> Term:
    """Each is [batch, position, head, depth]. Several query heads may share a head of keys."""
    if window_size is not None:
        raise UnsupportedError("window_size is not supported. Pass a bias of 0 and -inf")
    if any(len(each.shape) != 4 for each in (query, key, value)):
        raise InvalidInputError("the query, key and value must have four dimensions")
    (_, queries, heads, depth), (_, keys, key_heads, _) = query.shape, key.shape
    if scale is None and not isinstance(depth, int):
        raise UnsupportedError("with a symbolic depth, scale must be given")
    q, k, v = (each.transpose(0, 2, 1, 3) for each in (query, key, value))
    if key_heads != 0 and heads - key_heads != 0:
        k, v = (repeated(each, heads // key_heads, 1) for each in (k, v))
    if choice("causal_mask", causal_mask, (None, "TopLeft", "BottomRight")):
        # Apache TVM takes the distance, also where there are more queries than keys.
        lead = larger_size(keys - queries, queries - keys) if causal_mask == "BottomRight" else 0
        is_seen = Term.count(q.node, keys, 1, 2) <= Term.count(q.node, queries, 0, 2) + lead
        bias = (bias or q.like(0)).where(is_seen, -math.inf)
    factor = 1 / math.sqrt(depth or 1) if scale is None else scale  # type: ignore[arg-type]
    return q.apply("attention", k, v, *[bias] if bias else [], scale=factor).transpose(0, 2, 1, 3)


attention_bias = attention


@operator("nn.cross_entropy_with_logits")
def cross_entropy_with_logits(predictions: Tensor, labels: Tensor) -> Term:
    """`-sum(predictions * labels)`, divided by the size of the batch if there is one."""
    require_shape("the labels", labels, predictions.shape)
    rank = len(labels.shape)
    total = 0 - predictions.apply("multiply", labels).apply("sum", axes=tuple(range(rank)))
    return total / labels.shape[0] if rank > 1 else total


@operator("nn.nll_loss")
def nll_loss(
    predictions: Tensor,
    targets: Tensor,
    weights: OptionalTensor = None,
    reduction: str = "mean",
    ignore_index: int = -100,
) -> Term:
    axis = axis_of(len(predictions.shape), min(len(predictions.shape) - 1, 1))
    shape: list[Any] = predictions.shape
    require_shape("the targets", targets, shape[:axis] + shape[axis + 1 :])
    is_ignored = targets.equals(ignore_index)
    classes = targets.like(0).where(is_ignored, targets)
    shape[axis] = 1
    chosen = predictions.apply("take_along_axis", classes.reshape(shape), axis=axis)
    zero = predictions.like(0)
    weight = zero.where(is_ignored, weights.apply("take", classes, axis=0) if weights else 1)
    losses = zero.where(is_ignored, (zero - chosen.reshape(targets.shape)) * weight)
    if choice("reduction", reduction, ("none", "sum", "mean")) == "none":
        return losses
    total, count = (x.apply("sum", axes=tuple(range(len(x.shape)))) for x in (losses, weight))
    return total / count if reduction == "mean" else total
