"""Attention and MultiHeadAttention of com.microsoft."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.heads import (
    Heads,
    after_past,
    masked,
    merge_heads,
    per_sample,
    split_heads,
    swap_heads,
    within_window,
)
from tvm.relax.frontend.onnx._operators.operands import (
    as_tensor,
    of_rank,
    of_shape,
    optional_of_shape,
    plus,
    positive,
    refuse_inputs,
    refuse_other_values,
    split,
    unstack,
)
from tvm.relax.frontend.onnx._operators.shape import stack
from tvm.relax.frontend.onnx._schemas import Required, declare

_LOWEST_FLOAT16 = -65504


def _kept_keys(node: Node, index: int, batch: Size, queries: Size, keys: Size) -> GraphValue:
    mask = node.input(index)
    if mask.rank in (2, 3):
        rows = [] if mask.rank == 2 else [queries]
        mask = of_shape(node, index, [batch, *rows, keys])
        mask = node.reshape(mask, [batch, 1, *(rows or [1]), keys])
        return node.emit("greater", mask, scalar(0, mask))
    if mask.rank != 1:
        raise UnsupportedError(f"a mask of the shape {mask.shape} is not supported")
    # The end of each sample, and perhaps then the start of each.
    extra = mask.shape[0] - batch
    message = "a mask that is a vector must have one or two numbers for each sample"
    node.builder.require_equal(extra * (extra - batch), 0, message)
    both = node.emit("pad", mask, pads=[0, batch - extra], mode="constant")
    ends, starts = (per_sample(node, part) for part in split(node, both, 0, [batch, batch]))
    places = positions(node, keys, 3, 4)
    return node.emit(
        "and", node.emit("less", places, ends), node.emit("greater_equal", places, starts)
    )


def _attend(
    node: Node,
    query: GraphValue,
    key: GraphValue,
    value: GraphValue,
    past: Size,
    mask_index: int,
    bias_index: int | None = 5,
) -> GraphValue:
    batch, _, queries, _ = query.shape
    keys = key.shape[2]
    bias = optional_of_shape(node, bias_index, [None, None, queries, keys]) if bias_index else None
    fill = node.attribute("mask_filter_value")
    if node.optional(mask_index) is not None:
        fill = max(fill, _LOWEST_FLOAT16) if query.dtype == "float16" else fill
        kept = _kept_keys(node, mask_index, batch, queries, keys)
        bias = plus(node, node.emit("where", kept, scalar(0, query), scalar(fill, query)), bias)
    if node.choice("unidirectional", 0, 1):
        message = "unidirectional attention has {} new keys for {} queries"
        node.builder.require_equal(keys - past, queries, message)
        causal = within_window(node, queries, keys, as_tensor(node, past), before=-1, after=0)
        bias = masked(node, bias, causal, query.dtype)
    heads = Heads(node, query, key, value, node.attribute("scale") or None)
    return merge_heads(node, heads.attend(bias))


def attention(node: Node) -> list[GraphValue]:
    refuse_inputs(node, 6)
    x = of_rank(node, 0, 3)
    weights = of_shape(node, 1, [x.shape[2], None])
    return projected_attention(node, x, weights, mask_index=3, past_index=4, bias_index=5)


def projected_attention(
    node: Node,
    x: GraphValue,
    weights: GraphValue,
    mask_index: int,
    past_index: int,
    bias_index: int | None,
) -> list[GraphValue]:
    """The indices are those of the node's inputs. The bias is that of the scores."""
    refuse_other_values(node, do_rotary=0, past_present_share_buffer=0, rotary_embedding_dim=0)
    count = positive(node, "num_heads")
    sizes = node.attribute("qkv_hidden_sizes") or [weights.shape[1] // 3] * 3
    if len(sizes) != 3:
        raise InvalidInputError(f"qkv_hidden_sizes is {sizes}, but must have three sizes")
    bias = optional_of_shape(node, 2, weights.shape[1:])
    biases = [None] * 3 if bias is None else split(node, bias, 0, sizes)
    query, key, value = (
        split_heads(node, plus(node, node.emit("matmul", x, weight), own_bias), count)
        for weight, own_bias in zip(split(node, weights, 1, sizes), biases, strict=True)
    )
    if past := optional_of_shape(node, past_index, [2, x.shape[0], count, None, key.shape[3]]):
        key, value = (
            node.emit("concat", old, new, axis=2)
            for old, new in zip(unstack(node, past, 0, 2), (key, value), strict=True)
        )
    result = _attend(node, query, key, value, past.shape[3] if past else 0, mask_index, bias_index)
    return [result, stack(node, [key, value], 0)] if node.wants(1) else [result]


def _unpacked(node: Node, index: int, count: int, parts: int) -> list[GraphValue]:
    refuse_inputs(node, *range(index + 1, 4))
    packed = of_shape(node, index, [None, None, count, parts, None])
    return [swap_heads(node, part) for part in unstack(node, packed, 3, parts)]


def _projections(node: Node, count: int) -> list[GraphValue]:
    query = of_rank(node, 0, 3, 5)
    if query.rank == 5:
        return _unpacked(node, 0, count, 3)
    key = of_rank(node, 1, 3, 4, 5)
    if key.rank == 5:
        return [split_heads(node, query, count), *_unpacked(node, 1, count, 2)]
    value, hidden = of_rank(node, 2, key.rank), query.shape[2]
    sizes = [hidden, hidden, value.shape[2] if value.rank == 3 else count * value.shape[3]]
    bias = optional_of_shape(node, 3, [sum(sizes)])
    biases = [None] * 3 if bias is None else split(node, bias, 0, sizes)
    # Keys and values that come split into heads are from a cache, and have had their bias.
    return [
        split_heads(node, plus(node, x, biases[index]), count)
        if x.rank == 3
        else of_shape(node, index, [None, count, None, None])
        for index, x in enumerate((query, key, value))
    ]


def multi_head_attention(node: Node) -> list[GraphValue]:
    refuse_inputs(node, 8, 9)
    query, new_key, new_value = _projections(node, positive(node, "num_heads"))
    key, value = after_past(node, 6, new_key, new_value)
    past = key.shape[2] - new_key.shape[2]
    return [_attend(node, query, key, value, past, mask_index=4), key, value]


CONVERTERS: dict[str, Converter] = {
    declare(
        "com.microsoft.Attention",
        "input:floats weights:floats bias:floats? mask_index:int32? past:floats? "
        "attention_bias:floats? past_sequence_length:int32?",
        outputs=2,
        do_rotary=0,
        mask_filter_value=-10000.0,
        num_heads=Required(int),
        past_present_share_buffer=0,
        qkv_hidden_sizes=list[int],
        rotary_embedding_dim=0,
        scale=0.0,
        unidirectional=0,
    ): attention,
    declare(
        "com.microsoft.MultiHeadAttention",
        "query:floats key:floats? value:floats? bias:floats? key_padding_mask:int32? "
        "attention_bias:floats? past_key:floats? past_value:floats? past_sequence_length:int32? "
        "cache_indirection:int32?",
        outputs=4,
        mask_filter_value=-10000.0,
        num_heads=Required(int),
        scale=0.0,
        unidirectional=0,
    ): multi_head_attention,
}
