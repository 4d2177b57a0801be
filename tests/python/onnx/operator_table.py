"""Rows that each run one operator, in groups that each compile as one model."""

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx_harness import Case, Constant, Fixed, run_reference

random = np.random.default_rng(0)
INT64 = np.iinfo(np.int64)
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1.5, -2.5, 0.5, 30, -30], np.float32)


def floats(*shape, low=-2, high=2, dtype=np.float32):
    return random.uniform(low, high, shape).astype(dtype)


def integers(*shape, low=-9, high=10, dtype=np.int32):
    return random.integers(low, high, shape).astype(dtype)


def bools(*shape):
    return np.asarray(random.random(shape) < 0.5)


def weights(*shape, **limits):
    return Constant(floats(*shape, **limits))


def known(values, dtype=np.int64):
    return Constant(np.array(values, dtype))


def given(values, dtype=np.int64):
    return Fixed(np.array(values, dtype))


def each(names, *operands, **options):
    return [Case(name, *operands, **options) for name in names.split()]


UNARY = [
    *each("Abs Neg Sign Floor Ceil Round IsNaN IsInf Relu Exp Tanh Erf Sigmoid Identity", SPECIAL),
    *each("Sin Cos Atan Sinh Cosh Asinh Softsign Softplus Mish HardSwish", floats(3, 7) * 4),
    *each("Elu Selu Celu LeakyRelu ThresholdedRelu HardSigmoid Shrink Gelu", floats(19) * 3),
    *each("Asin Acos Atanh Tan", floats(11, low=-0.9, high=0.9)),
    *each("Sqrt Log Acosh Reciprocal", floats(11, low=1, high=9)),
    *each("Elu Celu LeakyRelu HardSigmoid", floats(9), alpha=0.3),
    *each("Abs Neg Sign Relu BitwiseNot", integers(9)),
    *each("Abs Sign BitwiseNot", integers(9, low=0, dtype=np.uint8)),
    Case("Swish", floats(9), alpha=1.5, oracle=run_reference),
    Case("Gelu", floats(9) * 10, approximate="tanh"),
    Case("Shrink", floats(9), lambd=0.8, bias=0.3),
    Case("IsInf", SPECIAL, detect_positive=0),
    Case("Not", bools(5)),
    Case("Exp", floats()),
    Case("Exp", floats(0, 3)),
    Case("Exp", floats(5, dtype=np.float64)),
    Case("Sigmoid", floats(5, dtype=np.float16)),
    Case("Dropout", floats(5), known(0.5, np.float32), outputs=2),
    Case("Cast", floats(9) * 50, to=TensorProto.INT8),
    Case("Cast", SPECIAL, to=TensorProto.BOOL),
    Case("Cast", SPECIAL, to=TensorProto.FLOAT16),
    Case("Cast", integers(9) * 100, to=TensorProto.UINT8),
    Case("CastLike", bools(4), floats(1, dtype=np.float64)),
]

BINARY = [
    *each("Add Sub Mul Div Less LessOrEqual Greater GreaterOrEqual", floats(2, 1, 5), floats(3, 1)),
    *each("Add Mul Equal BitwiseAnd BitwiseOr BitwiseXor", integers(4, 3), integers(3)),
    *each("Div Mod", integers(12), known([2, -2, 3, -5] * 3, np.int32)),
    *each("And Or Xor Equal", bools(3, 1), bools(4)),
    *each("Sum Mean Max Min", floats(3), floats(2, 1), floats()),
    Case("Max", SPECIAL, SPECIAL[::-1].copy(), numpy=np.maximum),
    Case("Min", SPECIAL, SPECIAL[::-1].copy(), numpy=np.minimum),
    Case("Add", floats(0, 1), floats(1, 3)),
    Case("Add", floats(5, dtype=np.float16), floats(5, dtype=np.float16)),
    Case("Mod", floats(9) * 5, floats(9), fmod=1),
    Case("Pow", floats(7, low=0.1), floats(7)),
    Case("Pow", floats(7), known(3, np.float32)),
    Case("Pow", floats(7), integers(7, low=0, high=4)),
    Case("Pow", integers(7, dtype=np.int64), integers(7, low=0, dtype=np.int64), numpy=np.power),
    Case("BitShift", given([1, 200], np.uint8), given([7, 2], np.uint8), direction="LEFT"),
    Case("BitShift", given([1, 200], np.uint8), given([7, 2], np.uint8), direction="RIGHT"),
    Case("PRelu", floats(2, 3, 4), floats(3, 1)),
    Case("Where", bools(2, 1), floats(3), floats(1, 1, 1)),
    Case("Clip", floats(9), known(-1, np.float32), given(0.5, np.float32)),
    Case("Clip", integers(9), None, known(2, np.int32)),
    Case("Clip", SPECIAL, known(0, np.float32), known(6, np.float32), numpy=np.clip),
]

REDUCTIONS = "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare"
REDUCTION = [
    *each(f"{REDUCTIONS} ReduceLogSum ReduceLogSumExp", floats(3, 4, 5, low=0.5), known([-1, 0])),
    *each("ReduceSum ReduceMax ReduceLogSumExp", floats(3, 37) * 50, known([1]), keepdims=0),
    *each("ReduceSum ReduceMean ReduceMin ReduceL1", integers(3, 4), keepdims=0),
    *each("ReduceSum ReduceProd ReduceMax", floats(2, 0, 3), known([1])),
    *each("ReduceMax ReduceMin", bools(5, 2), known([1])),
    *each("ReduceSum ReduceL1", floats(3), noop_with_empty_axes=1, oracle=run_reference),
    *each("ArgMax ArgMin", integers(4, 9, low=0, high=3), axis=-1),
    *each("ArgMax ArgMin", integers(9, 4, low=0, high=3), select_last_index=1, keepdims=0),
    Case("ArgMax", SPECIAL[::-1].copy(), keepdims=0, numpy=np.argmax),
    Case("ReduceMax", SPECIAL, keepdims=0, numpy=np.max),
    Case("ReduceSum", floats()),
    Case("ReduceMean", np.full(4000, 100, np.float16)),
    Case("CumSum", floats(3, 5), known(1)),
    Case("CumSum", integers(4, 2), known(-2), exclusive=1, reverse=1),
    Case("TopK", integers(3, 40, low=0, high=6, dtype=np.int64), known([9]), outputs=2),
    Case("TopK", floats(7, 3), given([7]), axis=0, largest=0, outputs=2),
    Case("TopK", floats(2, 3), given([0]), outputs=2),
]

SHAPE = [
    Case("Reshape", floats(2, 3, 4), known([0, -1, 2])),
    Case("Reshape", floats(2, 3, 4), given([-1, 0])),
    Case("Reshape", floats(0, 3), known([3, 0]), allowzero=1),
    Case("Reshape", floats(1, 1), known([])),
    *[Case("Flatten", floats(2, 3, 4), axis=axis) for axis in (0, -1, 3)],
    Case("Squeeze", floats(1, 3, 1), known([-1])),
    Case("Squeeze", Fixed(floats(1, 3, 1))),
    Case("Unsqueeze", floats(2, 3), known([-1, 0])),
    Case("Transpose", floats(2, 3, 4)),
    Case("Transpose", integers(2, 17, 19), perm=[0, 2, 1]),
    Case("Concat", floats(2, 3), floats(2, 0), weights(2, 1), floats(2, 20), axis=-1),
    Case("Concat", *[floats(size, 2) for size in range(5)], axis=0),
    Case("Split", floats(7, 2), num_outputs=3, outputs=3),
    Case("Split", floats(2, 5), given([2, 0, 3]), axis=1, outputs=3),
    Case("Slice", floats(5, 6), known([1, -4]), known([INT64.max, -1])),
    Case("Slice", floats(5, 6), known([-1]), known([INT64.min]), known([1]), known([-2])),
    Case("Slice", floats(5, 6), given([9, 1]), given([INT64.min, 5]), None, given([-2, 3])),
    Case("Slice", floats(5), known([4]), known([2])),
    Case("Expand", floats(3, 1), known([2, 1, 4])),
    Case("Expand", floats(3, 1), given([1, 2])),
    Case("Tile", floats(2, 3), known([2, 1])),
    Case("Tile", floats(2, 3), given([0, 2])),
    *[
        Case("Pad", floats(3, 4), known([1, 2, 2, 3]), mode=mode)
        for mode in ("constant", "edge", "reflect", "wrap")
    ],
    Case("Pad", floats(3, 4), given([-1, 2]), given(7, np.float32), known([-1])),
    Case("Pad", floats(5), given([-1, 2]), mode="reflect"),
    Case("DepthToSpace", floats(1, 8, 2, 3), blocksize=2),
    Case("DepthToSpace", floats(1, 8, 2, 3), blocksize=2, mode="CRD"),
    Case("SpaceToDepth", floats(2, 2, 4, 6), blocksize=2),
]

INDEXING = [
    Case("Gather", floats(5, 3), integers(2, 4, low=-5, high=5)),
    Case("Gather", floats(2, 5, 3), known(-1), axis=1),
    Case("Gather", weights(4, 3), integers(0, dtype=np.int64)),
    Case("GatherElements", floats(3, 4), integers(2, 6, low=-4, high=4), axis=1),
    Case("GatherND", floats(3, 4, 2), given([[[0, -1]], [[2, 1]]])),
    Case("GatherND", floats(2, 4, 2), given([[3], [-4]]), batch_dims=1),
    Case("NonZero", integers(3, 4, 2, low=0, high=2)),
    Case("NonZero", np.zeros(3, np.float32)),
    Case("Compress", floats(3, 4), bools(4), axis=1),
    Case("Compress", floats(3, 4), bools(9)),
    Case("Trilu", floats(2, 3, 4)),
    Case("Trilu", floats(4, 3), given(-1), upper=0),
    Case("Shape", floats(2, 3, 4), start=-2),
    Case("Size", floats(2, 3, 4)),
    Case("ConstantOfShape", given([2, 3]), value=numpy_helper.from_array(np.array([7], np.int32))),
    Case("ConstantOfShape", known([100, 100])),
    Case("Constant", value_floats=[1.5, 2.0]),
    Case("Range", given(10), given(-3), given(-4)),
    Case("Range", given(1, np.float32), given(2.1, np.float32), known(0.25, np.float32)),
    Case("Range", known(3), given(1), known(1)),
    Case("EyeLike", floats(3, 4), k=1, dtype=TensorProto.INT32),
    Case("OneHot", given([[0, -1], [5, 2]]), given(3), known([2, 9], np.float32), axis=1),
]

CONTRACTION = [
    Case("MatMul", floats(5, 7), weights(7, 19)),
    Case("MatMul", floats(2, 1, 3, 4), floats(3, 4, 5)),
    Case("MatMul", floats(4), floats(2, 4, 3)),
    Case("MatMul", floats(2, 3, 4), floats(4)),
    Case("MatMul", floats(4), floats(4)),
    Case("MatMul", floats(2, 0), floats(0, 3), numpy=np.matmul),
    Case("MatMul", integers(3, 4), integers(4, 2)),
    Case("MatMul", floats(3, 9, dtype=np.float16), floats(9, 2, dtype=np.float16)),
    Case("Gemm", floats(4, 3), floats(5, 4), floats(3, 1), transA=1, transB=1, alpha=0.5, beta=2.0),
    Case("Gemm", floats(1, 4), weights(5, 4), weights(5), transB=1),
    Case("Conv", floats(2, 3, 7, 6), weights(5, 3, 3, 2), weights(5), pads=[1, 0, 2, 1]),
    Case("Conv", floats(1, 4, 9), floats(6, 2, 3), group=2, dilations=[2], strides=[2]),
    Case("Conv", floats(1, 3, 5, 6), weights(3, 1, 3, 3), group=3, auto_pad="SAME_UPPER"),
    Case("Conv", floats(1, 2, 6), weights(4, 1, 3), group=2, auto_pad="SAME_LOWER", strides=[2]),
    Case("Conv", floats(1, 2, 3, 4, 3), weights(2, 2, 2, 2, 1), auto_pad="VALID"),
]

POOLING = [
    *each("MaxPool AveragePool LpPool", floats(2, 3, 6, 5), kernel_shape=[3, 2], pads=[1, 0, 1, 1]),
    *each("MaxPool AveragePool", floats(1, 2, 8), kernel_shape=[3], strides=[2], ceil_mode=1),
    *each("MaxPool AveragePool", floats(1, 2, 8), kernel_shape=[2], dilations=[3], pads=[1, 1]),
    *each("MaxPool AveragePool", floats(1, 1, 7), kernel_shape=[4], auto_pad="SAME_LOWER"),
    *each("GlobalAveragePool GlobalMaxPool GlobalLpPool", floats(2, 3, 4, 5)),
    Case("AveragePool", floats(1, 2, 5), kernel_shape=[3], pads=[2, 1], count_include_pad=1),
    Case(
        "AveragePool",
        floats(1, 2, 10),
        kernel_shape=[3],
        strides=[3],
        dilations=[2],
        ceil_mode=1,
        count_include_pad=1,
    ),
    Case("MaxPool", integers(1, 2, 4, dtype=np.int8), kernel_shape=[2], pads=[1, 0]),
    Case("MaxPool", floats(2, 2, 4, 3), kernel_shape=[2, 2], pads=[1, 1, 0, 0], outputs=2),
    Case("MaxPool", floats(2, 2, 4, 3), kernel_shape=[2, 2], storage_order=1, outputs=2),
]

NORMALIZATION = [
    *each("Softmax LogSoftmax Hardmax", floats(3, 19) * 40),
    *each("Softmax LogSoftmax Hardmax", floats(2, 3, 4), axis=1),
    Case("Softmax", floats(3, 5, dtype=np.float16)),
    Case("Softmax", floats(3, 0)),
    Case("LayerNormalization", floats(2, 3, 21), weights(21), weights(21)),
    Case("LayerNormalization", floats(2, 3, 4), floats(3, 4), axis=1, epsilon=0.1, outputs=3),
    Case("RMSNormalization", floats(3, 9), weights(9)),
    Case("BatchNormalization", floats(2, 3, 4), *[floats(3, low=0.5) for _ in range(4)]),
    Case("InstanceNormalization", floats(2, 3, 4, 5), floats(3), floats(3)),
    Case("GroupNormalization", floats(2, 6, 5), weights(6), weights(6), num_groups=2),
    Case("LRN", floats(2, 5, 2, 2), size=3, alpha=0.5),
    Case("LpNormalization", floats(3, 4)),
    Case("LpNormalization", floats(3, 4), p=1, axis=0),
    Case("MeanVarianceNormalization", floats(2, 3, 4, 2)),
]

OPSET_9 = [
    *each("Softmax LogSoftmax Hardmax", floats(2, 3, 4)),
    *each("ReduceSum ReduceMean", floats(2, 3), axes=[1]),
    Case("Clip", floats(9), min=-0.5),
    Case("Slice", floats(4, 5), starts=[1], ends=[-1], axes=[1]),
    Case("Pad", floats(2, 3), pads=[0, 1, 1, 0], value=2.0),
    Case("Squeeze", floats(1, 3, 1), axes=[0]),
    Case("Unsqueeze", floats(3), axes=[1]),
    Case("Split", floats(5), split=[1, 4], outputs=2),
    Case("Split", floats(6), outputs=3),
    Case("TopK", floats(2, 5), k=2, outputs=2),
    Case("Dropout", floats(3), ratio=0.2),
]

NEWEST = [
    Case("Log1p", np.append(SPECIAL, np.float32([-1, 1e-20, 3e38])), numpy=np.log1p),
    Case("Expm1", np.append(SPECIAL, np.float32([1e-4, 1e-20, 100])), numpy=np.expm1),
    Case("CumProd", floats(3, 4), known(1), numpy=np.cumprod),
    Case("Gemm", *(np.int32([[7, -3], [2, 5]]),) * 3, alpha=0.5, beta=0.25, oracle=run_reference),
    Case("Gemm", floats(2, 4, 3), weights(4, 5), weights(5), transA=1, oracle=run_reference),
    Case("Mod", floats(9) * 5, floats(9), numpy=np.mod),
]

OPSET_7 = [
    Case(
        "BatchNormalization", floats(2, 3, 4), *[floats(3, 4, low=0.5) for _ in range(4)], spatial=0
    ),
]

GROUPS = {
    "unary": (24, UNARY),
    "binary": (23, BINARY),
    "reduction": (23, REDUCTION),
    "shape": (23, SHAPE),
    "indexing": (23, INDEXING),
    "contraction": (23, CONTRACTION),
    "pooling": (21, POOLING),
    "normalization": (23, NORMALIZATION),
    "opset7": (7, OPSET_7),
    "opset9": (9, OPSET_9),
    "newest": (29, NEWEST),
}
