"""The fused layers that torch.nn's transformers call when no gradient is wanted."""

import math

from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._call import Call, table, widened
from tvm.relax.frontend.torch._operators.contraction import attention, linear
from tvm.relax.frontend.torch._operators.normalization import layer_norm

_PADDING_MASK = 1
"""The type of a mask that is [batch, key]. The others broadcast as they are."""


def multi_head_attention(
    call: Call,
    query: Term,
    key: Term,
    value: Term,
    width: int,
    heads: int,
    in_weight: Term,
    in_bias: Term,
    out_weight: Term,
    out_bias: Term,
    mask: Term | None,
    need_weights: bool,
    average_weights: bool,
    mask_type: int | None,
) -> list[Term]:
    """A mask of any type hides a key wherever it is not zero."""

    def projected(x: Term, number: int) -> Term:
        weight, bias = (each.part(0, number * width, width) for each in (in_weight, in_bias))
        by_head = linear(call, x, weight, bias).reshape([*x.shape[:2], heads, width // heads])
        return by_head.transpose(0, 2, 1, 3)

    queries, keys, values = (projected(x, n) for n, x in enumerate((query, key, value)))
    if mask is not None:
        if mask_type == _PADDING_MASK:
            mask = mask.reshape([mask.shape[0], 1, 1, mask.shape[1]])
        mask = mask.cast("bool").apply("not")
    mixed = attention(call, queries, keys, values, mask, 0, False, None, enable_gqa=False)
    result = linear(call, mixed.transpose(0, 2, 1, 3).reshape(query.shape), out_weight, out_bias)
    if not need_weights:
        return [result, call.full([0], 0, result.dtype)]
    scores = widened(queries).apply("matmul", widened(keys).transpose(0, 1, 3, 2))
    scores *= (width // heads) ** -0.5
    weights = (scores if mask is None else scores.where(mask, -math.inf)).apply("softmax", axis=3)
    return [result, weights.apply("mean", axes=(1,)) if average_weights else weights]


def encoder_layer(
    call: Call,
    x: Term,
    width: int,
    heads: int,
    in_weight: Term,
    in_bias: Term,
    out_weight: Term,
    out_bias: Term,
    use_gelu: bool,
    norm_first: bool,
    epsilon: float,
    first_norm_weight: Term,
    first_norm_bias: Term,
    second_norm_weight: Term,
    second_norm_bias: Term,
    up_weight: Term,
    up_bias: Term,
    down_weight: Term,
    down_bias: Term,
    mask: Term | None,
    mask_type: int | None,
) -> Term:
    def attend(x: Term) -> Term:
        weights = (in_weight, in_bias, out_weight, out_bias)
        return multi_head_attention(
            call, x, x, x, width, heads, *weights, mask, False, False, mask_type
        )[0]

    def feed_forward(x: Term) -> Term:
        hidden = linear(call, x, up_weight, up_bias).apply("gelu" if use_gelu else "relu")
        return linear(call, hidden, down_weight, down_bias)

    for block, weight, bias in (
        (attend, first_norm_weight, first_norm_bias),
        (feed_forward, second_norm_weight, second_norm_bias),
    ):
        if norm_first:
            x += block(layer_norm(call, x, [width], weight, bias, epsilon))
        else:
            x = layer_norm(call, x + block(x), [width], weight, bias, epsilon)
    return x


CONVERTERS = table(
    {
        "_native_multi_head_attention": multi_head_attention,
        "_transformer_encoder_layer_fwd": encoder_layer,
    }
)
