"""Mathematical functions, element by element."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._bits import clz, popcount, q_multiply_shift, scaled, sign_bit, stepped, with_sign
from tvm.tir._expr import PrimExpr, as_expr, binary, const, derived, promoted
from tvm.tir._op import Select

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "ceil",
    "clz",
    "copysign",
    "cos",
    "cosh",
    "erf",
    "exp",
    "exp10",
    "exp2",
    "fabs",
    "floor",
    "fmod",
    "hypot",
    "isfinite",
    "isinf",
    "isnan",
    "ldexp",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "nearbyint",
    "nextafter",
    "popcount",
    "pow",
    "power",
    "q_multiply_shift",
    "round",
    "rsqrt",
    "sigmoid",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
]


def _floats(name: str, *values: Any) -> list[PrimExpr]:
    args = promoted(*values)
    if not _dtype.is_float(args[0].dtype):
        raise InvalidInputError(
            f'{name} needs a float, but {args[0]} is {args[0].dtype}. Use astype("float32")'
        )
    return args


def _of_float(name: str) -> Callable[..., PrimExpr]:
    def function(x: Any, span: object = None) -> PrimExpr:
        args = _floats(name, x)
        return derived(_compiler.make_call(name, args), args)

    function.__name__ = name
    return function


def _of_number(name: str, intrinsic: str) -> Callable[..., PrimExpr]:
    def function(x: Any, span: object = None) -> PrimExpr:
        arg = as_expr(x)
        return arg if arg.dtype == "bool" else derived(_compiler.make_call(intrinsic, [arg]), [arg])

    function.__name__ = name
    return function


sqrt, exp, log, erf = map(_of_float, ("sqrt", "exp", "log", "erf"))
sin, cos, tan = map(_of_float, ("sin", "cos", "tan"))
asin, acos, atan = map(_of_float, ("asin", "acos", "atan"))
sinh, cosh, tanh = map(_of_float, ("sinh", "cosh", "tanh"))
asinh, acosh, atanh = map(_of_float, ("asinh", "acosh", "atanh"))

abs = fabs = _of_number("abs", "fabs")
floor = _of_number("floor", "floor")
ceil = _of_number("ceil", "ceil")
trunc = _of_number("trunc", "trunc")
round = nearbyint = _of_number("round", "nearbyint")


def power(x: Any, y: Any, span: object = None) -> PrimExpr:
    """`x` to the power `y`."""
    args = _floats("power", x, y)
    return derived(_compiler.make_call("pow", args), args)


pow = power


def rsqrt(x: Any, span: object = None) -> PrimExpr:
    """1 / sqrt(x)"""
    (arg,) = _floats("rsqrt", x)
    return const(1, arg.dtype) / sqrt(arg)


def sigmoid(x: Any, span: object = None) -> PrimExpr:
    """1 / (1 + exp(-x))"""
    (arg,) = _floats("sigmoid", x)
    one = const(1, arg.dtype)
    return one / (one + exp(-arg))


def isnan(x: Any, span: object = None) -> PrimExpr:
    """Whether `x` is NaN."""
    arg = as_expr(x)
    return binary("isnan", "NE", arg, arg)


def isinf(x: Any, span: object = None) -> PrimExpr:
    """Whether `x` is an infinity of either sign."""
    arg = as_expr(x)
    if not _dtype.is_float(arg.dtype):
        return const(False)
    return binary("isinf", "EQ", abs(arg), const(math.inf, arg.dtype))


def isfinite(x: Any, span: object = None) -> PrimExpr:
    """Whether `x` is neither infinite nor NaN."""
    return ~(isinf(x) | isnan(x))


def fmod(x: Any, y: Any, span: object = None) -> PrimExpr:
    """The remainder, with the sign of `x`."""
    return binary("fmod", "truncmod", x, y)


def copysign(x1: Any, x2: Any, span: object = None) -> PrimExpr:
    """The magnitude of `x1`, with the sign of `x2`."""
    return with_sign(*_floats("copysign", x1, x2))


def nextafter(x1: Any, x2: Any, span: object = None) -> PrimExpr:
    """The neighbour of `x1` in the direction of `x2`."""
    return stepped(*_floats("nextafter", x1, x2))


def ldexp(x1: Any, x2: Any, span: object = None) -> PrimExpr:
    """`x1` times 2 to the power `x2`, which is truncated to an integer."""
    (x,) = _floats("ldexp", x1)
    return scaled(_widened(x), as_expr(x2)).astype(x.dtype)


def _widened(x: PrimExpr) -> PrimExpr:
    return x.astype("float32") if _dtype.bits(x.dtype) < 32 else x


def _formula(define: Callable[..., PrimExpr]) -> Callable[..., PrimExpr]:
    """A function of floats of one type. It rounds a 16-bit result only once."""

    @wraps(define)
    def function(*values: Any, span: object = None) -> PrimExpr:
        args = _floats(define.__name__, *values)
        return define(*map(_widened, args)).astype(args[0].dtype)

    return function


@_formula
def exp2(x: PrimExpr) -> PrimExpr:
    """2 to the power `x`."""
    return power(2, x)


@_formula
def exp10(x: PrimExpr) -> PrimExpr:
    """10 to the power `x`."""
    return power(10, x)


@_formula
def log2(x: PrimExpr) -> PrimExpr:
    """The logarithm to base 2, which is exact for a power of 2."""
    whole = round(log(x) * math.log2(math.e))
    whole = Select(isfinite(whole), whole, 0)
    return whole + log(scaled(x, -whole)) * math.log2(math.e)


@_formula
def log10(x: PrimExpr) -> PrimExpr:
    """The logarithm to base 10, which is exact for a power of 10 that the type holds exactly."""
    rough = log(x) * math.log10(math.e)
    return Select((x >= 1) & (power(10, round(rough)) == x), round(rough), rough)


@_formula
def log1p(x: PrimExpr) -> PrimExpr:
    """log(1 + x), without losing the digits of a small `x`."""
    total = 1 + x
    return Select((total == 1) | (x == math.inf), x, log(total) * (x / (total - 1)))


@_formula
def logaddexp(a: PrimExpr, b: PrimExpr) -> PrimExpr:
    """log(exp(a) + exp(b)), without overflow."""
    distance = Select(a == b, 0, abs(a - b))
    return binary("max", "max", a, b) + log1p(exp(-distance))


@_formula
def hypot(x1: PrimExpr, x2: PrimExpr) -> PrimExpr:
    """sqrt(x1**2 + x2**2), without overflow or underflow."""
    limit = 2.0 ** (50 if x1.dtype == "float32" else 400)
    larger = binary("max", "max", abs(x1), abs(x2))
    one = const(1, x1.dtype)
    scale = Select(larger > limit, limit**-2, Select(larger < 1 / limit, limit**2, one))
    a, b = x1 * scale, x2 * scale
    return Select(isinf(x1) | isinf(x2), math.inf, sqrt(a * a + b * b) / scale)


@_formula
def atan2(x1: PrimExpr, x2: PrimExpr) -> PrimExpr:
    """The angle of the point whose ordinate is `x1` and whose abscissa is `x2`."""
    rise, run = abs(x1), abs(x2)
    slope = binary("min", "min", rise, run) / binary("max", "max", rise, run)
    angle = atan(Select(rise == run, (rise != 0).astype(x1.dtype), slope))
    angle = Select(rise > run, math.pi / 2 - angle, angle)
    return with_sign(Select(sign_bit(x2), math.pi - angle, angle), x1)
