"""A pattern for each kind of expression, and the functions that make them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from tvm import ir, relax
from tvm.relax._sizes import as_dimension
from tvm.relax.dpl._base import (
    AndPattern,
    AttrPattern,
    CallPattern,
    DataTypePattern,
    DFPattern,
    Found,
    NotPattern,
    OrPattern,
    PatternSeq,
    ShapePattern,
    StructInfoPattern,
    Values,
    are_same_sizes,
    match_each,
    value_of,
)

__all__ = [
    "AndPattern",
    "AttrPattern",
    "CallPattern",
    "ConstantPattern",
    "DFPattern",
    "DataTypePattern",
    "DataflowVarPattern",
    "ExprPattern",
    "ExternFuncPattern",
    "FunctionPattern",
    "GlobalVarPattern",
    "NotPattern",
    "OrPattern",
    "PatternSeq",
    "PrimArrPattern",
    "ShapePattern",
    "StructInfoPattern",
    "TupleGetItemPattern",
    "TuplePattern",
    "UnorderedTuplePattern",
    "VarPattern",
    "WildcardPattern",
    "has_attr",
    "has_dtype",
    "is_call_dps_packed",
    "is_call_packed",
    "is_call_tir",
    "is_const",
    "is_dfv",
    "is_expr",
    "is_gv",
    "is_op",
    "is_shape",
    "is_tuple",
    "is_tuple_get_item",
    "is_var",
    "make_fused_bias_activation_pattern",
    "reject",
    "wildcard",
]


class WildcardPattern(DFPattern):
    def _accepts(self, value: Any) -> bool:
        return True


class ConstantPattern(DFPattern):
    def _accepts(self, value: Any) -> bool:
        return isinstance(value, relax.Constant)


@dataclass(eq=False)
class ExprPattern(DFPattern):
    expr: relax.Expr

    def _accepts(self, value: Any) -> bool:
        if isinstance(self.expr, ir.Op):
            return value is self.expr
        return type(value) is type(self.expr) and ir.structural_equal(value, self.expr)


class VarPattern(DFPattern):
    """Without a name, it matches any."""

    _kind: ClassVar[type[relax.Var]] = relax.Var

    def __init__(self, name_hint: str = "") -> None:
        self.name = name_hint

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if isinstance(expr, self._kind) and self.name in ("", expr.name_hint):
            yield found


class DataflowVarPattern(VarPattern):
    _kind = relax.DataflowVar


@dataclass(eq=False)
class GlobalVarPattern(DFPattern):
    """Matches each function whose name contains this one, as "add1" does "add"."""

    name_hint: str = ""

    def _accepts(self, value: Any) -> bool:
        return isinstance(value, ir.GlobalVar) and self.name_hint in value.name_hint


@dataclass(eq=False)
class ExternFuncPattern(DFPattern):
    """Matches each packed function whose name contains this one."""

    global_symbol: str = ""

    def _accepts(self, value: Any) -> bool:
        return isinstance(value, relax.ExternFunc) and self.global_symbol in value.global_symbol


@dataclass(eq=False)
class PrimArrPattern(DFPattern):
    shape: Sequence[Any]

    def __getitem__(self, index: int) -> Any:
        return self.shape[index]

    def _accepts(self, value: Any) -> bool:
        wanted = list(map(as_dimension, self.shape))
        return isinstance(value, relax.ShapeExpr) and are_same_sizes(wanted, value.values)


@dataclass(eq=False)
class FunctionPattern(DFPattern):
    params: Sequence[DFPattern]
    body: DFPattern

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if isinstance(function := value_of(expr, values), relax.Function):
            inner = {**values, **relax.analysis.get_var2val(function)}
            parts = [*function.params, function.body.body]
            yield from match_each([*self.params, self.body], parts, inner, found)


@dataclass(eq=False)
class TuplePattern(DFPattern):
    fields: Sequence[DFPattern]

    def __getitem__(self, index: int | None) -> TupleGetItemPattern:
        return TupleGetItemPattern(self, None if index is None else range(len(self.fields))[index])

    def _orders(self) -> Iterator[Sequence[DFPattern]]:
        yield self.fields

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if isinstance(whole := value_of(expr, values), relax.Tuple):
            for fields in self._orders():
                yield from match_each(fields, whole.fields, values, found)


class UnorderedTuplePattern(TuplePattern):
    def _orders(self) -> Iterator[Sequence[DFPattern]]:
        return itertools.permutations(self.fields)


@dataclass(eq=False)
class TupleGetItemPattern(DFPattern):
    """Without an index, it matches any field."""

    tuple_value: DFPattern
    index: int | None = None

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        field = expr if isinstance(expr, relax.TupleGetItem) else value_of(expr, values)
        if isinstance(field, relax.TupleGetItem) and self.index in (None, -1, field.index):
            yield from self.tuple_value._matches(field.tuple_value, values, found)


wildcard, is_const, is_expr, is_shape = (
    WildcardPattern,
    ConstantPattern,
    ExprPattern,
    PrimArrPattern,
)
is_tuple_get_item = TupleGetItemPattern


def is_var(name: str = "") -> VarPattern:
    return VarPattern(name)


def is_dfv(name: str = "") -> DataflowVarPattern:
    return DataflowVarPattern(name)


def is_gv(name: str = "") -> GlobalVarPattern:
    return GlobalVarPattern(name)


def is_op(op_name: str) -> ExprPattern:
    """Called on patterns for its arguments, it matches calls of the operator."""
    return ExprPattern(ir.Op.get(op_name))


def is_tuple(fields: Sequence[DFPattern], unordered: bool = False) -> TuplePattern:
    return (UnorderedTuplePattern if unordered else TuplePattern)(fields)


def has_dtype(dtype: str, pattern: DFPattern | None = None) -> DataTypePattern:
    return (pattern or wildcard()).has_dtype(dtype)


def has_attr(attrs: Mapping[str, Any], pattern: DFPattern | None = None) -> AttrPattern:
    return (pattern or wildcard()).has_attr(attrs)


def reject(pattern: DFPattern) -> NotPattern:
    return ~pattern


def is_call_tir(func_name: str, args: Any = None) -> CallPattern:
    return _kernel_call("relax.call_tir", GlobalVarPattern(func_name), args)


def is_call_dps_packed(func_name: str, args: Any = None) -> CallPattern:
    return _kernel_call("relax.call_dps_packed", ExternFuncPattern(func_name), args)


def is_call_packed(func_name: str, args: Sequence[DFPattern] | None = None) -> CallPattern:
    return CallPattern(ExternFuncPattern(func_name), args)


def _kernel_call(op_name: str, callee: DFPattern, args: Any) -> CallPattern:
    given = TuplePattern(args) if isinstance(args, list | tuple) else args or wildcard()
    return is_op(op_name)(callee, given, varg_default_wildcard=True, add_constraint=False)


def make_fused_bias_activation_pattern(
    op_name: str,
    with_bias: bool = False,
    activation: str | None = None,
    allow_reshape: bool = False,
) -> CallPattern:
    """An operator of two operands, then perhaps a bias and an activation."""
    result = is_op(op_name)(wildcard(), wildcard())
    if with_bias:
        reshaped = is_op("relax.reshape")(wildcard(), varg_default_wildcard=True)
        result = is_op("relax.add")(result, reshaped if allow_reshape else wildcard())
    return is_op(activation)(result) if activation else result
