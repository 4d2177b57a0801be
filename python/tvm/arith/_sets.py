"""Sets of integers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from tvm.tir._expr import PrimExpr, Var, promoted


@dataclass(frozen=True)
class ConstIntBound:
    """Inclusive limits. `NEG_INF` and `POS_INF` stand for none."""

    POS_INF: ClassVar[int] = 2**63 - 1
    NEG_INF: ClassVar[int] = -POS_INF

    min_value: int
    max_value: int


@dataclass(frozen=True)
class ModularSet:
    """The integers `coeff * x + base`."""

    coeff: int
    base: int


class IntSet:
    """A set whose inclusive limits are expressions."""

    min_value: PrimExpr
    max_value: PrimExpr

    @staticmethod
    def single_point(point: Any) -> IntervalSet:
        return IntervalSet(point, point)

    def is_everything(self) -> bool:
        """Whether nothing is known of the members."""
        return self is EVERYTHING

    def __repr__(self) -> str:
        return f"IntervalSet[{self.min_value}, {self.max_value}]"


class IntervalSet(IntSet):
    """The integers from `min_value` to `max_value`."""

    def __init__(self, min_value: Any, max_value: Any) -> None:
        self.min_value, self.max_value = promoted(min_value, max_value)


EVERYTHING = IntervalSet(Var("neg_inf", "int64"), Var("pos_inf", "int64"))
