"""Functions of expressions."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, binary, const, derived, promoted
from tvm.tir._external import (
    call_cpacked,
    call_extern,
    call_intrin,
    call_packed,
    call_pure_extern,
    packed_tensor,
    tvm_call_packed,
    tvm_stack_make_array,
    tvm_stack_make_shape,
)
from tvm.tir._node import node_class

__all__ = [
    "Cast",
    "Select",
    "add",
    "all",
    "any",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "call_cpacked",
    "call_extern",
    "call_intrin",
    "call_packed",
    "call_pure_extern",
    "ceildiv",
    "div",
    "floordiv",
    "floormod",
    "if_then_else",
    "indexdiv",
    "indexmod",
    "infinity",
    "likely",
    "max_value",
    "min_value",
    "multiply",
    "packed_tensor",
    "reinterpret",
    "shift_left",
    "shift_right",
    "subtract",
    "truncdiv",
    "truncmod",
    "tvm_call_packed",
    "tvm_stack_make_array",
    "tvm_stack_make_shape",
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


def infinity(dtype: Any, span: object = None) -> PrimExpr:
    """Positive infinity."""
    if not _dtype.is_float(_dtype.name_of(dtype)):
        raise InvalidInputError(f"{dtype} has no infinity")
    return const(float("inf"), dtype)


def likely(cond: Any, span: object = None) -> PrimExpr:
    """The condition itself. Loops are divided at their guards without this hint."""
    return as_condition("likely", cond)


def bitwise_not(x: Any, span: object = None) -> PrimExpr:
    """~x"""
    return ~as_expr(x)


def ceildiv(lhs: Any, rhs: Any, span: object = None) -> PrimExpr:
    """The quotient of integers, rounded up. The divisor is positive."""
    a, b = promoted(lhs, rhs)
    return (a + (b - const(1, b.dtype))) // b


def _operator(name: str, op: str, summary: str) -> Callable[..., PrimExpr]:
    def function(a: Any, b: Any, span: object = None) -> PrimExpr:
        return binary(name, op, a, b)

    function.__name__, function.__doc__ = name, summary
    return function


div = _operator("div", "Div", "The quotient, truncated on integers.")
truncdiv = _operator("truncdiv", "Div", "The quotient of integers, rounded toward zero.")
truncmod = _operator("truncmod", "truncmod", "The remainder, with the sign of the dividend.")
floordiv = _operator("floordiv", "floordiv", "The quotient, rounded down.")
floormod = _operator("floormod", "floormod", "The remainder, with the sign of the divisor.")
indexdiv = _operator("indexdiv", "floordiv", "The quotient, rounded down.")
indexmod = _operator("indexmod", "floormod", "The remainder, with the sign of the divisor.")
add = _operator("add", "Add", "a + b")
subtract = _operator("subtract", "Sub", "a - b")
multiply = _operator("multiply", "Mul", "a * b")
bitwise_and = _operator("bitwise_and", "bitwise_and", "a & b")
bitwise_or = _operator("bitwise_or", "bitwise_or", "a | b")
bitwise_xor = _operator("bitwise_xor", "bitwise_xor", "a ^ b")
shift_left = _operator("shift_left", "shift_left", "a << b")
shift_right = _operator("shift_right", "shift_right", "a >> b")
