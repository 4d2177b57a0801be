"""Shapes as Python's numbers."""

from collections.abc import Iterable
from typing import Any

from tvm import arith, tir
from tvm.error import InvalidInputError

__all__ = ["get_const_int", "get_const_tuple"]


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
