"""Open blocks of bindings, and the flattening of nested expressions into them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tvm.error import InvalidInputError
from tvm.ir import GlobalVar, IRModule
from tvm.relax._expr import (
    Call,
    DataflowVar,
    Expr,
    Tuple,
    TupleGetItem,
    Var,
    as_expr,
    operands_first,
)
from tvm.relax._function import (
    Binding,
    BindingBlock,
    DataflowBlock,
    Function,
    If,
    MatchCast,
    SeqExpr,
    VarBinding,
)


@dataclass
class _OpenBlock:
    is_dataflow: bool
    bindings: list[Binding] = field(default_factory=list)
    operands: dict[Expr, Var] = field(default_factory=dict)
    """The nested expressions that were bound here, so that one that is shared runs once."""


class Normalizer:
    """In normal form, each operand is a variable, a constant, a literal or a tuple of those."""

    def __init__(self, mod: IRModule) -> None:
        self._module = mod
        self._blocks: list[_OpenBlock] = []
        self._values: dict[Var, Expr] = {}
        self._name_counts: Counter[str] = Counter()

    def get_unique_name(self, name_prefix: str) -> str:
        name = name_prefix
        while self._name_counts[name]:
            name = f"{name_prefix}{self._name_counts[name_prefix]}"
            self._name_counts[name_prefix] += 1
        self._name_counts[name] += 1
        return name

    def current_block_is_dataflow(self) -> bool:
        return self._block.is_dataflow

    def lookup_binding(self, var: Var) -> Any:
        """The value that was bound to the variable, or None."""
        return self._values.get(var)

    def emit_normalized(self, binding: Binding) -> None:
        """Adds a binding just as it is."""
        if isinstance(binding.var, DataflowVar) and not self._block.is_dataflow:
            raise InvalidInputError(
                f'the DataflowVar "{binding.var.name_hint}" is bound outside a dataflow block'
            )
        self._block.bindings.append(binding)
        if isinstance(binding, VarBinding):
            self._values[binding.var] = binding.value

    def normalize(self, expr: Any) -> Any:
        """The expression with its nested operands bound, and its struct info checked."""
        root = as_expr(expr)
        done: dict[Expr, Expr] = {}

        def operand(part: Any) -> Any:
            if not isinstance(part, Expr):
                return part
            if part not in done:
                done[part] = self._bound_earlier(part) or self._as_leaf(self._whole(part), part)
            return done[part]

        nested = operands_first(root, lambda x: x is not root and bool(self._bound_earlier(x)))
        for inner in nested[:-1]:
            done[inner] = self._as_leaf(_with_operands(inner, operand), inner)
        return _with_operands(root, operand) if nested else self._whole(root)

    def _whole(self, expr: Expr) -> Expr:
        """The normal form of what is no call, tuple or field."""
        if isinstance(expr, GlobalVar) and expr in self._module:
            return self._module.get_global_var(expr)
        if isinstance(expr, Function):
            return expr._with(body=self._scoped(lambda: expr.body))
        if isinstance(expr, If):
            return expr._with(
                cond=self._leaf(expr.cond),
                true_branch=self._scoped(lambda: expr.true_branch),
                false_branch=self._scoped(lambda: expr.false_branch),
            )
        return self._scoped(lambda: expr) if isinstance(expr, SeqExpr) else expr

    def _leaf(self, expr: Any) -> Expr:
        expr = as_expr(expr)
        return self._bound_earlier(expr) or self._as_leaf(self.normalize(expr), expr)

    def _as_leaf(self, normal: Expr, original: Expr) -> Expr:
        if not isinstance(normal, Call | TupleGetItem | If | SeqExpr | Function):
            return normal
        self._block.operands[original] = self._bind(normal, "")
        return self._block.operands[original]

    def _bound_earlier(self, expr: Expr) -> Var | None:
        return next((each.operands[expr] for each in self._blocks if expr in each.operands), None)

    def _bind(self, value: Expr, name_hint: str, is_output: bool = False) -> Var:
        if isinstance(value, SeqExpr) and not any(
            isinstance(block, DataflowBlock) for block in value.blocks
        ):
            for binding in value._bindings:
                self.emit_normalized(binding)
            value = value.body
        variable = self._new_var(name_hint, value.struct_info, is_output)
        self.emit_normalized(VarBinding(variable, value))
        return variable

    def _new_var(self, name_hint: str, struct_info: Any, is_output: bool = False) -> Var:
        is_local = self._block.is_dataflow and not is_output
        name = self.get_unique_name(name_hint or ("lv" if is_local else "gv"))
        return (DataflowVar if is_local else Var)(name, struct_info)

    def _scoped(self, write: Callable[[], Any]) -> SeqExpr:
        """What `write` emits and gives, as a body in normal form."""
        depth = len(self._blocks)
        try:
            self._begin_binding_block()
            result = write()
            blocks = [self._end_block()]
            sequence = result if isinstance(result, SeqExpr) else SeqExpr([], result)
            blocks += map(self._normal_block, sequence.blocks)
            self._begin_binding_block()
            body = self._leaf(sequence.body)
            blocks.append(self._end_block())
        finally:
            del self._blocks[depth:]
        return sequence._with(blocks=merged(blocks), body=body)

    def _normal_block(self, block: BindingBlock) -> BindingBlock:
        self._blocks.append(_OpenBlock(isinstance(block, DataflowBlock)))
        for binding in block.bindings:
            normal = self._leaf if isinstance(binding, MatchCast) else self.normalize
            self.emit_normalized(binding._with(value=normal(binding.value)))
        return block._with(bindings=self._end_block().bindings)

    @property
    def _block(self) -> _OpenBlock:
        if not self._blocks:
            raise InvalidInputError("there is no block to emit into. Use `with bb.function(...)`")
        return self._blocks[-1]

    def _begin_binding_block(self) -> None:
        self._blocks.append(_OpenBlock(False))

    def _begin_dataflow_block(self) -> None:
        self._blocks.append(_OpenBlock(True))

    def _end_block(self) -> BindingBlock:
        block = self._block
        self._blocks.pop()
        return (DataflowBlock if block.is_dataflow else BindingBlock)(block.bindings)


def _with_operands(expr: Expr, operand: Callable[[Any], Any]) -> Expr:
    if isinstance(expr, Call):
        expr = expr._with(op=operand(expr.op), args=list(map(operand, expr.args)))
    elif isinstance(expr, Tuple | TupleGetItem):
        expr = expr._map(operand)
    expr.struct_info  # noqa: B018  A mistake is reported where it is made.
    return expr


def merged(blocks: Sequence[BindingBlock]) -> list[BindingBlock]:
    """Without empty blocks, and with neighbours of one kind as one."""
    result: list[BindingBlock] = []
    for block in blocks:
        if result and type(result[-1]) is type(block):
            result[-1] = result[-1]._with(bindings=result[-1].bindings + block.bindings)
        elif block.bindings:
            result.append(block)
    return result
