"""The rules of docs/semantics.md on every back end, against NumPy and Python's own integers."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tvm
from tvm import te, tir

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
COMPARISONS = {name: getattr(operator, name) for name in ("lt", "le", "eq", "ne")}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def scheduled(tensors):
    sch = tir.Schedule(te.create_prim_func(tensors))
    block, thread = sch.split(sch.fuse(*sch.get_loops("out")), [None, 64])
    sch.bind(block, "blockIdx.x")
    sch.bind(thread, "threadIdx.x")
    return sch.mod["main"]


def table(dtype, formulas):
    """A kernel with a row of results for each formula, since each kernel is slow to load."""
    count = te.size_var("count")
    a, b = (te.placeholder((count,), dtype, name) for name in "ab")

    def cell(row, i):
        values = [formula(a[i], b[i]) for formula in formulas]
        result = values.pop()
        for number, value in reversed(list(enumerate(values))):
            result = tir.if_then_else(row == number, value, result)
        return result

    return scheduled([a, b, te.compute((len(formulas), count), cell, name="out")])


def bits_of(value):
    """Any value as a uint64, so that rows of all types fit one table."""
    if value.dtype == "bool":
        return value.astype("uint64")
    return tir.reinterpret(f"uint{8 * np.dtype(value.dtype).itemsize}", value).astype("uint64")


def from_bits(bits, dtype):
    return bits.astype(f"uint{8 * np.dtype(dtype).itemsize}").view(dtype)


def truncated_quotient(a, b):
    return int(Fraction(a, b)) if b else 0


def integer_rules(dtype):
    """For each name: the formula, and its result on integers that have no width."""
    bits, top = np.iinfo(dtype).bits, int(np.iinfo(dtype).max)
    one, seven = tir.const(1, dtype), tir.const(7, dtype)
    plain = ("add", "sub", "mul", "and_", "or_", "xor")
    return {name: (getattr(operator, name),) * 2 for name in plain} | {
        "min": (tir.min, min),
        "max": (tir.max, max),
        "abs": (lambda a, b: tir.abs(a), lambda a, b: abs(a)),
        "floordiv": (operator.floordiv, lambda a, b: a // b if b else 0),
        "floormod": (operator.mod, lambda a, b: a % b if b else 0),
        "truncdiv": (tir.truncdiv, truncated_quotient),
        "truncmod": (tir.truncmod, lambda a, b: a - b * truncated_quotient(a, b) if b else 0),
        "by seven": (lambda a, b: a // seven + a % seven, lambda a, b: a // 7 + a % 7),
        "left": (operator.lshift, lambda a, b: a << b if 0 <= b < bits else 0),
        "right": (operator.rshift, lambda a, b: a >> (b if 0 <= b < bits else bits)),
        "successor is greater": (lambda a, b: (a < a + one).astype(dtype), lambda a, b: a != top),
        "limits": (
            lambda a, b: tir.Select(a < b, tir.min_value(dtype), tir.max_value(dtype)),
            lambda a, b: int(np.iinfo(dtype).min) if a < b else top,
        ),
    }


def float_rules(dtype):
    rounders = {"abs": np.abs, "floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}
    return (
        {name: (getattr(operator, name),) * 2 for name in ("add", "sub", "mul", "truediv")}
        | {
            name: (lambda a, b, name=name: getattr(tir, name)(a), lambda a, b, f=f: f(a))
            for name, f in (rounders | {"round": np.rint, "sqrt": np.sqrt}).items()
        }
        | {
            "min": (tir.min, np.minimum),
            "max": (tir.max, np.maximum),
            "relu": (lambda a, b: tir.max(a, 0), lambda a, b: np.maximum(a, 0)),
            "neg": (lambda a, b: -a,) * 2,
            "times zero": (lambda a, b: a * 0,) * 2,
            "plus zero": (lambda a, b: a + 0,) * 2,
            "over zero": (lambda a, b: a / 0,) * 2,
            "less itself": (lambda a, b: a - a,) * 2,
            "absorbed": (lambda a, b: (a + 2048) - 2048,) * 2,
            "floormod": (operator.mod, np.mod),
            "truncmod": (tir.truncmod, np.fmod),
            "constants": (
                lambda a, b: tir.Select(a < b, tir.const(-math.inf, dtype), tir.const(0.1, dtype)),
                lambda a, b: np.where(a < b, -np.inf, 0.1).astype(dtype),
            ),
        }
    )


def rules(dtype):
    if dtype == "bool":
        return {name: (getattr(operator, name),) * 2 for name in ("and_", "or_", "xor")}
    return float_rules(dtype) if dtype in FLOATS else integer_rules(dtype)


def edge_values(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).bits
        values = [low, low + 1, -7, -1, 0, 1, 2, 7, bits - 1, bits, 100, high // 3, high - 1, high]
        return np.array([value for value in values if value >= low], dtype)
    magnitudes = [0, 0.5, 1, 1.5, 2.5, 7.3, 127.9, 255.9, 32768, 2**31, 2**32, 2**63, 2**64, np.inf]
    return np.array([np.nan, *magnitudes, *(-np.array(magnitudes))]).astype(dtype)


def edge_pairs(dtype):
    return np.array(list(itertools.product(edge_values(dtype), repeat=2)), dtype).T.copy()


def converted(values, dtype):
    if values.dtype.kind != "f" or dtype not in INTEGERS:
        return values.astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    exact = [0 if math.isnan(x) else int(max(low, min(x, high))) for x in values.tolist()]
    return np.array(exact, dtype)


def assert_same(actual, expected, subject, zeros_have_signs=True):
    assert_array_equal(actual, expected, err_msg=subject)
    if expected.dtype.kind == "f" and zeros_have_signs:
        zero = expected == 0
        assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]), err_msg=subject)


def as_half(bits, dtype):
    return tir.reinterpret(dtype, bits)


def rounded_bits(value, dtype):
    return tir.reinterpret("uint16", value.astype(dtype))


HALVES = ["float16", "bfloat16"]
# The most error on float32, in ULP. CUDA's library documents 4 for acosh, where ours has 3.
FLOAT32_ULP = {"exp": 3, "log": 2, "tanh": 4, "erf": 7, "sin": 2, "cos": 2, "acos": 2, "cosh": 2}
FLOAT32_ULP |= {"asin": 3, "atan": 3, "sinh": 3, "asinh": 3, "atanh": 3, "acosh": 4}
FLOAT32_ULP |= {"tan": 4, "power": 4}
MATH = list(FLOAT32_ULP)
# OpenCL allows its library 16 at worst.
FLOAT64_ULP = dict.fromkeys(MATH, 16) | {"power": 32}


def all_kernels():
    for dtype in DTYPES:
        formulas = [formula for formula, _ in rules(dtype).values()]
        yield f"operate_{dtype}", table(dtype, formulas), len(formulas), dtype
        formulas = [lambda a, b, to=to: bits_of(a.astype(to)) for to in DTYPES]
        formulas += [lambda a, b, f=f: bits_of(f(a, b)) for f in COMPARISONS.values()]
        yield f"convert_{dtype}", table(dtype, formulas), len(formulas), "uint64"
    for dtype in ("float32", "float64"):
        formulas = [lambda a, b, half=half: rounded_bits(a, half) for half in HALVES]
        yield f"narrow_{dtype}", table(dtype, formulas), 2, "uint16"
        formulas = [lambda a, b, name=name: getattr(tir, name)(a) for name in MATH[:-1]]
        yield f"math_{dtype}", table(dtype, [*formulas, tir.power]), len(MATH), dtype
    formulas = [lambda a, b, half=half: as_half(a, half).astype("float32") for half in HALVES]
    yield "widen", table("uint16", formulas), 2, "float32"


@pytest.fixture(scope="module")
def run(gpu):
    """Runs one of `all_kernels` on one or two arrays, and gives its rows."""
    kernels = {name: rest for name, *rest in all_kernels()}
    functions = {name: function for name, (function, _, _) in kernels.items()}
    library = tvm.compile(tvm.IRModule(functions), gpu.target)

    def run(name, a, b=None):
        _, rows, dtype = kernels[name]
        out = gpu.tensor(np.zeros((rows, len(a)), dtype))
        library[name](gpu.tensor(a), gpu.tensor(a if b is None else b), out)
        return out.numpy()

    return run


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers_wrap_and_never_trap(run, dtype):
    a, b = edge_pairs(dtype)
    rows = run(f"operate_{dtype}", a, b)
    for row, (name, (_, exact)) in zip(rows, rules(dtype).items(), strict=True):
        results = [exact(x, y) % 2**64 for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        assert_same(row, np.array(results, "uint64").astype(dtype), name)


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_carry_nan_infinity_and_the_sign_of_zero(gpu, run, dtype):
    a, b = edge_pairs(dtype)
    rows = run(f"operate_{dtype}", a, b)
    for row, (name, (_, exact)) in zip(rows, rules(dtype).items(), strict=True):
        expected = exact(a, b)
        if gpu.kind == "vulkan" and name in ("truediv", "sqrt"):
            np.testing.assert_allclose(row, expected, rtol=3 * np.finfo(dtype).eps, err_msg=name)
        else:
            assert_same(row, expected, name, zeros_have_signs=name not in ("min", "max", "relu"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts_saturate_and_comparisons_are_exact(run, dtype):
    a, b = edge_pairs(dtype)
    rows = iter(run(f"convert_{dtype}", a, b))
    for to in DTYPES:
        assert_same(from_bits(next(rows), to), converted(a, to), f"to {to}")
    for name, compare in COMPARISONS.items():
        assert_same(from_bits(next(rows), "bool"), compare(a, b), name)


@pytest.mark.parametrize(("row", "fraction_bits", "bias"), [(0, 10, 15), (1, 7, 127)], ids=HALVES)
def test_halves_round_once_to_even(run, row, fraction_bits, bias):
    infinity = 0x7FFF >> fraction_bits << fraction_bits
    # A subnormal bfloat16 is a subnormal float32, which not every device keeps.
    codes = np.arange(0 if bias == 15 else 1 << fraction_bits, infinity + 1)
    exponent, fraction = divmod(codes, 1 << fraction_bits)
    significand = fraction + (exponent > 0) * (1 << fraction_bits)
    values = np.ldexp(significand.astype("float64"), np.maximum(exponent, 1) - bias - fraction_bits)
    ties = (values[:-1] + values[1:]) / 2
    codes, values = codes[:-1], values[:-1]

    for sign, sign_bit in ((1, 0), (-1, 0x8000)):
        below = (codes + sign_bit).astype("uint16")
        assert_same(run("widen", below)[row], (sign * values).astype("float32"), "widened")
        assert_array_equal(
            run("narrow_float32", (sign * ties).astype("float32"))[row], below + below % 2
        )
        # Rounding through float32 would take these for ties.
        assert_array_equal(run("narrow_float64", sign * ties * (1 - 2**-40))[row], below)
        assert_array_equal(run("narrow_float64", sign * ties * (1 + 2**-40))[row], below + 1)

    special = np.array([0x7F800001, 0xFFFFFFFF, 0xFF800000], "uint32").view("float32")
    assert_array_equal(run("widen", run("narrow_float32", special)[row])[row], special)


def exact_math(name, a, b):
    if name == "erf":
        return np.vectorize(math.erf)(a)
    function = getattr(np, "arc" + name[1:] if name.startswith("a") else name)
    return function(*(x.astype(np.longdouble) for x in ((a, b) if name == "power" else (a,))))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_math_stays_within_its_bounds(run, dtype):
    random = np.random.default_rng(0)
    spread = np.exp(random.uniform(-20, 20, 500)) * random.choice([-1, 1], 500)
    near = [random.uniform(-limit, limit, 500) for limit in (1, 10, 90)]
    a = np.concatenate([spread, *near, [0, -0.0, 1, -1, np.inf, -np.inf, np.nan]]).astype(dtype)
    b = np.round(random.uniform(-4, 4, len(a)) * 2).astype(dtype) / 2
    for name, row in zip(MATH, run(f"math_{dtype}", a, b), strict=True):
        exact = exact_math(name, a, b)
        nearest = exact.astype(dtype)
        ordinary = np.isfinite(nearest) & (np.abs(nearest) > 2 * np.finfo(dtype).tiny)
        bound = (FLOAT32_ULP if dtype == "float32" else FLOAT64_ULP)[name]
        errors = np.abs(row - exact)[ordinary] / np.spacing(np.abs(nearest[ordinary]))
        assert errors.max() <= bound, f"{name}({a[ordinary][np.argmax(errors)]})"
        special = ~np.isfinite(nearest) | (exact == 0)
        assert_same(row[special], nearest[special], name)


def test_math_has_its_exact_results(run):
    x = np.array([0, -87, -200, 89, 3.92, -3.92, 9.1, -9.1, 1], "float32")
    exp, log, tanh, erf = run("math_float32", x)[:4]
    assert_array_equal(exp[:4], [1, 0, 0, np.inf])
    assert_array_equal(erf[4:8], [1, -1, 1, -1])
    assert_array_equal(tanh[6:8], [1, -1])
    assert log[-1] == 0


def test_names_stay_data(gpu):
    names = ["gl", "gl_Position", "GL_core", "M_PI", "__global", "main", "half", "threadIdx", "7"]
    names += ["tvm_exp", "a__b_", "", "é", '"); */\n#error', "\\", "x" * 2000, "float4", "kernel"]
    # There are more of them than Vulkan's push constants hold.
    inputs = [te.placeholder((5,), "int32", name) for name in names]
    out = te.compute(
        (1, 5), lambda _, i: sum(x[i] * (n + 1) for n, x in enumerate(inputs)), name="out"
    )
    function = scheduled([*inputs, out])
    library = tvm.compile(tvm.IRModule({"1st": function, "float": function}), gpu.target)

    arrays = np.arange(5 * len(names), dtype="int32").reshape(-1, 5)
    for name in ("1st", "float"):
        result = gpu.tensor(np.zeros((1, 5), "int32"))
        library[name](*map(gpu.tensor, arrays), result)
        assert_array_equal(result.numpy()[0], np.arange(1, len(names) + 1) @ arrays)
