"""Indices, and ranges of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import IntImm, PrimExpr, as_expr, converted
from tvm.tir._expr_kinds import Add, Mul, Ramp, Sub

# Beyond this a sum is left as it is, since its terms may be shared and so exponentially many.
_MOST_LEVELS_TO_CANCEL = 8


def as_index(value: Any) -> PrimExpr:
    """An integer, or a vector of them, in 64 bits."""
    index = as_expr(value)
    if not _dtype.is_integer(index.dtype):
        raise InvalidInputError(f"{index} is {index.dtype}, but an index or a size is an integer")
    # A run of elements must still look like one.
    if isinstance(index, Ramp) and _dtype.element(index.dtype) != "int64":
        return Ramp(as_index(index.base), as_index(index.stride), index.lanes)
    return converted(index, "int64")


def is_zero(index: Any) -> bool:
    """Whether it is that constant."""
    return isinstance(index := as_index(index), IntImm) and index.value == 0


def _terms(expr: Any, factor: int) -> Iterator[tuple[int, PrimExpr | None]]:
    """The coefficient of each term of a sum. A constant's term is None."""
    if isinstance(expr, IntImm):
        yield factor * expr.value, None
    elif isinstance(expr, Add | Sub):
        yield from _terms(expr.a, factor)
        yield from _terms(expr.b, factor if isinstance(expr, Add) else -factor)
    elif isinstance(expr, Mul) and isinstance(expr.b, IntImm):
        yield from _terms(expr.a, factor * expr.b.value)
    elif isinstance(expr, Mul) and isinstance(expr.a, IntImm):
        yield from _terms(expr.b, factor * expr.a.value)
    else:
        yield factor, expr


def _as_constant(expr: PrimExpr) -> int | None:
    """The value of a sum whose variable terms cancel."""
    terms = list(_terms(expr, 1))
    variable = [(factor, term) for factor, term in terms if term is not None]
    for _, term in variable:
        if sum(factor for factor, other in variable if _compiler.structural_equal(term, other)):
            return None
    return sum(factor for factor, term in terms if term is None)


def extent_between(start: PrimExpr, stop: PrimExpr, simplify: bool = False) -> PrimExpr:
    """`stop - start`. With `simplify`, it is a constant if the two differ by one."""
    if is_zero(start):
        return stop
    if isinstance(stop, Add) and _compiler.structural_equal(stop.a, start):
        extent: PrimExpr = stop.b
        if isinstance(extent, IntImm) or not simplify:
            return extent
    if _compiler.structural_equal(start, stop):
        return converted(0, start.dtype)
    extent = stop - start
    if simplify and extent._levels <= _MOST_LEVELS_TO_CANCEL:
        if (constant := _as_constant(extent)) is not None:
            return converted(constant, start.dtype)
    return extent


class Range:
    """The integers from `begin` up to `end`, or from 0 up to `begin`."""

    def __init__(self, begin: Any, end: Any = None, span: object = None) -> None:
        self.min = as_index(0 if end is None else begin)
        self.extent = extent_between(self.min, as_index(begin if end is None else end), True)

    @staticmethod
    def from_min_extent(min_value: Any, extent: Any, span: object = None) -> Range:
        made = Range(extent)
        made.min = as_index(min_value)
        return made

    def __repr__(self) -> str:
        return f"T.Range({self.min}, {self.min + self.extent})"
