"""What all the attention operators share. Tensors are [batch, heads, positions, depth]."""

import functools
import math
from collections.abc import Sequence

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.operands import as_tensor, of_shape, plus, times
from tvm.relax.frontend.onnx._operators.reduction import widened


def split_heads(node: Node, x: GraphValue, heads: Size) -> GraphValue:
    batch, length, hidden = x.shape
    depth = hidden // heads
    node.builder.require_equal(hidden, heads * depth, "the heads do not divide the hidden size {}")
    return swap_heads(node, node.reshape(x, [batch, length, heads, depth]))


def merge_heads(node: Node, x: GraphValue) -> GraphValue:
    batch, heads, length, depth = x.shape
    return node.reshape(swap_heads(node, x), [batch, length, heads * depth])


def swap_heads(node: Node, x: GraphValue) -> GraphValue:
    return node.emit("transpose", x, axes=(0, 2, 1, 3))


def has_past(node: Node, index: int) -> bool:
    """Whether there are past keys at this input, and so past values at the next."""
    if (node.optional(index) is None) != (node.optional(index + 1) is None):
        raise InvalidInputError("it needs both past_key and past_value, or neither")
    return node.optional(index) is not None


def past_of(node: Node, index: int, new: GraphValue) -> GraphValue:
    batch, heads, _, depth = new.shape
    return of_shape(node, index, [batch, heads, None, depth])


def after_past(node: Node, index: int, *new: GraphValue) -> list[GraphValue]:
    """The keys and the values, each appended to its past."""
    if not has_past(node, index):
        return list(new)
    return [
        node.emit("concat", past_of(node, index + number, x), x, axis=2)
        for number, x in enumerate(new)
    ]


def within_window(
    node: Node, queries: Size, keys: Size, first: GraphValue, before: int, after: int
) -> list[GraphValue]:
    """Conditions on the keys, for queries whose positions start at `first`. -1 is no limit."""
    query_positions = node.emit("add", positions(node, queries, 2, 4), first)
    ahead = node.emit("subtract", positions(node, keys, 3, 4), query_positions)
    behind = node.emit("negative", ahead)
    return [
        node.emit("less_equal", distance, as_tensor(node, limit))
        for distance, limit in ((behind, before), (ahead, after))
        if limit >= 0
    ]


def per_sample(node: Node, numbers: GraphValue) -> GraphValue:
    return node.reshape(node.cast(numbers, "int64"), [*numbers.shape, 1, 1, 1])


def masked(
    node: Node, bias: GraphValue | None, conditions: Sequence[GraphValue], dtype: str
) -> GraphValue | None:
    """The bias, with minus infinity wherever any condition fails."""
    if not conditions:
        return bias
    kept = functools.reduce(lambda a, b: node.emit("and", a, b), conditions)
    bias = bias or GraphValue.scalar(dtype, 0)
    return node.emit("where", kept, bias, scalar(-math.inf, bias))


def zero_masked_rows(node: Node, x: GraphValue, bias: GraphValue) -> GraphValue:
    """Decides by the bias, so that a NaN in the operands still shows in the result."""
    highest = node.emit("max", bias, axes=(bias.rank - 1,), keepdims=True)
    is_masked = node.emit("equal", highest, scalar(-math.inf, highest))
    return node.emit("where", is_masked, scalar(0, x), x)


class Heads:
    """Queries, and the keys and values of which each head may serve a group of theirs.

    A group's queries are laid end to end, so that no key or value is ever repeated.
    """

    def __init__(
        self, node: Node, query: GraphValue, key: GraphValue, value: GraphValue, scale: float | None
    ) -> None:
        batch, heads, queries, depth = query.shape
        self._node, self._key, self._value = node, key, value
        self._rows = [batch, heads, queries]
        self._group = 1 if heads == key.shape[1] else heads // key.shape[1]
        message = "the {} query heads are not a multiple of the key heads"
        node.builder.require_equal(heads, self._group * key.shape[1], message)
        self._grouped_rows = [batch, key.shape[1], self._group * queries]
        if scale is None and isinstance(depth, int):
            scale = max(depth, 1) ** -0.5
        elif scale is None:
            wide = widened(node, query)
            root = node.emit("sqrt", node.cast(as_tensor(node, depth), wide.dtype))
            query, scale = node.cast(node.emit("divide", wide, root), query.dtype), 1.0
        self._scale = scale
        self._query = node.reshape(query, [*self._grouped_rows, depth])

    def attend(self, bias: GraphValue | None, softcap: float = 0) -> GraphValue:
        """Without a softcap the scores are never stored."""
        if softcap:
            scores = self.biased(self.capped(self.scores(), softcap), bias)
            return self.weigh(self._node.emit("softmax", scores, axis=3))
        operands = [self._query, self._key, self._value]
        operands += [] if bias is None else [self._grouped_bias(bias)]
        result = self._node.emit("attention", *operands, scale=self._scale, zero_nan_rows=False)
        return self._ungrouped(result)

    def scores(self) -> GraphValue:
        """In float32 at least."""
        node = self._node
        for axis in (0, 3):
            message = f"axis {axis} of the keys has the size {{}}, and of the queries {{}}"
            node.builder.require_equal(self._key.shape[axis], self._query.shape[axis], message)
        key = node.emit("transpose", widened(node, self._key), axes=(0, 1, 3, 2))
        products = node.emit("matmul", widened(node, self._query), key)
        return self._ungrouped(times(node, products, self._scale))

    def capped(self, scores: GraphValue, softcap: float) -> GraphValue:
        node = self._node
        if not softcap:
            return scores
        squashed = node.emit("tanh", node.emit("divide", scores, scalar(softcap, scores)))
        return times(node, squashed, softcap)

    def biased(self, scores: GraphValue, bias: GraphValue | None) -> GraphValue:
        node = self._node
        if bias is not None:
            bias = node.emit("broadcast_to", node.cast(bias, scores.dtype), shape=scores.shape)
        return plus(node, scores, bias)

    def weigh(self, weights: GraphValue) -> GraphValue:
        node, value = self._node, self._value
        for axis in (0, 1):
            message = f"axis {axis} of the values has the size {{}}, and of the keys {{}}"
            node.builder.require_equal(value.shape[axis], self._key.shape[axis], message)
        grouped = node.reshape(weights, [*self._grouped_rows, weights.shape[3]])
        return self._ungrouped(node.emit("matmul", node.cast(grouped, value.dtype), value))

    def _ungrouped(self, x: GraphValue) -> GraphValue:
        return self._node.reshape(x, [*self._rows, x.shape[3]])

    def _grouped_bias(self, bias: GraphValue) -> GraphValue:
        node = self._node
        if bias.rank > 4:
            raise InvalidInputError(f"a mask cannot have the shape {bias.shape}")
        batch, heads, queries, keys = [1] * (4 - bias.rank) + bias.shape
        if self._group == 1 or (heads == 1 and queries == 1):
            return bias
        groups = 1 if heads == 1 else self._grouped_rows[1]
        shape = [batch, self._group if heads == 1 else self._rows[1], self._rows[2], keys]
        spread = node.emit("broadcast_to", bias, shape=shape)
        return node.reshape(spread, [batch, groups, self._grouped_rows[2], keys])
