"""Keeps what a user has said of variables, and asks the compiler's simplifier."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from tvm import _compiler
from tvm.arith._sets import EVERYTHING, ConstIntBound, IntervalSet, IntSet, ModularSet
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr, derived, promoted
from tvm.tir._op import as_condition


class ProofStrength(IntEnum):
    """Both try as hard here."""

    DEFAULT = 0
    SYMBOLIC_BOUND = 1


@dataclass(frozen=True, eq=False)
class _Fact:
    """What is known of `var`: its value, its least value and extent, or conditions on it."""

    var: Var
    value: PrimExpr | None = None
    range: tuple[PrimExpr, PrimExpr] | None = None
    conditions: tuple[PrimExpr, ...] = ()

    def is_like(self, other: "_Fact") -> bool:
        mine, theirs = self._parts(), other._parts()
        return len(mine) == len(theirs) and all(map(_compiler.structural_equal, mine, theirs))

    def _parts(self) -> tuple[PrimExpr, ...]:
        return (self.value,) if self.value is not None else self.range or self.conditions


def _integer(method: str, expr: Any) -> PrimExpr:
    value = as_expr(expr)
    if _dtype.is_float(value.dtype) or value.dtype == "uint64":
        raise InvalidInputError(f"{method} needs an integer that fits int64, not a {value.dtype}")
    return value


def _index_variable(method: str, var: Any) -> Var:
    if not isinstance(var, Var) or var.dtype not in ("int32", "int64"):
        raise InvalidInputError(f"{method} needs a variable of int32 or int64, but got {var!r}")
    return var


class Analyzer:
    """Simplifies and bounds expressions, taking arithmetic on int32 and int64 not to overflow."""

    def __init__(self) -> None:
        self._facts: dict[int, _Fact] = {}
        self._constraints: list[PrimExpr] = []

    def bind(self, var: Var, expr: Any, allow_override: bool = False) -> None:
        """Gives `var` a value, or a Range of them."""
        if hasattr(expr, "extent"):
            limits = _integer("bind", expr.min), _integer("bind", expr.extent)
            self._learn(_Fact(_index_variable("bind", var), range=limits), allow_override)
        elif isinstance(var, Var):
            value = self._substituted(as_expr(expr)).astype(var.dtype)
            self._learn(_Fact(var, value), allow_override)
        else:
            raise InvalidInputError(f"bind needs a variable, but got {var!r}")

    def update(self, var: Var, info: ConstIntBound, override: bool = False) -> None:
        """Gives `var` constant limits."""
        if not isinstance(info, ConstIntBound):
            raise InvalidInputError(f"update needs a ConstIntBound, but got {info!r}")
        values = _dtype.range_of(_index_variable("update", var).dtype)
        least, most = int(info.min_value), int(info.max_value)
        if least in values and 0 < most - least + 1 <= values[-1] and most < info.POS_INF:
            fact = _Fact(var, range=(as_expr(least), as_expr(most - least + 1)))
        else:
            lower = [var >= least] if least > info.NEG_INF else []
            upper = [var <= most] if most < info.POS_INF else []
            fact = _Fact(var, conditions=(*lower, *upper))
        self._learn(fact, override)

    @contextmanager
    def constraint_scope(self, constraint: Any) -> Iterator[None]:
        """Takes `constraint` to be true inside the `with`."""
        self._constraints.append(as_condition("constraint_scope", constraint))
        try:
            yield
        finally:
            self._constraints.pop()

    def simplify(self, expr: Any, steps: int = 2) -> PrimExpr:
        """An equal expression in canonical form. One step reaches that."""
        value = self._substituted(as_expr(expr))
        return derived(self._native().simplify(value), [value])

    def rewrite_simplify(self, expr: Any) -> PrimExpr:
        """The same as `simplify`."""
        return self.simplify(expr)

    canonical_simplify = rewrite_simplify

    def can_prove(self, expr: Any, strength: ProofStrength = ProofStrength.DEFAULT) -> bool:
        """False also where it cannot tell."""
        truth = self.simplify(as_condition("can_prove", expr))
        return isinstance(truth, IntImm) and bool(truth)

    def can_prove_equal(self, lhs: Any, rhs: Any) -> bool:
        """False also where it cannot tell."""
        a, b = promoted(lhs, rhs)
        if a.dtype in ("int32", "int64"):
            return self.can_prove(a - b == 0)
        return _compiler.structural_equal(self.simplify(a), self.simplify(b))

    def const_int_bound(self, expr: Any) -> ConstIntBound:
        """Limits that the value is sure to lie within."""
        least, most = self._native().bounds(self._substituted(_integer("const_int_bound", expr)))
        return ConstIntBound(max(least, ConstIntBound.NEG_INF), most)

    def modular_set(self, expr: Any) -> ModularSet:
        """A progression that the value is sure to lie in."""
        value = self._substituted(_integer("modular_set", expr))
        return ModularSet(*self._native().congruence(value))

    def int_set(self, expr: Any, dom_map: Mapping[Var, IntSet] | None = None) -> IntSet:
        """Limits of the value, as the variables of `dom_map` and those bound to a range vary."""
        sets = [
            _Fact(
                _index_variable("int_set", var), range=(x.min_value, x.max_value - x.min_value + 1)
            )
            for var, x in (dom_map or {}).items()
        ]
        limits = self._native(sets).relax(self._substituted(_integer("int_set", expr)))
        return IntervalSet(*limits) if limits else EVERYTHING

    def _learn(self, fact: _Fact, override: bool) -> None:
        known = self._facts.get(hash(fact.var))
        if known is not None and not override and not known.is_like(fact):
            raise InvalidInputError(f"{fact.var} is already bound otherwise. Ask to override that")
        self._facts[hash(fact.var)] = fact

    def _substituted(self, expr: PrimExpr) -> PrimExpr:
        for fact in self._facts.values():
            if fact.value is not None:
                replaced = _compiler.substitute(expr, fact.var, fact.value)
                expr = expr if replaced.same_as(expr) else derived(replaced, [expr, fact.value])
        return expr

    def _native(self, overrides: Iterable[_Fact] = ()) -> _compiler.UserAnalyzer:
        facts = (self._facts | {hash(fact.var): fact for fact in overrides}).values()
        ranges = [
            (fact.var, self._substituted(fact.range[0]), self._substituted(fact.range[1]))
            for fact in facts
            if fact.range
        ]
        conditions = [*(each for fact in facts for each in fact.conditions), *self._constraints]
        return _compiler.UserAnalyzer(ranges, [self._substituted(each) for each in conditions])
