"""The standard's Attention."""

import math

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, is_floating, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.heads import (
    Heads,
    after_past,
    masked,
    merge_heads,
    per_sample,
    split_heads,
    within_window,
    zero_masked_rows,
)
from tvm.relax.frontend.onnx._operators.operands import (
    as_tensor,
    of_rank,
    optional_of_shape,
    positive,
)
from tvm.relax.frontend.onnx._tensors import dtype_of


def _heads_of(node: Node, index: int, count: str) -> GraphValue:
    x = of_rank(node, index, of_rank(node, 0, 3, 4).rank)
    if x.rank == 3:
        return split_heads(node, x, positive(node, count))
    if node.has(count):
        node.builder.require_equal(node.attribute(count), x.shape[1], f"{count} is {{}}, not {{}}")
    return x


def _given_mask(node: Node, keys: Size) -> GraphValue | None:
    """As a bias, which masks the keys that a short mask does not reach."""
    if node.optional(3) is None:
        return None
    mask, dtype = of_rank(node, 3, 1, 2, 3, 4), node.input(0).dtype
    if mask.dtype == "bool":
        mask = node.emit("where", mask, *(GraphValue.scalar(dtype, x) for x in (0, -math.inf)))
    mask = node.cast(mask, dtype)
    node.builder.require_at_most(mask.shape[-1], keys, "the mask covers {} keys, but there are {}")
    missing = keys - mask.shape[-1]
    if missing == 0:
        return mask
    pads = [0] * (2 * mask.rank - 1) + [missing]
    return node.emit("pad", mask, scalar(-math.inf, mask), pads=pads, mode="constant")


def _bias(node: Node, query: GraphValue, keys: Size, past: Size) -> GraphValue | None:
    batch, _, queries, _ = query.shape
    before, after = (node.attribute(f"{side}_window_size", -1) for side in ("left", "right"))
    if min(before, after) < -1:
        raise InvalidInputError(f"the window sizes {before} and {after} must be at least -1")
    if node.choice("is_causal", 0, 1):
        after = 0
    first, conditions = as_tensor(node, past), []
    if lengths := optional_of_shape(node, 6, [batch]):
        if node.optional(4) is not None:
            raise InvalidInputError("it has both nonpad_kv_seqlen and past_key")
        lengths = per_sample(node, lengths)
        first = node.emit("subtract", lengths, as_tensor(node, queries))
        conditions.append(node.emit("less", positions(node, keys, 3, 4), lengths))
    conditions += within_window(node, queries, keys, first, before, after)
    return masked(node, _given_mask(node, keys), conditions, query.dtype)


def _softmax_dtype(node: Node) -> str | None:
    """None where the fused operator's own precision, float32 at least, is what is asked for."""
    if not node.has("softmax_precision"):
        return None
    dtype, own = dtype_of(node.attribute("softmax_precision"), "the softmax"), node.input(0).dtype
    if not is_floating(dtype):
        raise InvalidInputError(f"softmax_precision cannot be {dtype}")
    return None if dtype == own or (dtype == "float32" and own != "float64") else dtype


def attention(node: Node) -> list[GraphValue]:
    query = _heads_of(node, 0, "q_num_heads")
    new_key, new_value = (_heads_of(node, index, "kv_num_heads") for index in (1, 2))
    key, value = after_past(node, 4, new_key, new_value)
    bias = _bias(node, query, key.shape[2], past=key.shape[2] - new_key.shape[2])
    may_mask_rows = (
        node.optional(3) or node.optional(6) or node.attribute("left_window_size", -1) >= 0
    )

    def guarded(x: GraphValue) -> GraphValue:
        return zero_masked_rows(node, x, bias) if bias and may_mask_rows else x

    heads = Heads(node, query, key, node.cast(value, query.dtype), node.attribute("scale"))
    softcap, precision = node.attribute("softcap"), _softmax_dtype(node)
    shown = node.choice("qk_matmul_output_mode", 0, 1, 2, 3)
    outputs = [key, value]
    if precision is None and not node.wants(3):
        result = guarded(heads.attend(bias, softcap))
    else:
        scores = heads.scores()
        capped = heads.capped(scores, softcap)
        biased = heads.biased(capped, bias)
        logits = node.cast(biased, precision or biased.dtype)
        weights = guarded(node.emit("softmax", logits, axis=3))
        result = heads.weigh(weights)
        outputs.append(node.cast([scores, capped, biased, weights][shown], query.dtype))
    return [merge_heads(node, result) if node.input(0).rank == 3 else result, *outputs]


CONVERTERS: dict[str, Converter] = {"Attention": attention}
