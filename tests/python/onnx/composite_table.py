"""Rows for the operators that the standard defines as functions of others."""

import numpy as np
import onnx.parser
from ml_dtypes import bfloat16
from onnx_harness import Case, Fixed, run_reference
from operator_table import floats, integers

LABELS = integers(4, 2, low=0, high=3, dtype=np.int64)
HALVED = onnx.parser.parse_graph(
    "halved (float[b, h, q, k] s) => (float[b, h, q, k] t)"
    "{ half = Constant <value_float = 0.5> ()  t = Mul(s, half) }"
)


def by_reference(operator, *operands, **options):
    return Case(operator, *operands, oracle=run_reference, **options)


def grouped_matmul(tokens, **attributes):
    choices = integers(tokens, 2, low=0, high=3, dtype=np.int64)
    operands = floats(tokens, 4), floats(3, 4, 4), choices, floats(3, 4)
    return by_reference("GroupedMatMul", *operands, **attributes)


def halved_attention(query, key, value):
    weights = np.exp(query @ key.swapaxes(2, 3) / 2)
    return weights / weights.sum(axis=3, keepdims=True) @ value


def cross_entropy(scores, labels):
    wide = scores.astype(np.float64)
    chosen = np.take_along_axis(wide, labels[:, None], 1)[:, 0]
    return np.array((np.log(np.exp(wide).sum(1)) - chosen).mean()).astype(scores.dtype)


GROUPS = {
    "losses": (
        21,
        [
            Case("NegativeLogLikelihoodLoss", floats(4, 3, 2), LABELS, reduction="none"),
            Case(
                "SoftmaxCrossEntropyLoss",
                *(floats(4, 3, 2), LABELS, floats(3, low=1)),
                ignore_index=1,
                outputs=2,
            ),
            Case(
                "SoftmaxCrossEntropyLoss",
                floats(4, 3, 2, dtype=bfloat16),
                LABELS,
                numpy=cross_entropy,
            ),
        ],
    ),
    "composites": (
        29,
        [
            by_reference("SwiGLU", floats(2, 5), floats(2, 5), alpha=1.5),
            by_reference("GeGLU", floats(2, 5), floats(2, 5), approximate="tanh"),
            grouped_matmul(tokens=1),
            grouped_matmul(tokens=4, transB=1),
            by_reference(
                "CausalConvWithState",
                *(floats(2, 3, 4), Fixed(floats(3, 1, 2)), floats(3), floats(2, 3, 1)),
                activation="silu",
                outputs=2,
            ),
            by_reference(
                "LinearAttention",
                *(floats(2, 3, 8) / 2, floats(2, 3, 4) / 2, floats(2, 3, 6), floats(2, 2, 2, 3)),
                *(floats(2, 3, 2, high=0), floats(2, 3, 1, low=0, high=1)),
                q_num_heads=4,
                kv_num_heads=2,
                outputs=3,
            ),
            Case(
                "ai.onnx.preview.FlexAttention",
                *(Fixed(floats(1, 2, 3, 2)) for _ in range(3)),
                scale=1.0,
                score_mod=HALVED,
                numpy=halved_attention,
            ),
        ],
    ),
}
