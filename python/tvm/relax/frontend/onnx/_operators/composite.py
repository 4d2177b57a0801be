"""Operators that the standard defines as functions of others."""

from tvm._compiler import GraphBuilder, GraphValue
from tvm.relax.frontend.onnx import _values
from tvm.relax.frontend.onnx._function_body import expand_body
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.operands import (
    as_tensor,
    of_rank,
    of_shape,
    optional_of_shape,
    plus,
)
from tvm.relax.frontend.onnx._values import Value


def gated(node: Node) -> list[Value]:
    of_shape(node, 1, node.input(0).shape)  # The body alone would broadcast.
    return expand_body(node)


def cross_entropy(node: Node) -> list[Value]:
    """The operator takes bfloat16, but one in its body does not."""
    scores, weights = node.input(0), node.optional(2)
    if scores.dtype != "bfloat16":
        return expand_body(node)
    wide = {0: node.cast(scores, "float32"), 2: weights and node.cast(weights, "float32")}
    results = expand_body(node.replacing(wide))
    return [node.cast(_values.as_tensor(y, "its result"), scores.dtype) for y in results]


def grouped_matmul(outer: Node) -> GraphValue:
    """The standard's body copies a matrix for every choice, which only suits few tokens."""
    x, transposed = of_rank(outer, 0, 2), outer.attribute("transB")
    tokens, depth = x.shape
    weights = of_shape(outer, 1, [None, None, depth] if transposed else [None, depth, None])
    weights = outer.emit("transpose", weights, axes=(0, 2, 1)) if transposed else weights
    groups, _, width = weights.shape
    choices = outer.cast(of_shape(outer, 2, [tokens, None]), "int64")

    def by_chosen_groups(builder: GraphBuilder) -> list[GraphValue]:
        node = outer.within(builder)
        rows = node.reshape(x, [tokens, 1, 1, depth])
        products = node.emit("matmul", rows, node.emit("take", weights, choices, axis=0))
        return [node.reshape(products, [*choices.shape, width])]

    def by_all_groups(builder: GraphBuilder) -> list[GraphValue]:
        node = outer.within(builder)
        products = node.reshape(node.emit("matmul", x, weights), [groups * tokens, width])
        starts = node.emit("multiply", choices, as_tensor(node, tokens))
        rows = node.emit("add", starts, positions(node, tokens, 0, 2))
        return [node.emit("take", products, rows, axis=0)]

    count = as_tensor(outer, tokens * choices.shape[1])
    are_few = outer.emit("less", count, as_tensor(outer, groups))
    (result,) = outer.builder.emit_if(are_few, by_chosen_groups, by_all_groups)
    bias = optional_of_shape(outer, 3, [groups, width])
    return plus(outer, result, bias and outer.emit("take", bias, choices, axis=0))


CONVERTERS: dict[str, Converter] = {
    "CausalConvWithState": expand_body,
    "GeGLU": gated,
    "GroupedMatMul": grouped_matmul,
    "NegativeLogLikelihoodLoss": expand_body,
    "SoftmaxCrossEntropyLoss": cross_entropy,
    "SwiGLU": gated,
    "ai.onnx.preview.FlexAttention": expand_body,
}
