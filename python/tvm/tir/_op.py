"""Functions of expressions."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, binary, const, derived, promoted
from tvm.tir._node import node_class

__all__ = [
    "Cast",
    "Select",
    "all",
    "any",
    "div",
    "floordiv",
    "floormod",
    "if_then_else",
    "max_value",
    "min_value",
    "reinterpret",
    "truncdiv",
    "truncmod",
]


def as_condition(name: str, value: Any) -> PrimExpr:
    condition = as_expr(value)
    if condition.dtype != "bool":
        raise InvalidInputError(
            f"{name}: the condition {condition} is {condition.dtype}, not bool. Compare it with 0"
        )
    return condition


def if_then_else(cond: Any, t: Any, f: Any, span: object = None) -> PrimExpr:
    """Evaluates only the chosen value, so the condition can guard a read."""
    args = [as_condition("if_then_else", cond), *promoted(t, f)]
    return derived(_compiler.make_call("if_then_else", args), args)


@node_class("Select")
class Select(PrimExpr):
    """A choice that may evaluate both values."""

    def __new__(cls, condition: Any, true_value: Any, false_value: Any, span: object = None) -> Any:
        args = [as_condition("Select", condition), *promoted(true_value, false_value)]
        return derived(_compiler.make_select(*args), args)


@node_class("Cast")
class Cast(PrimExpr):
    """A conversion, as `value.astype(dtype)`."""

    def __new__(cls, dtype: Any, value: Any, span: object = None) -> Any:
        return as_expr(value).astype(dtype)


def reinterpret(dtype: Any, value: Any, span: object = None) -> PrimExpr:
    """The bits of `value`, as another type of the same width."""
    name, expr = _dtype.name_of(dtype), as_expr(value)
    if _dtype.bits(name) != _dtype.bits(expr.dtype):
        raise InvalidInputError(f"reinterpret: {expr.dtype} and {name} differ in width")
    return derived(_compiler.make_reinterpret(name, expr), [expr])


def all(*args: Any, span: object = None) -> PrimExpr:
    """Whether every condition holds. All are evaluated."""
    return reduce(lambda a, b: a & as_condition("all", b), args, const(True))


def any(*args: Any, span: object = None) -> PrimExpr:
    """Whether some condition holds. All are evaluated."""
    return reduce(lambda a, b: a | as_condition("any", b), args, const(False))


def _limit(dtype: Any, end: int) -> PrimExpr:
    name = _dtype.name_of(dtype)
    if not _dtype.is_float(name):
        return const(_dtype.range_of(name)[end], name)
    # The largest finite number is the one whose bits come before infinity's.
    infinity = reinterpret(f"uint{_dtype.bits(name)}", const(float("inf"), name))
    largest = reinterpret(name, infinity - const(1, infinity.dtype))
    return -largest if end == 0 else largest


def min_value(dtype: Any, span: object = None) -> PrimExpr:
    """The least finite value of a type."""
    return _limit(dtype, 0)


def max_value(dtype: Any, span: object = None) -> PrimExpr:
    """The greatest finite value of a type."""
    return _limit(dtype, -1)


def _division(name: str, op: str, summary: str) -> Callable[..., PrimExpr]:
    def function(a: Any, b: Any, span: object = None) -> PrimExpr:
        return binary(name, op, a, b)

    function.__name__, function.__doc__ = name, summary
    return function


div = _division("div", "Div", "The quotient, truncated on integers.")
truncdiv = _division("truncdiv", "Div", "The quotient of integers, rounded toward zero.")
truncmod = _division("truncmod", "truncmod", "The remainder, with the sign of the dividend.")
floordiv = _division("floordiv", "floordiv", "The quotient, rounded down.")
floormod = _division("floormod", "floormod", "The remainder, with the sign of the divisor.")
