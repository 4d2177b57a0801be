"""Expressions as Python's numbers."""

import math
from collections.abc import Iterable
from typing import Any

from tvm import arith, tir
from tvm.error import InvalidInputError

__all__ = [
    "equal_const_int",
    "get_const_float",
    "get_const_int",
    "get_const_tuple",
    "prod",
    "simplify",
]


def get_const_tuple(in_tuple: Iterable[Any]) -> tuple[Any, ...]:
    """Each size as an int, or as an expression if it is symbolic."""
    sizes = map(arith.Analyzer().simplify, in_tuple)
    return tuple(size.value if isinstance(size, tir.IntImm) else size for size in sizes)


def get_const_int(expr: Any) -> int:
    """The value of an expression that is a constant integer."""
    (value,) = get_const_tuple([expr])
    if not isinstance(value, int):
        raise InvalidInputError(f"{expr} is not a constant integer")
    return value


def get_const_float(expr: Any) -> float:
    """The value of an expression that is a constant."""
    value = simplify(expr)
    if not isinstance(value, int | float | tir.IntImm | tir.FloatImm):
        raise InvalidInputError(f"{expr} is not a constant")
    return float(value)


def equal_const_int(expr: Any, value: int) -> bool:
    """Whether an expression is that constant."""
    (size,) = get_const_tuple([expr])
    return isinstance(size, int) and size == value


def simplify(expr: Any) -> Any:
    """An expression's simplest form. Anything else stays as it is."""
    return arith.Analyzer().simplify(expr) if isinstance(expr, tir.PrimExpr) else expr


def prod(x: Iterable[Any]) -> Any:
    """The product of some sizes."""
    return math.prod(x)
