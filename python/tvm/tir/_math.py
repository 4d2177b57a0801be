"""Mathematical functions, element by element."""

from collections.abc import Callable
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, binary, const, derived, promoted

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "ceil",
    "cos",
    "cosh",
    "erf",
    "exp",
    "floor",
    "isnan",
    "log",
    "power",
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

abs = _of_number("abs", "fabs")
floor = _of_number("floor", "floor")
ceil = _of_number("ceil", "ceil")
trunc = _of_number("trunc", "trunc")
round = _of_number("round", "nearbyint")


def power(x: Any, y: Any, span: object = None) -> PrimExpr:
    """`x` to the power `y`."""
    args = _floats("power", x, y)
    return derived(_compiler.make_call("pow", args), args)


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
