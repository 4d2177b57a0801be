"""Rows for the whole layers, and the weights of few bits, of ONNX Runtime's quantizers."""

import ml_dtypes
import numpy as np
from onnx_harness import Constant
from operator_table import integers, known
from quantized_table import codes, microsoft, reals, result, scales, small, triple


def mean(x, scale, zero, result_scale, result_zero):
    real = ((x.astype(np.float32) - zero) * scale).mean((0, 2))
    return (np.round(real / result_scale) + result_zero).clip(0, 255).astype(np.uint8)


def below(limit, *shape):
    return integers(*shape, low=0, high=limit)


def lstm(*parameter_shape, **attributes):
    count = parameter_shape[0]
    weights = Constant(small(count, 5, 12)), Constant(small(count, 3, 12))
    step, zero = Constant(scales(*parameter_shape)), known(np.zeros(parameter_shape), np.int8)
    states = reals(count, 24), None, reals(count, 2, 3), reals(count, 2, 3), None
    operands = reals(4, 2, 5), *weights, *states, step, zero, step, zero
    return microsoft("DynamicQuantizeLSTM", *operands, hidden_size=3, outputs=3, **attributes)


LAYERS = [
    microsoft(
        "QLinearConv",
        *triple(1, 6, 5, 4),
        *map(Constant, (small(6, 2, 3, 2), scales(6), np.zeros(6, np.int8))),
        *result(0.1, 127),
        codes(6, dtype=np.int32, limit=999),
        channels_last=1,
        group=2,
        pads=[1, 0, 0, 1],
    ),
    microsoft("NhwcMaxPool", codes(1, 5, 6, 3), kernel_shape=[3, 2], strides=[2, 2], ceil_mode=1),
    # ONNX Runtime has no kernel for it.
    microsoft(
        "QLinearReduceMean",
        *triple(2, 5, 3),
        *result(0.01, 99),
        axes=[-1, 0],
        keepdims=0,
        numpy=mean,
    ),
    microsoft(
        "QAttention",
        *(codes(2, 3, 4), Constant(small(4, 12)), reals(12), scales(around=0.005), scales(12)),
        *(np.int32([5, 4]), codes(), small(12), reals(2, 2, 2, 2, 2)),
        num_heads=2,
        unidirectional=1,
        outputs=2,
    ),
    microsoft(
        "QEmbedLayerNormalization",
        *(
            below(7, 2, 3),
            below(2, 2, 3),
            codes(7, 4),
            codes(5, 4),
            codes(2, 4),
            codes(4),
            codes(4),
        ),
        np.int32([[1, 1, 0], [1, 0, 0]]),
        *(scales() for _ in range(5)),
        *(codes() for _ in range(5)),
        outputs=2,
    ),
    lstm(1),
    lstm(2, 12, direction="bidirectional"),
]


def gather(*operands, **attributes):
    data, *rest = operands
    indices = np.int64([[2, -1], [0, 2]])
    constants = map(Constant, rest)
    return microsoft(
        "GatherBlockQuantized", Constant(data), indices, *constants, block_size=16, **attributes
    )


def bnb4(**attributes):
    weight = Constant(codes(60)), Constant(scales(8, around=1))
    return microsoft("MatMulBnb4", reals(2, 24), *weight, block_size=16, **attributes)


WEIGHTS = [
    gather(codes(4, 40, dtype=ml_dtypes.int4), scales(4, 3), codes(4, 3, dtype=ml_dtypes.int4)),
    gather(codes(20, 3, dtype=ml_dtypes.uint4), scales(2, 3, dtype=np.float16), quantize_axis=0),
    gather(codes(4, 24), scales(4, 3), codes(4, 2)),
    gather(codes(4, 8), scales(4, 2), bits=2),
    gather(
        reals(20, 4).astype(ml_dtypes.float8_e4m3fn), scales(2, 1), gather_axis=1, quantize_axis=0
    ),
    bnb4(K=24, N=5, quant_type=0),
    bnb4(K=24, N=5, quant_type=1),
    microsoft(
        "MatMulNBits",
        reals(2, 48),
        *map(Constant, (codes(5, 3, 8), scales(5, 3), reals(5, 3) + 8, below(3, 48))),
        K=48,
        N=5,
        block_size=16,
    ),
]

GROUPS = {"quantized_layers": (21, LAYERS), "quantized_weights": (21, WEIGHTS)}
