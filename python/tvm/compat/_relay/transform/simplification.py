"""The passes that leave a function with less to compute."""

from collections.abc import Iterable
from typing import Any

import tvm
from tvm.compat._relay import expr as relay
from tvm.compat._relay.analysis import all_vars
from tvm.compat._relay.build_module import create_executor
from tvm.compat._relay.structure import label
from tvm.compat._relay.transform.passes import built_in, names_called_by
from tvm.compat._relay.traversal import in_order, rewritten, with_operands
from tvm.ir import Op
from tvm.transform import Pass, module_pass

__all__ = ["DeadCodeElimination", "EliminateCommonSubexpr", "FoldConstant", "RemoveUnusedFunctions"]

#: Their results would be far larger than their operands.
_FILLS = {"full", "full_like", "ones", "ones_like", "zeros", "zeros_like"}


def FoldConstant(fold_qnn: bool = False) -> Pass:
    """Replaces each operator on constants by its result."""
    return built_in("FoldConstant", 2, _folded)


def _folded(function: relay.Function) -> Any:
    closed: set[relay.Expr] = set()
    outermost: dict[relay.Expr, None] = {}
    for expr in in_order(function):
        if _can_fold(expr) and closed.issuperset(expr._operands):
            closed.add(expr)
        else:
            outermost |= {x: None for x in expr._operands if x in closed and x._operands}
    if not outermost:
        return function
    results = create_executor().evaluate(relay.Tuple(list(outermost)))
    done = dict(zip(outermost, map(_as_constant, results), strict=True))
    for expr in in_order(function):
        if expr not in done:
            done[expr] = with_operands(expr, [done[each] for each in expr._operands])
    return done[function]


def _can_fold(expr: relay.Expr) -> bool:
    if isinstance(expr, relay.Call):
        return isinstance(expr.op, Op) and expr.op.name not in _FILLS
    return isinstance(expr, relay.Constant | relay.Tuple | relay.TupleGetItem)


def _as_constant(value: Any) -> relay.Expr:
    if isinstance(value, list):
        return relay.Tuple(list(map(_as_constant, value)))
    return relay.Constant(value)


def EliminateCommonSubexpr(fskip: Any = None) -> Pass:
    """Makes equal expressions one, but for the calls that `fskip` is true of."""

    def merged(function: relay.Function) -> Any:
        first: dict[Any, relay.Expr] = {}

        def earliest(expr: relay.Expr) -> relay.Expr:
            is_skipped = isinstance(expr, relay.Call) and fskip and fskip(expr)
            if is_skipped or isinstance(expr, relay.Function):
                return expr
            return first.setdefault((label(expr), *expr._operands), expr)

        return rewritten(function, earliest)

    return built_in("EliminateCommonSubexpr", 3, merged)


def DeadCodeElimination(inline_once: bool = False, ignore_impurity: bool = False) -> Pass:
    """Drops each `Let` whose variable is not used, or with `inline_once` is used only once."""

    def needed(expr: relay.Expr) -> Any:
        if not isinstance(expr, relay.Let) or expr.var in all_vars(expr.value):
            return expr
        uses = sum(
            x is expr.var for user in in_order(relay.Tuple([expr.body])) for x in user._operands
        )
        return expr if uses > inline_once else relay.bind(expr.body, {expr.var: expr.value})

    return built_in("DeadCodeElimination", 1, lambda function: rewritten(function, needed))


def RemoveUnusedFunctions(entry_functions: Iterable[str] | None = None) -> Pass:
    """Keeps those that the entries, by default "main", can reach."""

    def remove(mod: tvm.IRModule, context: object) -> tvm.IRModule:
        reached, pending = set(), set(entry_functions or ["main"])
        while pending:
            reached |= pending
            pending = set().union(*(names_called_by(mod[name]) for name in pending)) - reached
        for name, function in mod.functions_items():
            if isinstance(function, relay.Function) and name not in reached:
                del mod[name]
        return mod

    removing: Pass = module_pass(remove, opt_level=1, name="RemoveUnusedFunctions")
    return removing
