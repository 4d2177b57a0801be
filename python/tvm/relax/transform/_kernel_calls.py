"""Replaces an expression of operators by a call of a kernel."""

from typing import Any

from tvm import tir
from tvm.error import UnsupportedError
from tvm.ir import GlobalVar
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
from tvm.relax._kernels import Kernel, input_name, kernel_of
from tvm.relax._source_operators import remembering
from tvm.relax._structure import Structure
from tvm.relax._substitution import substitute
from tvm.relax._walk import functions_named_in, sizes_in
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.op import call_tir
from tvm.relax.struct_info import (
    PrimStructInfo,
    ShapeStructInfo,
    TensorStructInfo,
    TupleStructInfo,
)


class KernelCalls:
    """Adds kernels to a builder. A model repeats its layers, so each is written once."""

    def __init__(self, builder: BlockBuilder) -> None:
        self._builder = builder
        self._added: dict[Any, tuple[GlobalVar, Kernel] | None] = {}

    def of(self, expr: Expr, name: str) -> Call | None:
        """The call that computes a nested expression from its variables and constants."""
        operands, nodes = _Operands(), operands_first(expr)
        leaves = (x for node in nodes for x in node._parts() if isinstance(x, Var | Constant))
        try:
            stand_ins: Any = {leaf: operands.stand_in(leaf) for leaf in dict.fromkeys(leaves)}
        except UnsupportedError:
            return None
        params, result = operands.params, substitute(expr, stand_ins, {})
        key = Structure((*params, result)).digest, *sizes_in(*params, result)
        if key not in self._added:
            self._added[key] = self._add(params, result, name)
        if (added := self._added[key]) is None:
            return None
        callee, kernel = added
        passed = ShapeExpr(kernel.passed_sizes) if kernel.passed_sizes else None
        call = call_tir(callee, operands.arguments, kernel.result, passed)
        spans = (node.span for node in nodes if isinstance(node.span, tuple))
        vars(call)["span"] = tuple(dict.fromkeys(each for span in spans for each in span)) or None
        return call

    def _add(self, params: list[Var], result: Expr, name: str) -> tuple[GlobalVar, Kernel] | None:
        if (kernel := kernel_of(params, result, self._builder.get())) is None:
            return None
        func = kernel.func if functions_named_in(result) else remembering(kernel, params, result)
        return self._builder.add_func(func, name), kernel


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
