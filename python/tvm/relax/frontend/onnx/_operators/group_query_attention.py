"""GroupQueryAttention of com.microsoft, whose cache holds another length for each sample."""

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, product, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.heads import (
    Heads,
    has_past,
    masked,
    merge_heads,
    past_of,
    per_sample,
    split_heads,
    within_window,
)
from tvm.relax.frontend.onnx._operators.operands import (
    as_tensor,
    of_rank,
    of_shape,
    optional_of_shape,
    positive,
    refuse_inputs,
    refuse_other_values,
    split,
)
from tvm.relax.frontend.onnx._operators.rotary import angles_at, rotated
from tvm.relax.frontend.onnx._schemas import Required, declare


def _projections(node: Node) -> list[GraphValue]:
    query = of_rank(node, 0, 3)
    counts = [positive(node, "num_heads")] + [positive(node, "kv_num_heads")] * 2
    if node.optional(1) is None and node.optional(2) is None:
        parts = split(node, query, 2, [count * (query.shape[2] // sum(counts)) for count in counts])
    else:
        parts = [query] + [of_shape(node, index, [*query.shape[:2], None]) for index in (1, 2)]
    return [split_heads(node, x, count) for x, count in zip(parts, counts, strict=True)]


def _places(node: Node, queries: Size, first: GraphValue) -> GraphValue:
    """The position of each query, as [batch, queries]."""
    batch, steps = first.shape[0], positions(node, queries, 1, 2)
    given = optional_of_shape(node, 9, [batch, queries])
    if given is None:
        return node.emit("add", node.reshape(first, [batch, 1]), steps)
    # A first prompt counts on from the first of position_ids, and does not read the others.
    total = node.cast(node.reshape(node.input(6), []), "int64")
    start = node.emit("strided_slice", given, starts=[0, 0], ends=[1, 1], axes=(0, 1), steps=[1, 1])
    is_prompt = node.emit("equal", total, as_tensor(node, queries))
    return node.emit("where", is_prompt, node.emit("add", start, steps), given)


def _lengthened(node: Node, x: GraphValue, axis: int, length: Size) -> GraphValue:
    pads: list[Size] = [0] * (2 * x.rank)
    pads[x.rank + axis] = length - x.shape[axis]
    return node.emit("pad", x, pads=pads, mode="constant")


def _written(
    node: Node, index: int, new: GraphValue, first: GraphValue, capacity: Size
) -> GraphValue:
    """A cache that has the past up to `first`, then the new rows, and then zeros."""
    batch, heads, count, _ = new.shape
    row = node.emit("subtract", positions(node, capacity, 2, 4), first)
    nearest = node.emit("minimum", row, as_tensor(node, count - 1))
    nearest = node.emit("maximum", nearest, scalar(0, row))
    rows = node.emit("broadcast_to", nearest, shape=[batch, heads, capacity, 1])
    moved = node.emit("gather_nd", new, rows, batch_dims=2)
    cache = node.emit("where", node.emit("equal", row, nearest), moved, scalar(0, new))
    if node.optional(index) is None:
        return cache
    past = _lengthened(node, past_of(node, index, new), 2, capacity)
    return node.emit("where", node.emit("less", row, scalar(0, row)), past, cache)


def _capacity(node: Node, lengths: GraphValue, queries: Size) -> Size:
    """That of the present cache, which must hold every sample, as the past one must have."""
    (total_size,) = node.sizes(node.reshape(node.input(6), []))
    past = of_rank(node, 3, 4).shape[2] if has_past(node, 3) else 0
    longest = node.emit("max", lengths, axes=(0, 1, 2, 3), keepdims=False)
    (longest_size,) = node.sizes(node.emit("maximum", longest, scalar(0, longest)))
    for size, limit, message in (
        (queries, total_size, "it has {} queries, but total_sequence_length is {}"),
        (longest_size, total_size, "seqlens_k gives {} keys, but total_sequence_length is {}"),
        (longest_size, past + queries, "seqlens_k gives {} keys, but there are only {}"),
    ):
        node.builder.require_at_most(size, limit, message)
    return larger_size(total_size, past)


def _bias(
    node: Node, query: GraphValue, keys: Size, first: GraphValue, lengths: GraphValue
) -> GraphValue | None:
    queries, window = query.shape[2], node.attribute("local_window_size")
    causal = node.choice("causal", 1, 0)
    if window != -1 and (window < 1 or not causal):
        raise InvalidInputError(f"local_window_size cannot be {window} with causal={causal}")
    conditions = within_window(node, queries, keys, first, max(window - 1, -1), 0 if causal else -1)
    conditions.append(node.emit("less", positions(node, keys, 3, 4), lengths))
    bias = optional_of_shape(node, 10, [None, None, queries, None])
    return masked(node, bias and _lengthened(node, bias, 3, keys), conditions, query.dtype)


def group_query_attention(node: Node) -> list[GraphValue]:
    refuse_inputs(node, 12, 13, 14, 15, 16)
    refuse_other_values(
        node, k_quant_type="NONE", v_quant_type="NONE", qk_output=0, sliding_window_cache=0
    )
    node.attribute("qk_norm_epsilon")  # It goes with the refused q_norm_weight.
    query, key, value = _projections(node)
    batch, count, queries, _ = query.shape
    last = node.input(5)
    node.builder.require_equal(product(last.shape), batch, "seqlens_k has {} numbers, not {}")
    last = per_sample(node, node.reshape(last, [batch]))
    lengths = node.emit("add", last, scalar(1, last))
    # A first prompt may be padded, and so have more queries than keys.
    first = node.emit("subtract", lengths, as_tensor(node, queries))
    first = node.emit("maximum", first, scalar(0, first))

    interleaved = node.choice("rotary_interleaved", 0, 1)
    if node.choice("do_rotary", 0, 1):
        angles = angles_at(node, 7, _places(node, queries, first))
        query, key = (rotated(node, x, 1, angles, interleaved) for x in (query, key))
    capacity = _capacity(node, lengths, queries)
    present = [_written(node, index, x, first, capacity) for index, x in ((3, key), (4, value))]
    key, value = present
    bias = _bias(node, query, capacity, first, lengths)

    sinks = optional_of_shape(node, 11, [count])
    if bias and (node.choice("smooth_softmax", -1, 0, 1) == 1 or sinks):
        # A sink is one more key, with a value of zero, whose score is all bias.
        key, value = (_lengthened(node, x, 2, capacity + 1) for x in present)
        sink = node.reshape(sinks, [count, 1, 1]) if sinks else scalar(0, query)
        is_key = node.emit("less", positions(node, capacity + 1, 3, 4), as_tensor(node, capacity))
        bias = node.emit("where", is_key, _lengthened(node, bias, 3, capacity + 1), sink)
    heads = Heads(node, query, key, value, node.attribute("scale") or None)
    return [merge_heads(node, heads.attend(bias, node.attribute("softcap"))), *present]


CONVERTERS: dict[str, Converter] = {
    declare(
        "com.microsoft.GroupQueryAttention",
        "query:floats key:floats? value:floats? past_key:floats? past_value:floats? "
        "seqlens_k:int32 total_sequence_length:int32 cos_cache:floats? sin_cache:floats? "
        "position_ids:int64? attention_bias:floats? head_sink:floats? k_scale:float? "
        "v_scale:float? q_norm_weight:floats? k_norm_weight:floats? query_seqlens:int32?",
        outputs=4,
        causal=1,
        do_rotary=0,
        k_norm_epsilon=float,
        k_quant_type="NONE",
        kv_cache_bit_width=int,
        kv_num_heads=Required(int),
        local_window_size=-1,
        num_heads=Required(int),
        q_norm_epsilon=float,
        qk_norm_epsilon=float,
        qk_output=0,
        rotary_interleaved=0,
        scale=0.0,
        sliding_window_cache=0,
        smooth_softmax=-1,
        softcap=0.0,
        v_quant_type="NONE",
    ): group_query_attention
}
