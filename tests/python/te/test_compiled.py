"""Compiled tensor expressions against NumPy."""

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError

RANDOM = np.random.default_rng(0)
NUMPY_NAMES = {name: f"arc{name[1:]}" for name in ("asin", "acos", "atan", "asinh", "atanh")}


def build(*ops):
    return tvm.compile(te.create_prim_func(list(ops)), target="llvm")


def result(kernel, *inputs, like):
    output = np.full_like(like, 99)
    kernel(*inputs, output)
    return output


def test_symbolic_matmul_with_empty_dimensions():
    m, n, depth = te.var("m"), te.size_var("n"), te.var("depth", "int64")
    a, b = te.placeholder((m, depth), "int32"), te.placeholder((depth, n), "int32")
    k = te.reduce_axis((0, depth))
    kernel = build(a, b, te.compute((m, n), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k)))
    for rows, columns, terms in [(3, 5, 7), (1, 1, 1), (0, 2, 3), (2, 3, 0)]:
        x = RANDOM.integers(-9, 9, (rows, terms), dtype="int32")
        y = RANDOM.integers(-9, 9, (terms, columns), dtype="int32")
        np.testing.assert_array_equal(result(kernel, x, y, like=x @ y), x @ y)


def test_softmax():
    a = te.placeholder((3, 17))
    k = te.reduce_axis((0, 17))
    peak = te.compute((3,), lambda i: te.max(a[i, k], axis=k))
    weight = te.compute(a.shape, lambda i, j: te.exp(a[i, j] - peak[i]))
    total = te.compute((3,), lambda i: te.sum(weight[i, k], axis=k))
    kernel = build(a, te.compute(a.shape, lambda *i: weight(*i) / total[i[0]]))
    x = RANDOM.normal(size=(3, 17)).astype("float32")
    expected = np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(result(kernel, x, like=x), expected, rtol=1e-5)


def test_padded_window_with_an_axis_that_starts_below_zero():
    n = te.var("n")
    a = te.placeholder((n,), "int32")
    k = te.reduce_axis((-1, 2))
    b = te.compute((n,), lambda i: te.sum(a[i + k] * k, k, where=te.all(i + k >= 0, i + k < n)))
    x = RANDOM.integers(0, 99, 9, dtype="int32")
    expected = np.correlate(x, [-1, 0, 1], "same")
    np.testing.assert_array_equal(result(build(a, b), x, like=x), expected)


def test_a_window_may_move_with_the_element():
    a = te.placeholder((6,))

    def least(i):
        k = te.reduce_axis((i, i + 3))
        return te.min(a[k], k)

    x = RANDOM.normal(size=6).astype("float32")
    expected = np.lib.stride_tricks.sliding_window_view(x, 3).min(axis=1)
    np.testing.assert_array_equal(
        result(build(a, te.compute(4, least)), x, like=expected), expected
    )


def test_axes_and_sizes_are_int32_data():
    n, offset = te.var("n"), te.var("offset")
    a = te.placeholder((n,), "int32")
    b = te.compute((n,), lambda i: a[i] + i * n + offset)
    assert b.dtype == "int32"
    x = np.array([2**31 - 1, 5, 2**31 - 1], "int32")
    expected = x + np.arange(3, dtype="int32") * 3 - 2
    np.testing.assert_array_equal(result(build(a, offset, b), x, -2, like=x), expected)


def test_several_results_and_a_scalar_tensor():
    a, scale = te.placeholder((5,)), te.placeholder(())
    kernel = build(a, scale, *te.compute((5,), lambda i: (a[i] * scale, a[i].astype("int8"))))
    x = np.array([1.5, -2.5, 300, -np.inf, np.nan], "float32")
    scaled, narrow = np.empty(5, "float32"), np.empty(5, "int8")
    kernel(x, np.array(2, "float32"), scaled, narrow)
    np.testing.assert_array_equal(scaled, x * 2)
    np.testing.assert_array_equal(narrow, [1, -2, 127, -128, 0])


def test_float16_sums_accumulate_in_float32():
    a = te.placeholder((4096,), "float16")
    k = te.reduce_axis((0, 4096))
    kernel = build(a, te.compute((), lambda: te.sum(a[k], k)))
    assert result(kernel, np.ones(4096, "float16"), like=np.array(0, "float16")) == 4096


def test_indices_that_cannot_be_proved_are_checked():
    table, picks = te.placeholder((te.var("n"),)), te.placeholder((3,), "int32")
    kernel = build(table, picks, te.compute((3,), lambda i: table[picks[i]] + table[i]))
    x = np.array([1, 10, 100], "float32")
    with pytest.raises(InvalidInputError, match="index 3"):
        result(kernel, x, np.array([0, 3, 0], "int32"), like=x)
    with pytest.raises(InvalidInputError, match="index 2"):
        result(kernel, x[:2], np.zeros(3, "int32"), like=x)
    chosen = np.array([2, -1, 0], "int32")
    np.testing.assert_array_equal(result(kernel, x, chosen, like=x), x[chosen] + x)


def test_mathematical_functions():
    names = (
        "sqrt exp log sin cos tan asin acos atan sinh cosh tanh asinh atanh abs floor ceil round"
    )
    cases = [
        (getattr(te, name), getattr(np, NUMPY_NAMES.get(name, name))) for name in names.split()
    ] + [
        (te.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
        (te.rsqrt, lambda x: x**-0.5),
        (lambda x: te.power(x, 3), lambda x: x**3),
        (lambda x: -x, np.negative),
    ]
    a = te.placeholder((5,))
    kernel = build(a, *te.compute((5,), lambda i: [ours(a[i]) for ours, _ in cases]))
    x = np.array([0.1, 0.3, 0.5, 0.7, 0.9], "float32")
    outputs = [np.empty_like(x) for _ in cases]
    kernel(x, *outputs)
    for output, (_, reference) in zip(outputs, cases, strict=True):
        np.testing.assert_allclose(output, reference(x.astype("float64")), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_long_chain_of_choices_that_share_values(dtype):
    def collatz(x, choose):
        for _ in range(60):
            x = choose(x % 2 == 0, x // 2, 3 * x + 1)
        return x

    a = te.placeholder((4,), dtype)
    kernel = build(a, te.compute((4,), lambda i: collatz(a[i], te.if_then_else)))
    x = np.array([1, 7, 27, 97], dtype)
    np.testing.assert_array_equal(result(kernel, x, like=x), collatz(x, np.where))


def test_a_long_chain_of_choices_reads_only_where_it_is_guarded():
    def chain(x, bits, choose):
        for bit in range(60):
            x = choose((bits >> bit) & 1 == 1, x + bit, x * 3)
        return x

    a, b = te.placeholder((4,), "int64"), te.placeholder((5,), "int64")
    c = te.compute(
        (5,), lambda i: te.if_then_else(i > 0, chain(a[i - 1], b[i], te.if_then_else), 0)
    )
    x, bits = RANDOM.integers(0, 2**62, 4), RANDOM.integers(0, 2**62, 5)
    expected = [0, *chain(x, bits[1:], np.where)]
    np.testing.assert_array_equal(result(build(a, b, c), x, bits, like=bits), expected)
