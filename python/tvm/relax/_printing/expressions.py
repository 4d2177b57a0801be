"""Prints what fits on a line: expressions, struct info and the values of attributes."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from tvm import runtime, tir
from tvm.ir import GlobalVar, Op
from tvm.relax import _expr, struct_info
from tvm.relax._constant import Constant, const
from tvm.relax._expr import Call, Expr, Tuple, TupleGetItem, Var, operands_first
from tvm.relax._printing.calls import spelling_of
from tvm.relax._printing.literals import (
    as_identifier,
    constant_text,
    list_text,
    number_text,
    quoted,
    tuple_text,
)
from tvm.relax._sizes import substituted, variables_of

_RESERVED = ("I", "Module", "R", "T", "cls", "float", "max", "min")
_MOST_NESTED_CALLS = 16


class ExprPrinter:
    """Gives each variable a name of its own. A subclass says how to name a value."""

    def __init__(self, show_meta: bool, in_module: bool) -> None:
        self.names_module = False
        self.sizes: dict[tir.Var, tir.Var] = {}
        """For each that was printed, one with the name that it was given."""
        self._show_meta, self._in_module = show_meta, in_module
        self._names: dict[Expr, str] = {}
        self._counts = Counter(_RESERVED)

    def define(self, value: Any) -> str:
        """Writes a value ahead of the text that uses it, and gives its name."""
        raise NotImplementedError

    def fresh_name(self, hint: str) -> str:
        name = stem = as_identifier(hint)
        while self._counts[name]:
            name = f"{stem}_{self._counts[stem]}"
            self._counts[stem] += 1
        self._counts[name] += 1
        return name

    def expression(self, root: Expr) -> str:
        """Nested calls are defined ahead if they are shared, or if they are many."""
        nodes = operands_first(root, self._names.__contains__)
        uses = Counter(part for node in nodes for part in node._parts() if isinstance(part, Expr))
        calls = [node for node in nodes[:-1] if isinstance(node, Call)]
        named = [call for call in calls if uses[call] > 1 or len(calls) > _MOST_NESTED_CALLS]
        for call in named:
            self._names[call] = self.define(call)
        text = self._text(root)
        for call in named:
            del self._names[call]
        return text

    def size(self, expr: tir.PrimExpr, in_quotes: bool = False) -> str:
        variables = variables_of([expr])
        for variable in variables:
            if variable not in self.sizes:
                self.sizes[variable] = tir.Var(self.fresh_name(variable.name), variable.dtype)
        text = repr(substituted(expr, self.sizes))
        return quoted(text) if in_quotes and variables else text

    def annotation(self, info: Any, in_quotes: bool = False) -> str:
        """Python evaluates a signature before it has any variables, so there they are quoted."""
        rank = [f"ndim={info.ndim}"] if getattr(info, "ndim", -1) >= 0 else []
        match info:
            case struct_info.TensorStructInfo(shape=None):
                return _applied("Tensor", [f'dtype="{info.dtype}"'] * bool(info.dtype) + rank)
            case struct_info.TensorStructInfo(shape=_expr.ShapeExpr(values=sizes)):
                shape = tuple_text(self.size(size, in_quotes) for size in sizes)
                return _applied("Tensor", [shape] + [f'dtype="{info.dtype}"'] * bool(info.dtype))
            case struct_info.TensorStructInfo():
                shape = self.expression(info.shape)
                given = [quoted(shape) if in_quotes else shape, f'dtype="{info.dtype or "void"}"']
                return _applied("Tensor", given + rank)
            case struct_info.ShapeStructInfo(values=tuple(sizes)):
                return f"R.Shape({list_text(self.size(size, in_quotes) for size in sizes)})"
            case struct_info.ShapeStructInfo():
                return _applied("Shape", rank)
            case struct_info.PrimStructInfo(value=tir.PrimExpr() as value):
                return f"R.Prim(value={self.size(value, in_quotes)})"
            case struct_info.PrimStructInfo():
                return f'R.Prim("{info.dtype}")'
            case struct_info.TupleStructInfo():
                return _applied("Tuple", [self.annotation(x, in_quotes) for x in info.fields])
            case struct_info.FuncStructInfo():
                params = tuple_text(self.annotation(x, in_quotes) for x in info.params or ())
                given = ["None" if info.params is None else params]
                given += [self.annotation(info.ret, in_quotes), str(info.purity)]
                return _applied("Callable", given)
        return "R.Object"

    def attribute(self, value: Any) -> str:
        match value:
            case Tuple():
                return f"R.tuple({', '.join(map(self._text, value.fields))})"
            case Expr() | tir.PrimFunc():
                return self._text(value)
            case struct_info.StructInfo():
                return self.annotation(value)
            case tir.IntImm(dtype="int64"):
                return f"T.int64({value.value})"
            case tir.PrimExpr():
                return self.size(value)
            case runtime.Tensor() | np.ndarray():
                return constant_text(const(value), self._show_meta) + ".data"
            case Mapping():
                entries = (f"{quoted(key)}: {self.attribute(x)}" for key, x in value.items())
                return "{" + ", ".join(entries) + "}"
            case tuple() | list():
                return list_text(map(self.attribute, value))
            case np.generic():
                return self.attribute(value.item())
            case float():
                return number_text(value)
        return quoted(value) if isinstance(value, str) else repr(value)

    def _text(self, expr: Any) -> str:
        if isinstance(expr, Var) and expr not in self._names:
            self._names[expr] = self.fresh_name(expr.name_hint)
        match expr:
            case Var() | Call() if expr in self._names:
                return self._names[expr]
            case Call():
                return self._call(expr)
            case Constant():
                return constant_text(expr, self._show_meta)
            case Tuple():
                return tuple_text(map(self._text, expr.fields)) if expr.fields else "R.tuple()"
            case TupleGetItem(tuple_value=Var() | Call() | TupleGetItem()):
                return f"{self._text(expr.tuple_value)}[{expr.index}]"
            case TupleGetItem():
                return f"R.TupleGetItem({self._text(expr.tuple_value)}, {expr.index})"
            case _expr.ShapeExpr():
                return f"R.shape({list_text(map(self.size, expr.values))})"
            case _expr.PrimValue():
                return f"R.prim_value({self.size(expr.value)})"
            case _expr.StringImm():
                return f"R.str({quoted(expr.value)})"
            case _expr.DataTypeImm():
                return f"R.dtype({quoted(expr.value)})"
            case _expr.ExternFunc():
                is_opaque = expr.struct_info == struct_info.FuncStructInfo.opaque_func()
                declared = [] if is_opaque else [self.annotation(expr.struct_info)]
                return _applied("ExternFunc", [quoted(expr.global_symbol), *declared])
            case GlobalVar():
                return self._function_name(expr.name_hint)
            case Op():
                return repr(expr)
        return self.define(expr)

    def _function_name(self, name: str) -> str:
        if not self._in_module or name != as_identifier(name) or name.startswith("_"):
            return f"R.GlobalVar({quoted(name)})"
        self.names_module = True
        return f"cls.{name}"

    def _call(self, call: Call) -> str:
        if not (isinstance(call.op, Op | _expr.ExternFunc) or call.attrs or call.sinfo_args):
            return f"{self._text(call.op)}({', '.join(map(self._text, call.args))})"
        spelling = spelling_of(call)
        given = [self._text(x) if isinstance(x, Expr) else self.attribute(x) for x in spelling.args]
        given += [f"{name}={self.attribute(value)}" for name, value in spelling.options.items()]
        return f"R.{spelling.name}({', '.join(given)})"


def _applied(name: str, arguments: list[str]) -> str:
    return f"R.{name}({', '.join(arguments)})" if arguments else f"R.{name}"
