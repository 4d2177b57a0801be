"""Questions about functions of Relax."""

import warnings
from collections.abc import Callable
from typing import Any

from tvm.ir import GlobalVar, IRModule
from tvm.relax import _walk
from tvm.relax._expr import Expr, Var
from tvm.relax._function import Binding, BindingBlock, Function, MatchCast, SeqExpr, VarBinding
from tvm.relax._rewriting import map_sequences
from tvm.relax._well_formed import violations
from tvm.relax.expr_functor import PyExprVisitor
from tvm.relax.struct_info import expect

__all__ = [
    "all_global_vars",
    "all_vars",
    "bound_vars",
    "contains_impure_call",
    "free_vars",
    "get_var2val",
    "name_to_binding",
    "post_order_visit",
    "remove_all_unused",
    "udchain",
    "well_formed",
]


def post_order_visit(expr: Expr, fvisit: Callable[[Expr], Any]) -> None:
    """Calls `fvisit` on each expression after its parts, and on a variable at each use."""

    class Visitor(PyExprVisitor):
        def visit_expr(self, expr: Expr) -> None:
            super().visit_expr(expr)
            fvisit(expr)

    Visitor().visit_expr(expr)


def all_vars(expr: Expr) -> list[Var]:
    return _walk.variables_in(expect(Expr, expr, "expr"))


def all_global_vars(expr: Expr) -> list[GlobalVar]:
    return _walk.functions_named_in(expect(Expr, expr, "expr"))


def bound_vars(expr: Expr) -> list[Var]:
    """The parameters, and the variables of bindings."""
    bound: set[Var] = set()
    for node in _walk.post_order(expr):
        if isinstance(node, Function | Binding):
            bound.update(node.params if isinstance(node, Function) else [node.var])
    return [variable for variable in all_vars(expr) if variable in bound]


def free_vars(expr: Expr) -> list[Var]:
    """Those that it uses but does not bind, in the order of their first use."""
    bound = set(bound_vars(expr))
    return [variable for variable in all_vars(expr) if variable not in bound]


def get_var2val(func: Function) -> dict[Var, Expr]:
    """The value of each variable, but for those of a match_cast."""
    nodes = _walk.post_order(expect(Expr, func, "func"))
    return {node.var: node.value for node in nodes if isinstance(node, VarBinding)}


def name_to_binding(func: Function) -> dict[str, list[Binding]]:
    named: dict[str, list[Binding]] = {}
    for node in _walk.post_order(expect(Expr, func, "func")):
        if isinstance(node, Binding):
            named.setdefault(node.var.name_hint, []).append(node)
    return named


def udchain(dfb: BindingBlock) -> dict[Var, list[Var]]:
    """For each variable, those whose bindings use it."""
    return _walk.readers_in(expect(BindingBlock, dfb, "dfb"))


def contains_impure_call(expr: Expr) -> bool:
    return _walk.has_effect(expr.body if isinstance(expr, Function) else expr)


def remove_all_unused(func: Function) -> Function:
    """Without the bindings that nothing needs. A match_cast, or a call with effects, stays."""
    result: Function = map_sequences(expect(Function, func, "func"), _without_unused)
    return result


def _without_unused(sequence: SeqExpr) -> SeqExpr:
    needed = set(_walk.variables_in(sequence.body))
    blocks: list[BindingBlock] = []
    for block in reversed(sequence.blocks):
        kept = []
        for each in reversed(block.bindings):
            if each.var in needed or isinstance(each, MatchCast) or _walk.has_effect(each.value):
                needed.update(_walk.variables_used_by(each))
                kept.append(each)
        blocks.append(block._with(bindings=kept[::-1]))
    return sequence._with(blocks=blocks[::-1])


def well_formed(obj: IRModule | Function, check_struct_info: bool = True) -> bool:
    """Whether it keeps the rules of scope, normal form and purity. A warning says which it breaks.

    Every expression has struct info, so `check_struct_info` changes nothing.
    """
    functions = obj.functions if isinstance(obj, IRModule) else {"": expect(Function, obj, "obj")}
    for name, function in functions.items():
        if not isinstance(function, Function):
            continue
        messages = [message for _, message in violations(function)]
        if isinstance(obj, IRModule):
            unknown = (each for each in all_global_vars(function) if each not in obj)
            messages += [f"the module has no function {each}" for each in unknown]
        if messages:
            warnings.warn(f"{name or 'the function'} is ill-formed: {messages[0]}", stacklevel=2)
            return False
    return True
