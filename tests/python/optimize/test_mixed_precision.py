import ml_dtypes
import numpy as np
import pytest
from onnx import numpy_helper
from onnx_harness import compile_module, parse

import tvm
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.transform import ToMixedPrecision


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_operands_are_rounded_and_sums_are_not(dtype):
    random = np.random.default_rng(0)
    # The sums exceed float16's largest number.
    x, weight = 100 * random.random((2, 64, 64), np.float32)
    model = parse("(float[rows, 64] x) => (float[rows, 64] y) { y = MatMul(x, weight) }")
    model.graph.initializer.append(numpy_helper.from_array(weight, "weight"))
    (y,) = compile_module(ToMixedPrecision(dtype=np.dtype(dtype).name)(from_onnx(model)))(x)
    assert y.dtype == "float32"
    expected = x.astype(dtype).astype("float64") @ weight.astype(dtype).astype("float64")
    np.testing.assert_allclose(y, expected, rtol=1e-6)


def test_a_mask_of_the_least_float32_gives_no_nan():
    model = parse("""(float[4, 8] x, float[1, 4] keep) => (float[4, 8] y)
        <float one = {1}, float least = {-3.4e38}> {
            hidden = Sub(one, keep)
            mask = Mul(hidden, least)
            keys = Transpose(x)
            products = MatMul(x, keys)
            scores = Add(products, mask)
            weights = Softmax(scores)
            y = MatMul(weights, x)
        }""")
    x = np.arange(32, dtype="float32").reshape(4, 8) / 32
    run = compile_module(ToMixedPrecision()(from_onnx(model)))
    np.testing.assert_array_equal(run(x, np.float32([[0, 1, 0, 0]]))[0], x[[1, 1, 1, 1]])


def test_what_lies_beside_the_slice_that_a_product_reads_is_not_rounded():
    model = parse("""(float[4, 16] x, float[8, 8] w) => (float[4, 8] y, float[4, 8] times) {
        negated = Neg(x)
        features, rest = Split <axis = 1, num_outputs = 2> (negated)
        y = MatMul(features, w)
        times = Abs(rest) }""")
    x = np.hstack([np.ones((4, 8)), np.full((4, 8), 1_000_001)]).astype("float32")
    y, times = compile_module(ToMixedPrecision()(from_onnx(model)))(x, np.eye(8, dtype="float32"))
    np.testing.assert_array_equal(y, -x[:, :8])
    np.testing.assert_array_equal(times, x[:, 8:])


def test_refusals():
    with pytest.raises(UnsupportedError, match="out_dtype"):
        ToMixedPrecision("float16")
    with pytest.raises(InvalidInputError, match="int8"):
        ToMixedPrecision(dtype="int8")
    with pytest.raises(InvalidInputError, match="IRModule"):
        tvm.relax.transform.ToMixedPrecision()("model.onnx")
