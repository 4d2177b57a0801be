"""A Relay expression as a value to compare."""

from typing import Any

from tvm.compat._relay.analysis import free_vars
from tvm.compat._relay.expr import Call, Constant, Expr, GlobalVar, TupleGetItem, Var
from tvm.compat._relay.traversal import in_order
from tvm.ir import Op


def structure(root: Expr, map_free_vars: bool) -> list[Any]:
    """The same for expressions that differ only in the variables that they bind."""
    free = set() if map_free_vars else set(free_vars(root))
    keys: dict[Expr, Any] = {}
    parts: list[Any] = []
    for expr in in_order(root):
        if isinstance(expr, Constant | GlobalVar) or expr in free:
            keys[expr] = label(expr)
        else:
            own = expr._type if isinstance(expr, Var) else label(expr)
            keys[expr] = len(parts)
            parts.append((own, [keys[each] for each in expr._operands]))
    return [*parts, keys[root]]


def label(expr: Expr) -> Any:
    """All but its operands. It can be hashed."""
    if isinstance(expr, Call) and isinstance(expr.op, Op):
        return expr.op.name, repr(sorted(expr.attrs.items()))
    if isinstance(expr, Constant):
        return expr._type, expr.data.numpy().tobytes()
    if isinstance(expr, TupleGetItem):
        return TupleGetItem, expr.index
    return expr if isinstance(expr, Var | GlobalVar) else type(expr)
