"""Finds what a piece of Relax holds, uses and does."""

from collections.abc import Iterator
from typing import Any

from tvm import tir
from tvm.ir import GlobalVar
from tvm.ir._node import Node
from tvm.relax._expr import Call, Expr, Var
from tvm.relax._function import Binding, BindingBlock, Function, MatchCast, SeqExpr, VarBinding
from tvm.relax._sizes import variables_of


def post_order(*roots: Any) -> Iterator[Any]:
    """Each node once, after its parts. A whole model may be nested, so this does not recurse."""
    seen, stack = set(), [(root, False) for root in reversed(roots)]
    while stack:
        node, has_parts = stack.pop()
        if has_parts:
            yield node
        elif isinstance(node, Node) and id(node) not in seen:
            seen.add(id(node))
            stack += [(node, True), *((part, False) for part in reversed(node._parts()))]


def variables_in(*roots: Any) -> list[Var]:
    return [node for node in post_order(*roots) if isinstance(node, Var)]


def sizes_in(*roots: Any) -> list[tir.Var]:
    parts = (part for node in post_order(*roots) for part in node._parts())
    return variables_of(part for part in parts if isinstance(part, tir.PrimExpr))


def functions_named_in(*roots: Any) -> list[GlobalVar]:
    return list(dict.fromkeys(node for node in post_order(*roots) if isinstance(node, GlobalVar)))


def variables_used_by(binding: Binding) -> list[Var]:
    """A variable may also be the shape of a tensor, in an annotation."""
    pattern = binding.struct_info if isinstance(binding, MatchCast) else None
    return variables_in(binding.value, binding.var.struct_info, pattern)


def before_result(sequence: SeqExpr) -> tuple[BindingBlock, Any]:
    """The bindings that come first, and the expression whose value is the sequence's."""
    bindings, result = sequence._bindings, sequence.body
    while bindings and isinstance(bindings[-1], VarBinding) and bindings[-1].var is result:
        result = bindings.pop().value
    return BindingBlock(bindings), result


def is_impure(call: Call) -> bool:
    is_pure = getattr(call.op.struct_info, "purity", False)
    return not is_pure or bool(call.attrs.get("has_effect"))


def has_effect(value: Expr) -> bool:
    """Whether computing it matters even if nothing uses the result."""
    calls = () if isinstance(value, Function) else post_order(value)
    return any(isinstance(node, Call) and is_impure(node) for node in calls)


def readers_in(root: Any) -> dict[Var, list[Var]]:
    """For each variable, those whose bindings use it."""
    readers: dict[Var, list[Var]] = {variable: [] for variable in variables_in(root)}
    for binding in (node for node in post_order(root) if isinstance(node, Binding)):
        for variable in variables_used_by(binding):
            readers[variable].append(binding.var)
    return readers
