"""Rows for the com.microsoft operators of optimized exports."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx_harness import Case
from operator_table import floats, integers, weights
from sequence_model_table import small


def microsoft(operator, *operands, **options):
    return Case(f"com.microsoft.{operator}", *operands, **options)


def below(limit, *shape):
    return integers(*shape, low=0, high=limit)


def int32(values):
    return np.array(values, np.int32)


X = floats(2, 3, 4)

LAYERS = [
    microsoft("Gelu", X),
    microsoft("BiasGelu", X, floats(4)),
    microsoft("FastGelu", X, floats(4)),
    microsoft("QuickGelu", X),
    Case("SimplifiedLayerNormalization", X, floats(4), epsilon=0.1),
    microsoft("SkipLayerNormalization", X, floats(3, 4), floats(4), floats(4), floats(4)),
    microsoft("SkipSimplifiedLayerNormalization", X, floats(2, 3, 4), floats(4), floats(4)),
    microsoft(
        "EmbedLayerNormalization",
        *(below(7, 2, 3), below(2, 2, 3), floats(7, 4), floats(5, 4), floats(2, 4)),
        *(floats(4), floats(4), int32([[1, 1, 0], [1, 0, 0]])),
        outputs=3,
    ),
    microsoft("FusedMatMul", X, floats(3, 5, 4), alpha=0.5, transBatchA=1, transB=1),
    microsoft("FusedGemm", X[0], floats(4, 2), activation="LeakyRelu", activation_alpha=0.3),
    microsoft(
        "FusedConv",
        *(floats(1, 2, 3, 3), weights(3, 2, 2, 2), floats(3), floats(1, 3, 2, 2)),
        activation="Clip",
        activation_params=[-1.0, 2.0],
    ),
]

ATTENTION = [
    microsoft(
        "Attention",
        *(X / 2, small(4, 18), small(18), int32([5, 4, 0, 1]), small(2, 2, 2, 2, 3)),
        num_heads=2,
        unidirectional=1,
        outputs=2,
    ),
    microsoft(
        "MultiHeadAttention",
        *(X, small(2, 5, 4), small(2, 5, 6), small(14), below(2, 2, 5), small(1, 2, 3, 5)),
        num_heads=2,
        mask_filter_value=-3.0,
    ),
    microsoft(
        "GroupQueryAttention",
        *(small(2, 1, 64), None, None, small(2, 1, 3, 16), small(2, 1, 3, 16)),
        *(int32([3, 1]), int32(4), small(6, 8), small(6, 8), None, None, small(2)),
        num_heads=2,
        kv_num_heads=1,
        do_rotary=1,
        local_window_size=3,
        outputs=3,
    ),
    microsoft("RotaryEmbedding", floats(2, 3, 8), np.array([2]), small(6, 2), small(6, 2)),
]

IMAGE = floats(2, 3, 2, 6)


def gelu(x, approximate=False):
    if approximate:
        return x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
    return x / 2 * (1 + np.vectorize(math.erf, [x.dtype])(x / 2**0.5))


def group_norm(x, gamma, beta):
    """Of two groups, with channels last."""
    groups = x.reshape(len(x), -1, 2, x.shape[-1] // 2)
    centered = groups - groups.mean((1, 3), keepdims=True)
    normal = centered / np.sqrt(groups.var((1, 3), keepdims=True) + 1e-5)
    return normal.reshape(x.shape) * gamma + beta


def skip_group_norm(x, gamma, beta, skip, bias):
    total = x + skip[:, None, None] + bias
    y = group_norm(total, gamma, beta)
    return y / (1 + np.exp(-y)), total


# ONNX Runtime runs these only on a GPU.
GPU_FUSIONS = [
    microsoft("BiasAdd", X, floats(4), X / 3, numpy=lambda x, bias, skip: x + bias + skip),
    microsoft(
        "BiasSplitGelu", X, floats(4), numpy=lambda x, b: (x + b)[..., :2] * gelu((x + b)[..., 2:])
    ),
    microsoft(
        "GemmFastGelu", X, floats(4, 5), floats(5), numpy=lambda x, w, b: gelu(x @ w + b, True)
    ),
    microsoft("GroupNorm", IMAGE, floats(6), floats(6), groups=2, activation=0, numpy=group_norm),
    microsoft(
        "SkipGroupNorm",
        *(IMAGE, floats(6), floats(6), floats(2, 6), floats(6)),
        groups=2,
        activation=1,
        outputs=2,
        numpy=skip_group_norm,
    ),
    microsoft(
        "NhwcConv",
        *(IMAGE, weights(5, 2, 1, 6), floats(5)),
        numpy=lambda x, w, b: (
            np.einsum("nhwcyx,myxc->nhwm", sliding_window_view(x, (2, 1), (1, 2)), w) + b
        ),
    ),
]

GROUPS = {
    "microsoft_gpu_fusions": (21, GPU_FUSIONS),
    "microsoft_layers": (21, LAYERS),
    "microsoft_attention": (21, ATTENTION),
}
