"""What steps return and later steps take, which Apache TVM calls random variables."""

from typing import TypeAlias

from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr, Var


class ScheduleError(InvalidInputError):
    """A step was refused, and the schedule is as it was."""

    __module__ = "tvm.tir.schedule"


class BlockRV:
    """Stands for a block, in the schedule that returned it and in later copies of that."""


class LoopRV:
    """Stands for a loop, in the schedule that returned it and in later copies of that."""


ExprRV: TypeAlias = PrimExpr
"""A sampled integer is a variable, so that a trace can be replayed with another value for it."""

Handle: TypeAlias = BlockRV | LoopRV | Var
"""What a step returns."""

Target: TypeAlias = str | Var
"""How the compiler names a block or a loop."""


def is_same(a: Target, b: Target) -> bool:
    """On variables, == would build an expression."""
    return a.same_as(b) if isinstance(a, Var) else isinstance(b, str) and a == b
