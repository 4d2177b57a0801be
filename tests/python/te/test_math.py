"""The functions that are formulas over the compiler's own, against NumPy."""

import itertools

import numpy as np
import pytest

import tvm
from tvm import te, tir

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def table(functions, x, y):
    """Each function of each pair of elements."""
    a, b = te.placeholder(x.shape, x.dtype), te.placeholder(y.shape, y.dtype)
    results = [te.compute(x.shape, lambda i, f=f: f(a[i], b[i])) for f in functions]
    outputs = [np.empty(x.shape, result.dtype) for result in results]
    func = te.create_prim_func([a, b, *results]).with_attr("tir.is_scheduled", 1)
    tvm.compile(func, "llvm")(x, y, *outputs)
    return outputs


def of_first(function):
    return lambda x, y: function(x)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats(dtype):
    info = np.finfo(dtype)
    special = [0, 1e-4, 0.3, 1, 3, 4, 10.5, info.smallest_subnormal, info.max, np.inf, np.nan]
    values = np.array([*special, *(-np.array(special, dtype))], dtype)
    x, y = np.array(list(itertools.product(values, values))).T.copy()
    exact = {
        tir.copysign: np.copysign,
        tir.nextafter: np.nextafter,
        tir.fmod: np.fmod,
        of_first(tir.isinf): of_first(np.isinf),
        of_first(tir.isfinite): of_first(np.isfinite),
        lambda a, b: tir.ldexp(a, -130): lambda a, b: np.ldexp(a, -130),
        lambda a, b: tir.ldexp(a, 1100): lambda a, b: np.ldexp(a, 1100),
    }
    close = {tir.hypot: np.hypot, tir.atan2: np.arctan2, tir.logaddexp: np.logaddexp}
    close |= {
        of_first(getattr(tir, f)): of_first(getattr(np, f)) for f in ("log2", "log10", "exp2")
    }
    close |= {of_first(tir.log1p): of_first(np.log1p), of_first(tir.exp10): lambda a, b: 10**a}
    results = table([*exact, *close], x, y)
    for result, reference in zip(results, exact.values(), strict=False):
        np.testing.assert_array_equal(result, reference(x, y))
    for result, reference in zip(results[len(exact) :], close.values(), strict=True):
        expected = reference(x.astype("float64"), y.astype("float64")).astype(dtype)
        np.testing.assert_allclose(result, expected, rtol=4 * info.eps, atol=info.smallest_normal)


def test_logarithms_of_whole_powers_are_exact():
    twos, tens = np.arange(-149, 128), np.arange(277) % 11
    x, y = np.ldexp(np.float32(1), twos), (10.0**tens).astype("float32")
    results = table([lambda a, b: tir.log2(a), lambda a, b: tir.log10(b)], x, y)
    np.testing.assert_array_equal(results, [twos, tens])


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint64"])
def test_bits(dtype):
    info = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(info.min, info.max, 64, dtype)
    x = np.concatenate([x, x >> np.arange(64, dtype=dtype) % info.bits, np.zeros(1, dtype)])
    counts, zeros = table([of_first(tir.popcount), of_first(tir.clz)], x, x)
    bits = [int(value) % 2**info.bits for value in x]
    assert list(counts) == [value.bit_count() for value in bits]
    assert list(zeros) == [info.bits - value.bit_length() for value in bits]


def test_fixed_point_products_and_rounded_quotients():
    x, y = np.int32([1000, -1000, 6, -7]), np.int32([2**30, 3 * 2**29, 2**30, 2**30])
    functions = [lambda a, b: tir.q_multiply_shift(a, b, 31, -1), lambda a, b: tir.ceildiv(a, 4)]
    products, quotients = table(functions, x, y)
    np.testing.assert_array_equal(products, np.floor(x * (y / 2**32) + 0.5))
    np.testing.assert_array_equal(quotients, np.ceil(x / 4))
