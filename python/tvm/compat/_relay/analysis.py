"""Questions about Relay's expressions."""

from collections.abc import Callable
from typing import Any

from tvm.compat._relay.expr import Expr, Function, free_vars, in_order

__all__ = ["free_vars", "post_order_visit"]


def post_order_visit(expr: Expr, fvisit: Callable[[Expr], Any]) -> None:
    """Calls `fvisit` on each expression once, after its operands."""
    is_function = isinstance(expr, Function)
    for each in in_order(expr.body if isinstance(expr, Function) else expr):
        fvisit(each)
    if is_function:
        fvisit(expr)
