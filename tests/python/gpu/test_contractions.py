"""Matrix products, convolution and attention, on each back end."""

import random

import numpy as np
import pytest
from contraction_cases import Cases

# The weights and the result are each rounded once, and no value exceeds 1.
ATTENTION_TOLERANCES = {"float32": 1e-5, "float16": 2 * 2.0**-11, "bfloat16": 2 * 2.0**-8}


def with_units(gpu, count, **options):
    """Few compute units take large tiles even for small products, and many split long sums."""
    return {"kind": gpu.kind, "multi_processor_count": count, **options}


def each_back_end(*dtypes):
    """CUDA takes float16 and the others float32. The other pairs are left to the large tests."""
    pairs = []
    for kind in ["cuda", "opencl", "vulkan", "rocm"]:
        usual = "float16" if kind == "cuda" else "float32"
        for dtype in ["float32", "float16", *dtypes]:
            marks = [] if dtype == usual else [pytest.mark.large]
            pairs.append(pytest.param(kind, dtype, marks=marks))
    return pytest.mark.parametrize("gpu, dtype", pairs, indirect=["gpu"])


def add_products(cases):
    """Each way that the operands can lie in memory, with tails on every axis."""
    for transposes_left, transposes_right in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        left = cases.input((104, 40) if transposes_left else (40, 104))
        right = cases.input((72, 104) if transposes_right else (104, 72))
        cases.output("Gemm", left, right, transA=transposes_left, transB=transposes_right)
    for rows, depth, columns in [(33, 200, 88), (19, 37, 21), (17, 34, 38)]:
        product = cases.node("MatMul", cases.input((rows, depth)), cases.weight((depth, columns)))
        biased = cases.node("Add", product, cases.weight((columns,)))
        cases.output("Relu", cases.node("Add", biased, cases.input((rows, columns))))
    cases.output("MatMul", cases.input((2, 1, 9, 23)), cases.input((3, 23, 11)))
    cases.output("MatMul", cases.weight((24, 16)), cases.input((2, 16, 40)))


@each_back_end()
def test_products_of_every_layout_are_exact(gpu, dtype):
    cases = Cases(dtype)
    add_products(cases)
    assert set(cases.check(with_units(gpu, 2), gpu.device)) == {"gemm"}


@pytest.mark.parametrize("dtype, options", [("bfloat16", {}), ("float32", {"tf32": True})])
@pytest.mark.parametrize("gpu", ["cuda"], indirect=True)
def test_tensor_cores_take_the_other_types(gpu, dtype, options):
    cases = Cases(dtype)
    add_products(cases)
    cases.check(with_units(gpu, 2, **options), gpu.device)


@pytest.mark.parametrize("dtype", ["int32", pytest.param("float64", marks=pytest.mark.large)])
def test_products_of_wide_and_integer_types_are_exact(gpu, dtype):
    cases = Cases(dtype)
    cases.output("MatMul", cases.input((21, 36)), cases.input((36, 20)))
    assert cases.check(gpu.target, gpu.device) == ["gemm"]


@each_back_end()
def test_the_largest_tiles_are_exact(gpu, dtype):
    cases = Cases(dtype)
    cases.output("MatMul", cases.input((250, 136)), cases.weight((136, 248)))
    cases.check(with_units(gpu, 1), gpu.device)


@each_back_end()
def test_a_long_sum_is_split_among_blocks(gpu, dtype):
    cases = Cases(dtype)
    product = cases.node("MatMul", cases.input((2, 7, 3000)), cases.input((2, 3000, 12)))
    cases.output("Relu", cases.node("Add", product, cases.weight((12,))))
    assert cases.check(with_units(gpu, 64), gpu.device) == ["gemm", "sum"]


def test_symbolic_products_may_be_empty(gpu):
    cases = Cases("float16")
    for number, (rows, depth, columns) in enumerate([(37, 1100, 33), (5, 0, 6), (0, 4, 6)]):
        left = cases.input((rows, depth), {0: f"m{number}", 1: f"k{number}"})
        right = cases.input((depth, columns), {0: f"k{number}", 1: f"n{number}"})
        cases.output("MatMul", left, right)
    cases.output("MatMul", cases.input((3, 11, 48), {0: "b", 1: "s"}), cases.weight((48, 40)))
    cases.check(gpu.target, gpu.device)


@each_back_end()
def test_convolutions_are_exact(gpu, dtype):
    cases = Cases(dtype)

    def conv(x, weight, pad, **attributes):
        return cases.node("Conv", x, cases.weight(weight), pads=[pad] * 4, **attributes)

    stem = cases.node("Relu", conv(cases.input((2, 3, 19, 17)), (16, 3, 5, 5), 2, strides=[2, 2]))
    block = cases.node("Add", conv(stem, (16, 16, 3, 3), 1), stem)
    grouped = conv(cases.node("Sign", block), (24, 8, 3, 3), 2, group=2, dilations=[2, 2])
    cases.outputs.append(conv(cases.node("Sign", grouped), (13, 24, 1, 1), 0, strides=[2, 1]))
    image = cases.input((1, 8, 9, 6), {0: "n", 2: "h", 3: "w"})
    cases.outputs.append(conv(conv(image, (8, 8, 1, 1), 0), (10, 8, 3, 2), 1))
    assert cases.check(with_units(gpu, 2), gpu.device).count("gemm") == 6


@each_back_end("bfloat16")
def test_attention_agrees_with_onnx_runtime(gpu, dtype):
    cases = Cases(dtype)

    def operands(queries, keys, depth, width, symbols=(None, None)):
        query, key = ({1: name} if name else None for name in symbols)
        shapes = [((2, queries, depth), query), ((2, keys, depth), key), ((2, keys, width), key)]
        return [cases.input(shape, names) for shape, names in shapes]

    # Rows with no key at all, with none in the first tiles, with none in the last, and with a NaN.
    mask = np.zeros((37, 150))
    mask[1], mask[2, :140], mask[3, 5:], mask[4, 77] = -np.inf, -np.inf, -np.inf, np.nan
    cases.attention(*operands(37, 150, 32, 32, "qk"), cases.input(mask, {0: "q", 1: "k"}))
    cases.attention(*operands(21, 70, 10, 7), cases.input((2, 1, 70)))
    cases.attention(*operands(1, 66, 40, 24))
    cases.attention(*operands(120, 128, 64, 64))
    ran = cases.check(with_units(gpu, 2), gpu.device, ATTENTION_TOLERANCES[dtype])
    assert ran == ["attention"] * 4


def test_attention_over_no_keys_is_zero(gpu):
    cases = Cases("float16")
    key, value = (cases.input((2, 0, 16), {1: "k"}) for _ in range(2))
    cases.attention(cases.input((2, 5, 16)), key, value)
    (output,) = cases.runner(cases.compile(gpu.target), gpu.device)()
    np.testing.assert_array_equal(output, np.zeros((2, 5, 16)))


@pytest.mark.large
@pytest.mark.parametrize("seed", range(6))
def test_random_sizes_on_random_limits(gpu, seed):
    choose = random.Random(seed)
    dtype = "float32" if seed % 3 == 2 else "float16"

    def size(most):
        return choose.randint(5, most // 8) * 8 - choose.choice([0, 0, 1, 2, 4])

    limits = {"max_shared_memory_per_block": 32 << 10} if seed % 2 else {}
    target = with_units(gpu, choose.choice([1, 3, 20]), **limits)
    products = Cases(dtype)
    for _ in range(4):
        rows, depth, columns = size(300), size(200), size(300)
        right = choose.choice([products.input, products.weight])((depth, columns))
        products.output("MatMul", products.input((rows, depth)), right)
    products.check(target, gpu.device)

    attention = Cases(dtype)
    queries, keys, depth = size(280), size(150), choose.choice([20, 48, 96, 128, 256])
    attention.attention(*(attention.input((1, length, depth)) for length in (queries, keys, keys)))
    attention.check(target, gpu.device, ATTENTION_TOLERANCES[dtype])
