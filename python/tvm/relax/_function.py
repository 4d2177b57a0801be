"""The parts of Relax that bind variables: bindings, blocks, conditionals and functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from tvm.ir._node import Attrs, Node
from tvm.relax._expr import Call, Expr, ExprWithOp, Var, as_expr, as_struct_info
from tvm.relax.struct_info import FuncStructInfo, StructInfo, expect, expect_each


class Binding(Node):
    """Gives a variable its value."""

    var: Var
    value: Any


class VarBinding(Binding):
    """`var = value`"""

    def __init__(self, var: Var, value: Expr, span: Any = None) -> None:
        self._assign(expect(Var, var, "what is bound"), as_expr(value), span=span)


class MatchCast(Binding):
    """Also checks the value against `struct_info`, and binds the sizes that are new there."""

    struct_info: StructInfo

    def __init__(self, var: Var, value: Expr, struct_info: StructInfo, span: Any = None) -> None:
        bound = expect(Var, var, "what is bound")
        self._assign(bound, as_expr(value), as_struct_info(struct_info), span=span)

    @property
    def ty(self) -> StructInfo:
        return self.struct_info


class BindingBlock(Node):
    """Bindings that run in their order."""

    bindings: tuple[Binding, ...]

    def __init__(self, bindings: Sequence[Binding], span: Any = None) -> None:
        self._assign(expect_each(Binding, bindings, "the bindings"), span=span)


class DataflowBlock(BindingBlock):
    """Bindings without effects."""


class SeqExpr(ExprWithOp):
    """Runs the blocks, and gives `body`."""

    blocks: tuple[BindingBlock, ...]
    body: Any

    def __init__(self, blocks: Sequence[BindingBlock], body: Expr, span: Any = None) -> None:
        self._assign(expect_each(BindingBlock, blocks, "the blocks"), as_expr(body), span=span)

    @property
    def struct_info(self) -> Any:
        return self.body.struct_info

    @property
    def _bindings(self) -> list[Binding]:
        return [binding for block in self.blocks for binding in block.bindings]


def as_sequence(value: Any) -> SeqExpr:
    return value if isinstance(value, SeqExpr) else SeqExpr([], value)


class If(ExprWithOp):
    """Runs one of the branches. `cond` is one bool."""

    cond: Any
    true_branch: SeqExpr
    false_branch: SeqExpr

    def __init__(self, cond: Expr, true_branch: Expr, false_branch: Expr, span: Any = None) -> None:
        self._assign(as_expr(cond), as_sequence(true_branch), as_sequence(false_branch), span=span)

    @cached_property
    def struct_info(self) -> Any:
        from tvm.relax._inference import common_struct_info, seen_from_outside

        return common_struct_info(*map(seen_from_outside, (self.true_branch, self.false_branch)))


class Function(Expr):
    """A function. One with the attribute "global_symbol" is public."""

    params: tuple[Var, ...]
    body: SeqExpr
    ret_struct_info: StructInfo
    is_pure: bool
    attrs: Attrs

    def __init__(
        self,
        params: Sequence[Var],
        body: Expr,
        ret_struct_info: StructInfo | None = None,
        is_pure: bool = True,
        attrs: Mapping[str, Any] | None = None,
        span: Any = None,
        *,
        ret_ty: StructInfo | None = None,
    ) -> None:
        from tvm.relax._inference import seen_from_outside

        variables, sequence = expect_each(Var, params, "the parameters"), as_sequence(body)
        declared = ret_struct_info or ret_ty
        result = as_struct_info(declared or seen_from_outside(sequence, variables))
        entries = attrs if isinstance(attrs, Attrs) else Attrs(attrs)
        self._assign(variables, sequence, result, bool(is_pure), entries, span=span)

    @property
    def ret_ty(self) -> StructInfo:
        return self.ret_struct_info

    @cached_property
    def struct_info(self) -> Any:
        params = [param.struct_info for param in self.params]
        return FuncStructInfo(params, self.ret_struct_info, self.is_pure)

    def __call__(self, *args: Any) -> Call:
        return Call(self, args)

    def with_attr(self, attr_key_or_dict: Any, attr_value: Any = None) -> Function:
        if isinstance(attr_key_or_dict, str):
            return self.with_attrs({attr_key_or_dict: attr_value})
        return self.with_attrs(attr_key_or_dict)

    def with_attrs(self, attr_map: Mapping[str, Any]) -> Function:
        return self._with(attrs={**self.attrs, **Attrs(attr_map)})

    def without_attr(self, attr_key: str) -> Function:
        return self._with(attrs={k: v for k, v in self.attrs.items() if k != attr_key})

    def bind_params(self, binding_map: Mapping[Any, Any]) -> Function:
        """With values for some parameters, which are given by their names or as variables."""
        from tvm.relax._substitution import bind_params

        return bind_params(self, binding_map)

    def bind_symbolic_vars(self, binding_map: Mapping[Any, Any]) -> Function:
        """With values for some sizes, which are given by their names or as variables."""
        from tvm.relax._substitution import bind_symbolic_vars

        return bind_symbolic_vars(self, binding_map)

    def _script(self, name: str, show_meta: bool = True) -> str:
        from tvm.relax._printing import function_script

        return function_script(self, name, show_meta)
