"""Rows for attention and the recurrent layers."""

import numpy as np
from onnx_harness import Case, Constant, run_reference
from operator_table import floats, integers


def small(*shape, dtype=np.float32):
    return floats(*shape, low=-1, high=1, dtype=dtype)


def attention(*operands, **options):
    return Case("Attention", *operands, oracle=run_reference, **options)


def layer(operator, gates, directions, *rest, **options):
    """Four steps of three samples, from two features to five."""
    weights = (Constant(small(directions, gates * 5, size)) for size in (2, 5))
    return Case(operator, small(4, 3, 2), *weights, *rest, hidden_size=5, **options)


ONE_ROW_MASKED = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [1, 1, 0, 1]], bool)
LENGTHS = np.array([4, 0, 2], np.int32)

ATTENTION = [
    attention(
        *(small(2, 3, 16), small(2, 3, 8), small(2, 3, 6), ONE_ROW_MASKED),
        *(small(2, 2, 2, 4), small(2, 2, 2, 3)),
        q_num_heads=4,
        kv_num_heads=2,
        is_causal=1,
        outputs=3,
    ),
    attention(
        *(small(2, 2, 3, 4), small(2, 1, 5, 4), small(2, 1, 5, 4), small(2, 3, 5)),
        *(None, None, np.array([5, 2])),
        left_window_size=1,
        right_window_size=0,
        softcap=0.8,
        qk_matmul_output_mode=3,
        outputs=4,
    ),
    Case(
        "RotaryEmbedding",
        *(small(2, 3, 12), small(7, 2), small(7, 2), integers(2, 3, low=0, high=7, dtype=np.int64)),
        num_heads=2,
        rotary_embedding_dim=4,
        interleaved=1,
    ),
]

RECURRENT = [
    layer(
        "LSTM",
        *(4, 2, small(2, 40), LENGTHS, small(2, 3, 5), small(2, 3, 5), small(2, 15)),
        direction="bidirectional",
        clip=0.7,
        outputs=3,
    ),
    layer(
        "GRU",
        *(3, 1, small(1, 30)),
        activations=["HardSigmoid", "ScaledTanh"],
        activation_alpha=[0.3, 0.8],
        activation_beta=[0.4, 1.5],
        direction="reverse",
        linear_before_reset=1,
        outputs=2,
    ),
    layer("RNN", 1, 1, None, None, small(4, 1, 5), layout=1, outputs=2, oracle=run_reference),
]

GROUPS = {"attention": (25, ATTENTION), "recurrent": (21, RECURRENT)}
