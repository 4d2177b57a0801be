"""Questions about Relay's expressions."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import tvm
from tvm.compat._relay.expr import Call, Expr, Function, Let, Var, as_expr
from tvm.compat._relay.traversal import in_order

__all__ = ["all_vars", "bound_vars", "free_vars", "list_op_freqs", "post_order_visit"]


def post_order_visit(expr: Expr, fvisit: Callable[[Expr], Any]) -> None:
    """Calls `fvisit` on each expression once, after its operands."""
    for each in in_order(as_expr("post_order_visit", expr)):
        fvisit(each)


def all_vars(expr: Any) -> list[Var]:
    """In the order in which they first appear."""
    return [each for each in in_order(as_expr("all_vars", expr)) if isinstance(each, Var)]


def bound_vars(expr: Any) -> list[Var]:
    """Those that a function or a `Let` binds."""
    bound: set[Var] = set()
    for each in in_order(as_expr("bound_vars", expr)):
        bound.update(each.params if isinstance(each, Function) else ())
        bound.update([each.var] if isinstance(each, Let) else ())
    return [each for each in all_vars(expr) if each in bound]


def free_vars(expr: Any) -> list[Var]:
    """All the others."""
    bound = set(bound_vars(as_expr("free_vars", expr)))
    return [each for each in all_vars(expr) if each not in bound]


def list_op_freqs(mod: tvm.IRModule) -> dict[str, int]:
    """How many calls of each operator "main" has."""
    calls = (x for x in in_order(as_expr("list_op_freqs", mod["main"])) if isinstance(x, Call))
    return dict(Counter(call.op.name for call in calls if isinstance(call.op, tvm.ir.Op)))
