"""Reductions, and the axes that they run over."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._expr import PrimExpr, Var, as_expr, binary, derived
from tvm.tir._op import as_condition, if_then_else

__all__ = ["max", "min", "sum"]


class ReduceAxis(Var):
    """A variable that runs from `_begin` up to `_end`."""

    def __init__(self, name: str, begin: PrimExpr, end: PrimExpr) -> None:
        super().__init__(name, begin.dtype)
        self._begin, self._end = begin, end


class Reduce(PrimExpr):
    """The whole body of a te.compute, so never an operand. Its axes are shifted to start at 0."""

    def __init__(self, op: str, term: PrimExpr, axes: list[ReduceAxis]) -> None:
        for axis in axes:
            shifted = axis + axis._begin
            term = derived(_compiler.substitute(term, axis, shifted), [term, shifted])
        self._op, self._term, self._axes = op, term, axes
        self.dtype = term.dtype

    def _as_operand(self) -> PrimExpr:
        raise InvalidInputError(
            f"the reduction {self} must be the whole body of a te.compute. Give it a te.compute "
            "of its own, and use that tensor here"
        )

    def script(self) -> str:
        return f"{'sum' if self._op == 'Add' else self._op}({self._term}, axis={self._axes})"

    def same_as(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


def _is_axes(value: object) -> bool:
    return isinstance(value, ReduceAxis | list | tuple)


def _reducer(name: str, op: str, summary: str) -> Callable[..., PrimExpr]:
    def function(*args: Any, **options: Any) -> PrimExpr:
        if options or len(args) < 2 or _is_axes(args[1]):
            return over_axes(*args, **options)
        return reduce(lambda a, b: binary(name, op, a, b), args[1:], as_expr(args[0]))

    def over_axes(expr: Any, axis: Any = None, where: Any = None, init: Any = None) -> PrimExpr:
        if init is not None:
            raise UnsupportedError(f"{name}: init is not supported. Apply it in a later te.compute")
        axes = list(axis) if isinstance(axis, list | tuple) else [axis]
        if not all(isinstance(each, ReduceAxis) for each in axes):
            raise InvalidInputError(f"{name}: axis must come from te.reduce_axis, but is {axis}")
        if len({each._node.identity() for each in axes}) < len(axes):
            raise InvalidInputError(f"{name}: an axis is repeated in {axes}")
        term = as_expr(expr)
        if term.dtype == "bool" and op == "Add":
            raise InvalidInputError(f'sum does not apply to bool. Use ({term}).astype("int32")')
        if where is not None:
            identity = _compiler.reducer_identity(op, term.dtype)
            term = if_then_else(as_condition(name, where), term, identity)
        return Reduce(op, term, axes)

    function.__name__ = name
    function.__doc__ = f"{summary}: `{name}(expr, axis, where=None)` or `{name}(a, b, ...)`."
    return function


sum = _reducer("sum", "Add", "The sum over axes, or of several values")
min = _reducer("min", "min", "The least over axes, or of several values")
max = _reducer("max", "max", "The greatest over axes, or of several values")
