"""Rewrites of a function in normal form, which passes share. None infers any struct info."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tvm.relax._expr import DataflowVar, Expr, Var
from tvm.relax._function import Binding, DataflowBlock, Function, If, SeqExpr, VarBinding
from tvm.relax._normal_form import merged
from tvm.relax._substitution import substitute
from tvm.relax._walk import post_order, variables_in
from tvm.relax.struct_info import ShapeStructInfo, TensorStructInfo

Scope = tuple[SeqExpr, ...]
"""The bodies and branches around a binding, outermost first."""


def map_sequences(expr: Any, rewrite: Callable[[SeqExpr], SeqExpr]) -> Any:
    """Rewrites each body and branch, after those that are nested in it."""

    def nested(binding: Binding) -> Binding:
        return binding._with(value=map_sequences(binding.value, rewrite))

    if isinstance(expr, SeqExpr):
        sequence = rewrite(expr._with(blocks=[block._map(nested) for block in expr.blocks]))
        return sequence._with(blocks=merged(sequence.blocks))
    if isinstance(expr, If | Function):
        return expr._map(lambda part: map_sequences(part, rewrite))
    return expr


def map_bindings(
    expr: Any, rewrite: Callable[[Binding, Scope], Iterable[Binding]], scope: Scope = ()
) -> Any:
    """Replaces each binding by any number of them, in the order in which they run."""
    if isinstance(expr, If | Function):
        return expr._map(lambda part: map_bindings(part, rewrite, scope))
    if not isinstance(expr, SeqExpr):
        return expr
    blocks, inner = [], (*scope, expr)
    for block in expr.blocks:
        bindings: list[Binding] = []
        for binding in block.bindings:
            value = map_bindings(binding.value, rewrite, inner)
            bindings += rewrite(binding._with(value=value), inner)
        blocks.append(block._with(bindings=bindings))
    return expr._with(blocks=merged(blocks))


def map_values(expr: Any, rewrite: Callable[[Any], Expr | None]) -> Any:
    """Gives variables other values of the same struct info. None keeps a value."""

    def rebound(binding: Binding, scope: Scope) -> list[Binding]:
        value = rewrite(binding.value) if isinstance(binding, VarBinding) else None
        return [binding if value is None else binding._with(value=value)]

    return map_bindings(expr, rebound)


def replace_variables(
    function: Function, replacement: Callable[[Binding, Scope], Expr | None]
) -> Function:
    """Where `replacement` gives an operand, that stands for the variable, and the binding goes.

    Each binding that it sees has the earlier replacements in it.
    """
    infos = (node for node in post_order(function) if isinstance(node, TensorStructInfo))
    # Other variables have these in their struct info, and would have to change with them.
    shapes = {info.shape for info in infos if isinstance(info.shape, Var)}
    values: dict[Var, Expr] = {}

    def rewrite(binding: Binding, scope: Scope) -> list[Binding]:
        if binding.var in shapes or isinstance(binding.value, If | Function):
            return [binding]
        known = {each: values[each] for each in variables_in(binding.value) if each in values}
        value = replacement(binding._with(value=substitute(binding.value, known, {})), scope)
        if value is None:
            return [binding]
        values[binding.var] = value
        return []

    return with_needed_outputs(substitute(map_bindings(function, rewrite), values, {}))


def with_needed_outputs(function: Function) -> Function:
    """A variable is a DataflowVar just if it is bound in a dataflow block and used only there."""
    kinds: dict[Var, type[Var]] = {}
    for sequence in (node for node in post_order(function) if isinstance(node, SeqExpr)):
        later = set(variables_in(sequence.body))
        for block in reversed(sequence.blocks):
            for binding in block.bindings:
                is_local = isinstance(block, DataflowBlock) and binding.var not in later
                kinds[binding.var] = DataflowVar if is_local else Var
            later.update(variables_in(block))
    result: Function = with_kinds(function, kinds)
    return result


def with_kinds(root: Any, kinds: Mapping[Var, type[Var]]) -> Any:
    """Makes each of these variables anew if it is of another class."""
    changed = {old: kind for old, kind in kinds.items() if type(old) is not kind}
    shapes: dict[Var, Expr] = {
        old: kind(old.name_hint, old.struct_info)
        for old, kind in changed.items()
        if isinstance(old.struct_info, ShapeStructInfo)
    }
    new = {
        old: kind(old.name_hint, substitute(old.struct_info, shapes, {}))
        for old, kind in changed.items()
    }
    return substitute(root, {**new, **shapes}, {}) if changed else root
