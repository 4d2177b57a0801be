"""Computes what depends only on constants."""

import contextlib
from typing import Any

from tvm.ir import Op
from tvm.relax._constant import Constant
from tvm.relax._evaluation import Evaluation
from tvm.relax._expr import Call, Expr, ExternFunc, ShapeExpr, Tuple, TupleGetItem, Var
from tvm.relax._function import Binding, Function, MatchCast
from tvm.relax._inference import size_variables
from tvm.relax._rewriting import Scope, replace_variables
from tvm.relax._source_operators import SourceOperators
from tvm.relax._values import NeedsObjects
from tvm.relax._walk import has_effect, post_order
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.transform._pass import rewriting_pass
from tvm.transform import Pass


def FoldConstant() -> Pass:
    """Replaces each call on constants by its result, where the compiler would.

    A large result is computed only when it is read. One far larger than its operands is left.
    """
    return rewriting_pass("FoldConstant", _folded)


def _folded(function: Function, builder: BlockBuilder) -> Function:
    mod = builder.get()
    sources = SourceOperators(mod)

    def constant_of(binding: Binding, scope: Scope) -> Expr | None:
        value = binding.value
        if isinstance(binding, MatchCast) or not _is_closed(value):
            return None
        if isinstance(value, Call) and isinstance(value.op, Op):
            with contextlib.suppress(NeedsObjects):
                return _as_constant(Evaluation(mod).evaluate(sources.of_call(value) or value))
        if isinstance(value, TupleGetItem) and isinstance(value.tuple_value, Tuple):
            return value.tuple_value[value.index]
        return value if isinstance(value, Constant | ShapeExpr | Tuple) else None

    return replace_variables(function, constant_of)


def _is_closed(value: Expr) -> bool:
    if any(isinstance(node, Var | ExternFunc) for node in post_order(value)):
        return False
    return not size_variables(value) and not has_effect(value)


def _as_constant(value: Any) -> Expr | None:
    if isinstance(value, tuple):
        fields = list(map(_as_constant, value))
        return None if None in fields else Tuple(fields)
    if isinstance(value, list):
        return ShapeExpr(value) if all(isinstance(size, int) for size in value) else None
    return Constant(value.value) if isinstance(value, Term) and value.value.is_constant else None
