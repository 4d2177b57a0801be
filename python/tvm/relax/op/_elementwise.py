"""Arithmetic, comparison and logic. Operands broadcast, and have one dtype."""

from collections.abc import Callable
from typing import Any

from tvm.error import InvalidInputError
from tvm.relax._expr import Call
from tvm.relax.frontend._lowering import angles
from tvm.relax.frontend._lowering.emitter import is_floating
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._creation import full_like
from tvm.relax.op._definition import operator
from tvm.relax.op._parameters import DType, Number, Tensor, scalar_like

SAME_AS_OURS: dict[str, str] = {}
"""For each of the graph's operators that is just one of Relax's, the name of that one."""


def _unary(name: str, ours: str = "", takes: str = "numbers") -> Callable[..., Call]:
    def emit(x: Tensor) -> Term:
        expect_dtype(takes, x)
        return x.apply(ours or name)

    SAME_AS_OURS[ours or name] = f"relax.{name}"
    return operator(name)(emit)


def _binary(name: str, ours: str = "", takes: str = "anything") -> Callable[..., Call]:
    def emit(x1: Tensor, x2: Tensor) -> Term:
        expect_dtype(takes, x1)
        return x1.apply(ours or name, x2)

    SAME_AS_OURS[ours or name] = f"relax.{name}"
    return operator(name)(emit)


def expect_dtype(takes: str, x: Term) -> None:
    is_refused = {
        "numbers": x.dtype == "bool",
        "integers": "int" not in x.dtype,
        "integers or bools": is_floating(x.dtype),
    }
    if is_refused.get(takes):
        raise InvalidInputError(f"it takes {takes}, but got {x.dtype}")


def _logical(name: str) -> Callable[..., Call]:
    def emit(x1: Tensor, x2: Tensor) -> Term:
        return x1.cast("bool").apply(name, x2.cast("bool"))

    return operator(f"logical_{name}")(emit)


def _rounding(name: str) -> Callable[..., Call]:
    def emit(x: Tensor) -> Term:
        return x.apply(name) if is_floating(x.dtype) else x

    SAME_AS_OURS[name] = f"relax.{name}"
    return operator(name)(emit)


def _floats(x: Term) -> Term:
    """In at least float32, for a formula of several steps."""
    if not is_floating(x.dtype):
        raise InvalidInputError(f"it takes floats, but got {x.dtype}")
    return widened(x)


def widened(x: Term) -> Term:
    return x.cast("float32") if x.dtype in ("float16", "bfloat16") else x


add, subtract = _binary("add", takes="numbers"), _binary("subtract", takes="numbers")
multiply, divide = _binary("multiply", takes="numbers"), _binary("divide", takes="numbers")
floor_divide, power = _binary("floor_divide", takes="numbers"), _binary("power", takes="numbers")
mod, floor_mod = _binary("mod", takes="numbers"), _binary("floor_mod", takes="numbers")
maximum, minimum, equal = _binary("maximum"), _binary("minimum"), _binary("equal")
less, less_equal = _binary("less"), _binary("less_equal")
greater, greater_equal = _binary("greater"), _binary("greater_equal")
bitwise_and = _binary("bitwise_and", "and", "integers or bools")
bitwise_or = _binary("bitwise_or", "or", "integers or bools")
bitwise_xor = _binary("bitwise_xor", "xor", "integers or bools")
left_shift = _binary("left_shift", "shift_left", "integers")
right_shift = _binary("right_shift", "shift_right", "integers")
logical_and, logical_or, logical_xor = map(_logical, ("and", "or", "xor"))

abs, negative, sign, sqrt = map(_unary, ("abs", "negative", "sign", "sqrt"))
exp, log, erf, sigmoid = map(_unary, ("exp", "log", "erf", "sigmoid"))
sin, cos, tan, asin, acos, atan = map(_unary, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh = map(_unary, ("sinh", "cosh", "tanh"))
asinh, acosh, atanh = map(_unary, ("asinh", "acosh", "atanh"))
floor, ceil, round = map(_rounding, ("floor", "ceil", "round"))
isnan = _unary("isnan", "is_nan", "anything")


@operator("not_equal")
def not_equal(x1: Tensor, x2: Tensor) -> Term:
    return x1.apply("equal", x2).apply("not")


@operator("bitwise_not")
def bitwise_not(x: Tensor) -> Term:
    expect_dtype("integers or bools", x)
    return x.apply("not")


@operator("logical_not")
def logical_not(x: Tensor) -> Term:
    return x.cast("bool").apply("not")


@operator("trunc")
def trunc(x: Tensor) -> Term:
    return x.apply("ceil").where(x < 0, x.apply("floor")) if is_floating(x.dtype) else x


@operator("square")
def square(x: Tensor) -> Term:
    expect_dtype("numbers", x)
    return x * x


@operator("rsqrt")
def rsqrt(x: Tensor) -> Term:
    return (1 / _floats(x).apply("sqrt")).cast(x.dtype)


@operator("isinf")
def isinf(x: Tensor) -> Term:
    if not is_floating(x.dtype):
        return x < x
    return x.apply("is_inf", positive=True, negative=True)


@operator("isfinite")
def isfinite(x: Tensor) -> Term:
    return x.apply("abs") < float("inf") if is_floating(x.dtype) else x <= x


@operator("log_add_exp")
def log_add_exp(x1: Tensor, x2: Tensor) -> Term:
    larger, smaller = (_floats(x1.apply(name, x2)) for name in ("maximum", "minimum"))
    # An infinity less itself would be NaN.
    gap = larger.like(0).where(larger.equals(smaller), smaller - larger)
    return (larger + gap.apply("exp").apply("log1p")).cast(x1.dtype)


@operator("atan2")
def atan2(x1: Tensor, x2: Tensor) -> Term:
    if x1.dtype != x2.dtype:
        raise InvalidInputError(f"the operands must have one dtype, not {x1.dtype} and {x2.dtype}")
    return angles.atan2(_floats(x1), _floats(x2)).cast(x1.dtype)


@operator("clip")
def clip(x: Tensor, min: Number, max: Number) -> Term:
    low, high = (_bound(x, each) for each in (min, max))
    return x.at_least(low).at_most(high)


def _bound(x: Term, number: Number) -> Term:
    """One that the dtype cannot hold saturates, as a float does."""
    is_large = isinstance(number, int) and not x.dtype.endswith("64")
    return scalar_like(x.node, float(number) if is_large else number, x.dtype)


@operator("ewise_fma")
def ewise_fma(x1: Tensor, x2: Tensor, x3: Tensor) -> Term:
    expect_dtype("numbers", x1)
    return x1.apply("multiply", x2).apply("add", x3)


@operator("where")
def where(condition: Tensor, x1: Tensor, x2: Tensor) -> Term:
    return condition.apply("where", x1, x2)


def masked_fill(x: Any, mask: Any, value: Any) -> Call:
    """`value` where the mask holds, and x elsewhere."""
    return where(mask, full_like(x, value), x)


@operator("astype")
def astype(x: Tensor, dtype: DType) -> Term:
    return x.apply("convert", dtype=dtype or x.dtype)


@operator("wrap_param")
def wrap_param(data: Tensor, dtype: DType = "float32") -> Term:
    return data.apply("convert", dtype=dtype or data.dtype)
