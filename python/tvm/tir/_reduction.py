"""Reductions, and the axes that they run over."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import tvm
from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, Var, as_expr, binary, const, derived
from tvm.tir._op import as_condition

__all__ = ["comm_reducer", "max", "min", "sum"]


class Axis(Var):
    """A variable of a te operation, which runs from `_begin` up to `_end`."""

    thread_tag = ""

    def __init__(self, name: str, begin: PrimExpr, end: PrimExpr | None) -> None:
        super().__init__(name, begin.dtype)
        self._begin, self._end = begin, end

    @property
    def var(self) -> Var:
        return self

    @property
    def dom(self) -> Any:
        return None if self._end is None else tvm.ir.Range(self._begin, self._end)


class ReduceAxis(Axis):
    _end: PrimExpr


@dataclass(frozen=True, eq=False)
class Combiner:
    """`result` joins the running values `lhs` with the terms `rhs`."""

    name: str
    lhs: Sequence[Var]
    rhs: Sequence[Var]
    result: Sequence[PrimExpr]
    identity_element: Sequence[PrimExpr]

    def apply(self, running: Sequence[PrimExpr], terms: Sequence[PrimExpr]) -> list[PrimExpr]:
        operands = [*running, *terms]
        values = list(zip([*self.lhs, *self.rhs], operands, strict=True))
        return [derived(_compiler.instantiate(x, values, []), [x, *operands]) for x in self.result]

    def built_in(self) -> str | None:
        """The name of the compiler's own reducer that does the same, if there is one."""
        if len(self.result) != 1:
            return None
        (a,), (b,), (result,) = self.lhs, self.rhs, self.result
        ops = ["min", "max"]
        ops += ["Add", "Mul"] if a.dtype != "bool" else []
        ops += ["bitwise_and", "bitwise_or"] if not _dtype.is_float(a.dtype) else []
        for op in ops:
            spellings = _compiler.make_binary(op, a, b), _compiler.make_binary(op, b, a)
            if any(_compiler.structural_equal(result, each) for each in spellings):
                identity = _compiler.reducer_identity(op, a.dtype)
                is_same = _compiler.structural_equal(self.identity_element[0], identity)
                return op if is_same else None
        return None


class Reduce(PrimExpr):
    """The whole body of a te.compute, so never an operand. It is one result of `combiner`."""

    def __init__(
        self,
        combiner: Combiner,
        source: Sequence[PrimExpr],
        axis: Sequence[ReduceAxis],
        condition: PrimExpr,
        init: Sequence[PrimExpr],
        value_index: int,
    ) -> None:
        self.combiner, self.source, self.axis = combiner, source, axis
        self.condition, self.init, self.value_index = condition, init, value_index
        self.dtype = source[value_index].dtype

    def _as_operand(self) -> PrimExpr:
        raise InvalidInputError(
            f"the reduction {self} must be the whole body of a te.compute. Give it a te.compute "
            "of its own, and use that tensor here"
        )

    def script(self, *args: Any, **options: Any) -> str:
        return f"{self.combiner.name}({', '.join(map(str, self.source))}, axis={self.axis})"

    def same_as(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


def _is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple)


def _one_for_each(what: str, values: Any, terms: Sequence[PrimExpr]) -> list[PrimExpr]:
    listed = list(values) if _is_sequence(values) else [values]
    if len(listed) != len(terms):
        raise InvalidInputError(f"{what} has {len(listed)} values, but {len(terms)} are reduced")
    return [
        const(x, term.dtype) if isinstance(x, float) else as_expr(x).astype(term.dtype)
        for x, term in zip(listed, terms, strict=True)
    ]


def _axes(name: str, axis: Any) -> list[ReduceAxis]:
    axes = list(axis) if _is_sequence(axis) else [axis]
    if not all(isinstance(each, ReduceAxis) for each in axes):
        raise InvalidInputError(f"{name}: axis must come from te.reduce_axis, but is {axis}")
    if len({id(each) for each in axes}) < len(axes):
        raise InvalidInputError(f"{name}: an axis is repeated in {axes}")
    return axes


def comm_reducer(
    fcombine: Callable[[Any, Any], Any], fidentity: Callable[..., Any], name: str = "reduce"
) -> Callable[..., Any]:
    """A reducer like `sum`. `fcombine(x, y)` must be commutative and associative, and
    `fidentity(dtype)` is its neutral value.

    To reduce a tuple, `x` and `y` are tuples, and `fidentity` takes a type for each member.
    """

    def reducer(*args: Any, **options: Any) -> Any:
        if options or len(args) < 2 or isinstance(args[1], ReduceAxis) or _is_sequence(args[1]):
            return over_axes(*args, **options)
        return reduce(fcombine, args[1:], as_expr(args[0]))

    def over_axes(expr: Any, axis: Any = None, where: Any = None, init: Any = None) -> Any:
        axes = _axes(name, axis)
        terms = [as_expr(each) for each in (expr if _is_sequence(expr) else [expr])]
        lhs, rhs = ([Var(side, term.dtype) for term in terms] for side in "xy")
        result = fcombine(tuple(lhs), tuple(rhs)) if _is_sequence(expr) else fcombine(*lhs, *rhs)
        identity = fidentity(*(term.dtype for term in terms))
        combiner = Combiner(
            name,
            lhs,
            rhs,
            _one_for_each(f"{name}: the result of fcombine", result, terms),
            _one_for_each(f"{name}: the result of fidentity", identity, terms),
        )
        condition = as_condition(name, True if where is None else where)
        start = [] if init is None else _one_for_each(f"{name}: init", init, terms)
        results = tuple(
            Reduce(combiner, terms, axes, condition, start, index) for index in range(len(terms))
        )
        return results if len(results) > 1 else results[0]

    reducer.__name__ = name
    reducer.__doc__ = f"`{name}(expr, axis, where=None, init=None)`, or `{name}(a, b, ...)`."
    return reducer


def built_in_reducer(name: str, op: str) -> Callable[..., Any]:
    """`name` is the user's spelling of the compiler's `op`."""

    def combine(a: Any, b: Any) -> PrimExpr:
        if op == "Add" and as_expr(a).dtype == as_expr(b).dtype == "bool":
            raise InvalidInputError('sum does not apply to bool. Use astype("int32") first')
        return binary(name, op, a, b)

    return comm_reducer(combine, lambda dtype: _compiler.reducer_identity(op, dtype), name)


sum = built_in_reducer("sum", "Add")
min = built_in_reducer("min", "min")
max = built_in_reducer("max", "max")
