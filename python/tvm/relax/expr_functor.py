"""Walking and rewriting Relax from Python.

A subclass overrides the method for each kind that it cares about, such as `visit_call_`.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeVar

from tvm.error import InvalidInputError
from tvm.ir import GlobalVar, IRModule, Op
from tvm.relax import _expr, _function
from tvm.relax._constant import Constant
from tvm.relax._expr import Call, DataflowVar, Expr, Var
from tvm.relax._function import Binding, BindingBlock, DataflowBlock, MatchCast, SeqExpr
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.struct_info import StructInfo, TensorStructInfo

__all__ = ["ExprFunctor", "PyExprMutator", "PyExprVisitor", "mutator", "visitor"]

_Class = TypeVar("_Class", bound=type)

_METHODS = {
    Constant: "visit_constant_",
    Var: "visit_var_",
    DataflowVar: "visit_dataflow_var_",
    GlobalVar: "visit_global_var_",
    Op: "visit_op_",
    Call: "visit_call_",
    _expr.Tuple: "visit_tuple_",
    _expr.TupleGetItem: "visit_tuple_getitem_",
    _expr.ShapeExpr: "visit_shape_expr_",
    _expr.PrimValue: "visit_prim_value_",
    _expr.StringImm: "visit_string_imm_",
    _expr.DataTypeImm: "visit_data_type_imm_",
    _expr.ExternFunc: "visit_extern_func_",
    SeqExpr: "visit_seq_expr_",
    _function.If: "visit_if_",
    _function.Function: "visit_function_",
    _function.VarBinding: "visit_var_binding_",
    MatchCast: "visit_match_cast_",
    BindingBlock: "visit_binding_block_",
    DataflowBlock: "visit_dataflow_block_",
}


def _method_for(node: Any, family: type) -> str:
    if isinstance(node, family):
        for kind in type(node).__mro__:
            if kind in _METHODS:
                return _METHODS[kind]
    raise InvalidInputError(f"expected a {family.__name__}, but got a {type(node).__name__}")


def visitor(cls: _Class) -> _Class:
    """Marks a subclass of `PyExprVisitor`, which works with or without it."""
    return cls


def mutator(cls: _Class) -> _Class:
    """Marks a subclass of `PyExprMutator`, which works with or without it."""
    return cls


class ExprFunctor:
    """Calls the method for a node's kind."""

    def visit_expr(self, expr: Expr) -> Any:
        return getattr(self, _method_for(expr, Expr))(expr)

    def visit_binding(self, binding: Binding) -> Any:
        return getattr(self, _method_for(binding, Binding))(binding)

    def visit_binding_block(self, block: BindingBlock) -> Any:
        return getattr(self, _method_for(block, BindingBlock))(block)

    def visit_var_def(self, var: Var) -> Any:
        is_local = isinstance(var, DataflowVar)
        return getattr(self, "visit_dataflow_var_def_" if is_local else "visit_var_def_")(var)


class PyExprVisitor(ExprFunctor):
    """By default, each method visits the node's parts in the order in which they run."""

    def _visit_parts(self, node: Any) -> None:
        for part in node._parts():
            if isinstance(part, BindingBlock):
                self.visit_binding_block(part)
            elif isinstance(part, Binding):
                self.visit_binding(part)
            elif isinstance(part, Expr):
                self.visit_expr(part)

    def visit_call_(self, op: Call) -> None:
        for operand in (op.op, *op.args):
            self.visit_expr(operand)

    def visit_function_(self, op: _function.Function) -> None:
        for param in op.params:
            self.visit_var_def(param)
        self.visit_expr(op.body)

    def visit_var_binding_(self, binding: Binding) -> None:
        self.visit_expr(binding.value)
        self.visit_var_def(binding.var)

    visit_match_cast_ = visit_var_binding_
    visit_var_def_ = visit_dataflow_var_def_ = _visit_parts


class PyExprMutator(ExprFunctor):
    """By default, each method gives the node with its parts rewritten, or itself if none changed.

    New bindings and functions go through `builder_`, whose module starts as a copy of `mod`.
    """

    def __init__(self, mod: IRModule | None = None) -> None:
        self.builder_ = BlockBuilder(mod)

    @cached_property
    def _remapped(self) -> dict[Var, Expr]:
        return {}

    def set_var_remap(self, vid: Var, var: Expr) -> None:
        """Later uses of the variable become `var`."""
        self._remapped[vid] = var

    def get_var_remap(self, vid: Var) -> Any:
        return self._remapped.get(vid, vid)

    def lookup_binding(self, var: Var) -> Any:
        return self.builder_.lookup_binding(var)

    def with_struct_info(self, var: Var, struct_info: StructInfo) -> Var:
        is_same = var.struct_info is struct_info or var.struct_info == struct_info
        return var if is_same else var._with(struct_info=struct_info)

    def visit_expr(self, expr: Expr) -> Any:
        return self.builder_.normalize(super().visit_expr(expr))

    def visit_expr_post_order(self, expr: Expr) -> Any:
        """Rewrites the parts, without calling the override for the node itself."""
        return self.builder_.normalize(getattr(PyExprMutator, _method_for(expr, Expr))(self, expr))

    def visit_with_new_scope(self, expr: Expr) -> SeqExpr:
        return self.builder_._scoped(lambda: super(PyExprMutator, self).visit_expr(expr))

    def _visit_parts(self, node: Any) -> Any:
        return node._map(lambda part: self.visit_expr(part) if isinstance(part, Expr) else part)

    def visit_var_(self, op: Var) -> Any:
        return self.get_var_remap(op)

    def visit_dataflow_var_(self, op: DataflowVar) -> Any:
        return self.visit_var_(op)

    def visit_call_(self, op: Call) -> Any:
        return op._with(op=self.visit_expr(op.op), args=[self.visit_expr(x) for x in op.args])

    def visit_if_(self, op: _function.If) -> Any:
        return op._with(
            cond=self.visit_expr(op.cond),
            true_branch=self.visit_with_new_scope(op.true_branch),
            false_branch=self.visit_with_new_scope(op.false_branch),
        )

    def visit_function_(self, op: _function.Function) -> Any:
        params = [self._defined(param, self.visit_var_def(param)) for param in op.params]
        body = self.visit_with_new_scope(op.body)
        keeps_result = body is op.body or op.ret_struct_info.is_base_of(body.struct_info)
        result = op.ret_struct_info if keeps_result else None
        return op._with(params=params, body=body, ret_struct_info=result)

    def visit_seq_expr_(self, op: SeqExpr) -> Any:
        blocks = [self.visit_binding_block(block) for block in op.blocks]
        self.builder_._begin_binding_block()
        body = self.visit_expr(op.body)
        last = self.builder_._end_block()
        return op._with(blocks=[*blocks, last] if last.bindings else blocks, body=body)

    def visit_binding_block_(self, block: BindingBlock) -> BindingBlock:
        if isinstance(block, DataflowBlock):
            self.builder_._begin_dataflow_block()
        else:
            self.builder_._begin_binding_block()
        for binding in block.bindings:
            self.visit_binding(binding)
        return block._with(bindings=self.builder_._end_block().bindings)

    visit_dataflow_block_ = visit_binding_block_

    def visit_var_binding_(self, binding: Binding) -> None:
        value, variable = self.visit_expr(binding.value), self.visit_var_def(binding.var)
        if value is not binding.value and not _says_less(value.struct_info, variable.struct_info):
            variable = self.with_struct_info(variable, value.struct_info)
        variable = self._defined(binding.var, variable)
        self.builder_.emit_normalized(binding._with(var=variable, value=value))

    def visit_match_cast_(self, binding: MatchCast) -> None:
        value = self.builder_._leaf(self.visit_expr(binding.value))
        variable = self._defined(binding.var, self.visit_var_def(binding.var))
        self.builder_.emit_normalized(binding._with(var=variable, value=value))

    def visit_var_def_(self, var: Var) -> Var:
        info = var.struct_info
        if isinstance(info, TensorStructInfo) and isinstance(info.shape, Var):
            return var._with(struct_info=info._with(shape=self.get_var_remap(info.shape)))
        return var

    visit_dataflow_var_def_ = visit_var_def_

    def _defined(self, old: Var, new: Var) -> Var:
        if new is not old:
            self.set_var_remap(old, new)
        return new


def _says_less(inferred: StructInfo, declared: StructInfo) -> bool:
    """Whether a variable's annotation still holds of its new value, and knows more."""
    return inferred is declared or inferred.is_base_of(declared)


for _name in _METHODS.values():
    for _functor in (PyExprVisitor, PyExprMutator):
        if _name not in vars(_functor):
            setattr(_functor, _name, _functor._visit_parts)
