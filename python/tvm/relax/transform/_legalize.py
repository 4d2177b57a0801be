"""Turns operators into calls of kernels."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tvm import tir
from tvm.error import UnsupportedError
from tvm.ir import GlobalVar, Op
from tvm.relax._constant import Constant
from tvm.relax._expr import (
    Call,
    Expr,
    PrimValue,
    ShapeExpr,
    Tuple,
    TupleGetItem,
    Var,
    operands_first,
)
from tvm.relax._function import Binding, Function, VarBinding
from tvm.relax._kernels import input_name, kernel_of
from tvm.relax._rewriting import Scope, map_bindings, with_needed_outputs
from tvm.relax._source_operators import remembering
from tvm.relax._substitution import substitute
from tvm.relax._walk import post_order
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.op import call_tir
from tvm.relax.struct_info import (
    PrimStructInfo,
    ShapeStructInfo,
    TensorStructInfo,
    TupleStructInfo,
)
from tvm.relax.transform._pass import rewriting_pass
from tvm.transform import Pass

Legalizer = Callable[[BlockBuilder, Call], Expr]


def LegalizeOps(
    customize_legalize_map: Mapping[str, Legalizer] | None = None,
    skip_ops: Iterable[str] | None = None,
    enable_warning: bool = False,
) -> Pass:
    """Makes each operator a `call_tir` of its definition, or what the map's function gives.

    One that no kernel can compute, or whose operands have unknown shapes, stays as it is.
    """
    custom = {Op.get(name): each for name, each in (customize_legalize_map or {}).items()}
    skipped = set(map(Op.get, skip_ops or ()))

    def legalized(function: Function, builder: BlockBuilder) -> Function:
        def rewrite(binding: Binding, scope: Scope, done: tuple[Op, ...] = ()) -> list[Binding]:
            call = binding.value
            if not isinstance(call, Call) or not isinstance(call.op, Op) or call.op in skipped:
                return [binding]
            if call.op in custom and call.op not in done:
                builder._begin_binding_block()
                value = builder.normalize(custom[call.op](builder, call))
                made = [*builder._end_block().bindings, VarBinding(binding.var, value)]
                return [new for each in made for new in rewrite(each, scope, (*done, call.op))]
            if not _has_definition(call):
                return [binding]
            kernel_call = as_kernel_call(call, call.op.name.rpartition(".")[2], builder)
            if kernel_call is None and enable_warning:
                warnings.warn(f"LegalizeOps leaves {call.op.name} as it is", stacklevel=1)
            return [binding._with(value=kernel_call or call)]

        result = map_bindings(function, rewrite)
        return with_needed_outputs(result) if custom else result

    return rewriting_pass("LegalizeOps", legalized)


def _has_definition(call: Call) -> bool:
    """One that carries a PrimFunc is a kernel's call already."""
    carries_kernel = any(isinstance(value, tir.PrimFunc) for value in call.attrs.values())
    return not call.op._definition.declares_result and not carries_kernel


def as_kernel_call(expr: Expr, name: str, builder: BlockBuilder) -> Call | None:
    """Adds a kernel that computes the nested expression from its variables and constants."""
    operands = _Operands()
    leaves = (part for node in operands_first(expr) for part in node._parts())
    try:
        stand_ins = {
            leaf: operands.stand_in(leaf)
            for leaf in dict.fromkeys(x for x in leaves if isinstance(x, Var | Constant))
        }
    except UnsupportedError:
        return None
    result = substitute(expr, stand_ins, {})  # type: ignore[arg-type]
    kernel = kernel_of(operands.params, result, builder.get())
    if kernel is None:
        return None
    only_operators = not any(isinstance(node, GlobalVar) for node in post_order(result))
    func = remembering(kernel, operands.params, result) if only_operators else kernel.func
    passed = ShapeExpr(kernel.passed_sizes) if kernel.passed_sizes else None
    call = call_tir(builder.add_func(func, name), operands.arguments, kernel.result, passed)
    spans = (node.span for node in operands_first(expr) if isinstance(node.span, tuple))
    vars(call)["span"] = tuple(dict.fromkeys(name for span in spans for name in span)) or None
    return call


class _Operands:
    """The tensors that a kernel is passed, and a parameter for each."""

    def __init__(self) -> None:
        self.params: list[Var] = []
        self.arguments: list[Expr] = []

    def stand_in(self, operand: Any) -> Expr:
        match info := operand.struct_info:
            case TupleStructInfo():
                fields = (TupleGetItem(operand, index) for index in range(len(info.fields)))
                return Tuple(list(map(self.stand_in, fields)))
            case ShapeStructInfo(values=tuple(sizes)):
                return ShapeExpr(sizes)
            case PrimStructInfo(value=tir.PrimExpr()):
                return PrimValue(info.value)
            case TensorStructInfo(_dimensions=tuple()) if info.dtype:
                known = TensorStructInfo(info._dimensions, info.dtype)
                self.params.append(Var(input_name(len(self.params)), known))
                self.arguments.append(operand)
                return self.params[-1]
        raise UnsupportedError(f"too little is known of {operand}")
