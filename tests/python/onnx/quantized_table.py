"""Rows for the quantized operators and the narrow types."""

import ml_dtypes
import numpy as np
from onnx import TensorProto
from onnx_harness import Case, Constant, run_reference
from operator_table import given, known

random = np.random.default_rng(1)
HALVES = np.arange(-300, 300, 12.5, np.float32).reshape(2, 4, 6) / 5


def codes(*shape, dtype=np.uint8, limit=2**16):
    limits = ml_dtypes.iinfo(dtype)
    low, high = max(limits.min, -limit), min(limits.max, limit)
    return np.asarray(random.integers(low, high + 1, shape)).astype(dtype)


def small(*shape):
    """Weights whose products ONNX Runtime does not saturate on any CPU."""
    return codes(*shape, dtype=np.int8, limit=63)


def reals(*shape):
    return random.uniform(-2, 2, shape).astype(np.float32)


def scales(*shape, around=0.02, dtype=np.float32):
    return np.asarray(random.uniform(around / 2, around * 2, shape)).astype(dtype)


def triple(*shape, dtype=np.uint8):
    return codes(*shape, dtype=dtype), known(scales(), np.float32), Constant(codes(dtype=dtype))


def result(scale, zero, dtype=np.uint8):
    return known(scale, np.float32), known(zero, dtype)


def referred(*operands, **attributes):
    return Case(*operands, oracle=run_reference, **attributes)


def exact_product(a, b, a_zero, b_zero):
    rows = a_zero.reshape(-1, 1) if a_zero.ndim == 1 else a_zero
    return (a.astype(np.int32) - rows) @ (b.astype(np.int32) - b_zero)


LINEAR = [
    Case("QuantizeLinear", HALVES, known(1, np.float32), known(3, np.int8)),
    Case("QuantizeLinear", HALVES * 1e9, scales()),
    Case("QuantizeLinear", HALVES, scales(4, around=0.3), codes(4)),
    Case("QuantizeLinear", HALVES, scales(2), axis=-3, output_dtype=TensorProto.INT16),
    Case("QuantizeLinear", HALVES, scales(2, 4, 2, around=1), codes(2, 4, 2), axis=2, block_size=4),
    Case("DequantizeLinear", codes(2, 3, 4), scales(3), codes(3)),
    Case("DequantizeLinear", codes(5, dtype=np.int32), scales(5), axis=0),
    Case("DequantizeLinear", codes(5, 3), scales(3, 3), codes(3, 3), axis=0, block_size=2),
    Case("DequantizeLinear", codes(0, 3), scales(dtype=np.float16)),
    Case("DynamicQuantizeLinear", reals(3, 11), outputs=3),
    Case("DynamicQuantizeLinear", np.zeros(4, np.float32), outputs=3),
    Case(
        "DynamicQuantizeLinear",
        reals(2, 0),
        outputs=3,
        numpy=lambda x: (x.astype(np.uint8), np.float32(1), np.uint8(0)),
    ),
    Case("MatMulInteger", codes(5, 70), codes(70, 19), codes(5), codes(19), numpy=exact_product),
    Case(
        "MatMulInteger",
        np.full((2, 3, 600), 255, np.uint8),
        Constant(np.full((600, 17), -128, np.int8)),
        codes(2, 3, 1, limit=1),
        known(127, np.int8),
        numpy=exact_product,
    ),
    referred("ConvInteger", codes(1, 4, 6, 6), codes(6, 2, 3, 3), codes(), group=2, pads=[1] * 4),
    Case("QLinearMatMul", *triple(2, 3, 40), small(40, 5), scales(5), small(5), *result(0.1, 99)),
    Case(
        "QLinearConv",
        *triple(1, 8, 7, 7),
        *map(Constant, (small(16, 8, 3, 3), scales(16), np.zeros(16, np.int8))),
        *result(0.2, 127),
        codes(16, dtype=np.int32, limit=5000),
        auto_pad="SAME_UPPER",
    ),
]

NARROW = [
    referred("Cast", HALVES * 9, to=TensorProto.FLOAT8E4M3FN),
    referred("Cast", HALVES * 1e3, to=TensorProto.FLOAT8E5M2, saturate=0),
    referred("Cast", np.abs(HALVES), to=TensorProto.FLOAT8E8M0, round_mode="nearest"),
    referred("Cast", codes(40).view(ml_dtypes.float8_e4m3fnuz), to=TensorProto.FLOAT),
    referred("Cast", codes(9, dtype=ml_dtypes.int4), to=TensorProto.FLOAT16),
    referred("CastLike", HALVES / 8, Constant(np.zeros(1, ml_dtypes.float4_e2m1fn))),
    referred("IsNaN", np.arange(120, 130, dtype=np.uint8).view(ml_dtypes.float8_e5m2)),
    referred("Transpose", codes(3, 5, dtype=ml_dtypes.uint2)),
    referred("Pad", codes(3, dtype=ml_dtypes.int4), known([1, 2]), known(-3, ml_dtypes.int4)),
    referred(
        "TensorScatter",
        codes(2, 4, 3, dtype=ml_dtypes.uint4),
        codes(2, 1, 3, dtype=ml_dtypes.uint4),
        known([3, 0]),
    ),
    referred("BitCast", reals(7), to=TensorProto.INT32),
    referred("BitCast", codes(7, dtype=np.int16, limit=30000), to=TensorProto.FLOAT16),
    Case(
        "BitCast",
        codes(7, dtype=ml_dtypes.int4),
        to=TensorProto.UINT4,
        numpy=lambda x: x.view(ml_dtypes.uint4),
    ),
    referred("QuantizeLinear", HALVES, scales(4, around=5), codes(4, dtype=ml_dtypes.int4)),
    referred("QuantizeLinear", HALVES, scales(around=0.1), output_dtype=TensorProto.FLOAT8E4M3FN),
    referred("QuantizeLinear", HALVES, scales(around=0.3), precision=TensorProto.FLOAT16),
    referred(
        "DequantizeLinear",
        Constant(codes(3, 7, dtype=ml_dtypes.int2)),
        scales(3, 2, dtype=ml_dtypes.float8_e8m0fnu),
        block_size=4,
        output_dtype=TensorProto.FLOAT,
    ),
    referred("Pack", codes(11, 2, limit=31), bits=5, axis=0),
    referred("Pack", codes(2, 31, limit=2), radix=3, group_size=27, output_type=TensorProto.UINT32),
    referred("Unpack", codes(2, 2, dtype=np.uint32), given(19), bits=3),
    referred("Unpack", codes(3, 2, limit=242), known(13), radix=3, group_size=5, axis=0),
    referred("DequantizePacked", codes(288, limit=63), format="gguf:q4_k", shape=[2, 256]),
]


def microsoft(name, *operands, **attributes):
    return Case(f"com.microsoft.{name}", *operands, **attributes)


def n_bits(bits, *rest):
    weight = Constant(codes(5, 3, 2 * bits)), Constant(scales(5, 3))
    attributes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
    return microsoft("MatMulNBits", reals(2, 3, 40), *weight, *rest, **attributes)


HALF_STEPS = (np.arange(240) ** 2 // 7 % 251).astype(np.uint8).reshape(1, 20, 3, 4)
MICROSOFT = [
    microsoft("QuantizeLinear", HALVES, scales(4), codes(4, dtype=np.uint16), axis=1),
    microsoft("DequantizeLinear", *triple(2, 3, dtype=np.int16)),
    n_bits(4),
    n_bits(4, Constant(reals(5, 3) + 8)),
    n_bits(2, Constant(codes(5, 1)), None, reals(5)),
    microsoft("DynamicQuantizeMatMul", reals(3, 20), small(20, 5), scales(5), small(5), reals(5)),
    microsoft("MatMulIntegerToFloat", codes(3, 20), small(20, 5), scales(), scales(5), codes()),
    microsoft("QGemm", *triple(9, 3), small(9, 5), scales(5), small(5), transA=1, alpha=0.5),
    microsoft(
        "QGemm",
        *triple(3, 9),
        *(small(5, 9), scales(), small(), codes(5, dtype=np.int32, limit=999)),
        *result(0.1, 128),
        transB=1,
    ),
    microsoft("QLinearAdd", *triple(3, 5), *triple(5), *result(0.05, 100)),
    microsoft("QLinearMul", *triple(7), *triple(7), *result(0.05, 100)),
    microsoft("QLinearSigmoid", *triple(9, dtype=np.int8), *result(1 / 256, -128, np.int8)),
    microsoft("QLinearLeakyRelu", *triple(9), *result(0.03, 100), alpha=0.2),
    microsoft("QLinearSoftmax", *triple(2, 3, 4), *result(1 / 256, 0), opset=13, axis=1),
    microsoft("QLinearSoftmax", *triple(2, 3, 4), *result(1 / 256, 0), opset=11, axis=1),
    microsoft("QLinearGlobalAveragePool", *triple(1, 3, 4, 5), *result(0.02, 128)),
    microsoft(
        "QLinearAveragePool",
        *triple(1, 5, 6, 3),
        *result(0.03, 128),
        kernel_shape=[3, 2],
        pads=[1, 0, 1, 1],
        channels_last=1,
    ),
    # With one scale on both sides, a quarter of these means are ties.
    microsoft("QLinearAveragePool", HALF_STEPS, *result(0.5, 7) * 2, kernel_shape=[2, 2]),
    microsoft("QLinearGlobalAveragePool", HALF_STEPS[:, :, :2, :2], *result(0.5, 7) * 2),
    microsoft("QLinearConcat", *result(0.03, 90), *triple(2, 3), *triple(2, 4), axis=-1),
    microsoft("QLinearWhere", reals(2, 5) > 0, *triple(5), *triple(2, 5), *result(0.03, 90)),
]

GROUPS = {
    "quantized": (21, LINEAR),
    "narrow": (29, NARROW),
    "quantized_microsoft": (21, MICROSOFT),
}
