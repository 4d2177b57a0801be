"""The default GPU kernels, at sizes that take their shared, vector and split paths."""

import numpy as np
import pytest
import test_default_kernels
import test_random_graphs
from onnx_harness import Case, Constant, assert_same, compile_model, model_of, parse
from operator_table import known

OPSET = 21
RANDOM = np.random.default_rng(0)


def floats(*shape, dtype=np.float32):
    return RANDOM.uniform(-1, 1, shape).astype(dtype)


def integers(*shape, dtype):
    return RANDOM.integers(0, 100, shape).astype(dtype)


def with_nan(array):
    array.flat[array.size // 3] = np.nan
    return array


def large(value):
    return pytest.param(value, marks=pytest.mark.large)


def check(cases, target, symbolic=False):
    run = compile_model(model_of(cases, OPSET, symbolic), target)
    outputs = run(*[array for case in cases for array in case.inputs()])
    assert_same(outputs, [array for case in cases for array in case.expected(OPSET)])


def mean(x, axes):
    """NumPy sums in float64 here, since a float32 oracle loses digits on rows this long."""
    return x.mean(tuple(axes), np.float64, keepdims=True).astype(x.dtype)


def product(a, b):
    return (a.astype(np.float64) @ b).astype(a.dtype)


GROUPS = {
    "elementwise": [
        Case("Add", floats(70, 260), floats(260)),
        Case("Neg", floats(20003)),
        Case("Mul", floats(33, 24, dtype=np.float16), floats(33, 1, dtype=np.float16)),
        Case("Greater", floats(50, 12), floats(12)),
        Case("Gather", Constant(floats(50, 64)), integers(3, 7, dtype=np.int64) - 50),
        Case("Transpose", floats(3, 70, 45), perm=[0, 2, 1]),
        Case("Transpose", integers(40, 33, dtype=np.uint8)),
        Case("Transpose", floats(33, 40) > 0),
    ],
    "rows": [
        Case("Softmax", floats(37, 132) * 5),
        Case("LogSoftmax", floats(300, 12), axis=0),
        Case("LayerNormalization", floats(9, 768, dtype=np.float16), floats(768, dtype=np.float16)),
        Case("InstanceNormalization", floats(2, 3, 21, 20), floats(3), floats(3)),
        Case("ArgMax", integers(5, 999, dtype=np.int8), axis=1),
        Case(
            "ReduceMax", with_nan(floats(6, 500)), known([1]), numpy=lambda x, _: x.max(1)[:, None]
        ),
        Case("ReduceMin", floats(3, 200) > -0.99, known([1])),
        Case("ReduceSum", integers(400, 12, dtype=np.int64), known([0])),
    ],
    "long": [
        Case("ReduceMean", floats(2, 100_003), known([1]), numpy=mean),
        Case("ReduceMean", floats(20_000, 8), known([0]), numpy=mean),
        Case("Softmax", floats(70_001) * 9),
    ],
    "thin": [
        Case("MatMul", floats(1, 772), Constant(floats(772, 130) / 16), numpy=product),
        Case("MatMul", floats(3, 260), floats(260, 72) / 16, numpy=product),
        Case("MatMul", floats(130, 300), Constant(floats(300, 2) / 16), numpy=product),
    ],
}


@pytest.mark.parametrize("shapes", ["fixed", large("symbolic")])
@pytest.mark.parametrize("group", GROUPS)
def test_rules(group, shapes, gpu):
    check(GROUPS[group], gpu.kind, shapes == "symbolic")


def test_a_concat_of_more_tensors_than_a_kernel_takes(gpu):
    check([Case("Concat", *[floats(2, 3) for _ in range(300)], axis=1)], gpu.kind)


def test_a_sum_of_more_tensors_than_a_kernel_takes(gpu):
    check([Case("Sum", *[integers(5, dtype=np.float32) for _ in range(150)])], gpu.kind)


def test_a_reduction_of_rows_that_number_at_most_one(gpu):
    model = parse("""(float[1, 3] x, bool[1] keep) => (float[n, 1] y) <int64[1] axis = {1}> {
        rows = Compress <axis = 0> (x, keep)  y = ReduceSum(rows, axis) }""")
    run, x = compile_model(model, gpu.kind), integers(1, 3, dtype=np.float32)
    for keep in np.array([[True], [False]]):
        assert_same(run(x, keep), [x[keep].sum(1, keepdims=True)])


def test_an_image_with_more_pixels_than_a_grid_has_rows(gpu):
    model = parse("""(float[1, 800, 750, 1] x) => (float[1, 800, 750, 1] y)
        <float[1, 1, 1, 1] w = {2}> {
        image = Transpose <perm = [0, 3, 1, 2]> (x)
        doubled = Conv(image, w)
        y = Transpose <perm = [0, 2, 3, 1]> (doubled) }""")
    x = integers(1, 800, 750, 1, dtype=np.float32)
    assert_same(compile_model(model, gpu.kind)(x), [2 * x])


def test_a_widened_integer_keeps_its_order_with_a_constant(gpu):
    model = parse("""(int32[6] x) => (bool[6] y) <int64 limit = {5}> {
        wide = Cast <to = 7> (x)  y = Less(wide, limit) }""")
    x = np.array([-(2**31), -1, 0, 4, 5, 2**31 - 1], np.int32)
    assert_same(compile_model(model, gpu.kind)(x), [x < 5])


@pytest.mark.large
@pytest.mark.parametrize("seed", range(12))
def test_random_convolutional_networks(seed, gpu):
    test_default_kernels.test_random_convolutional_networks(seed, gpu.kind)


@pytest.mark.large
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_matrix_products_of_many_sizes(dtype, gpu):
    test_default_kernels.test_matrix_products_of_many_sizes(dtype, gpu.kind)


@pytest.mark.large
@pytest.mark.parametrize("image", ["1,16,512,512", "N,16,H,W"])
def test_long_sums_of_equal_terms_keep_their_digits(image, gpu):
    test_default_kernels.test_long_sums_of_equal_terms_keep_their_digits(image, gpu.kind)


@pytest.mark.parametrize("number", [0, *map(large, range(1, 5))])
def test_random_graphs_agree(number, gpu):
    test_random_graphs.test_random_graphs(number, gpu.kind)


@pytest.mark.large
def test_the_forms_that_are_rewritten(gpu):
    test_random_graphs.test_the_forms_that_are_rewritten(gpu.kind)
