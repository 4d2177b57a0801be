"""A Relay function as text."""

import itertools
import json
from typing import Any

from tvm.compat._relay import expr as relay
from tvm.compat._relay.op.definition import given_attributes
from tvm.compat._relay.traversal import Scope, by_scope
from tvm.ir import Op


def listing(function: relay.Function, name: str) -> str:
    return f"def @{name}{_Listing().function(function)}\n"


class _Listing:
    def __init__(self) -> None:
        self._names: dict[relay.Expr, str] = {}
        self._numbers = itertools.count()

    def function(self, function: relay.Function) -> str:
        params = ", ".join(f"{x}: {x._type}" if x._type else str(x) for x in function.params)
        result = f" -> {function.ret_type}" if function.ret_type else ""
        return f"({params}){result} {self._block(function.body, by_scope(function.body), ())}"

    def _block(self, result: relay.Expr, scopes: dict[Scope, list[Any]], scope: Scope) -> str:
        bound = {x.var: x for each in scopes.values() for x in each if isinstance(x, relay.Let)}
        lines = []
        for expr in scopes[scope]:
            if expr in bound:
                lines.append(f"let {expr} = {self._name(bound[expr].value)};")
            elif not isinstance(expr, relay.Var | relay.GlobalVar | relay.Constant | relay.Let):
                text = self._text(expr, scopes, scope)
                self._names[expr] = f"%{next(self._numbers)}"
                lines.append(f"{self._names[expr]} = {text};")
        body = "\n".join([*lines, self._name(result)]).replace("\n", "\n  ")
        return f"{{\n  {body}\n}}"

    def _name(self, expr: relay.Expr) -> str:
        while isinstance(expr, relay.Let):
            expr = expr.body
        if isinstance(expr, relay.Constant):
            return f"const({expr._type if expr.data.shape else expr.data.numpy()})"
        return (
            f"@{expr}" if isinstance(expr, relay.GlobalVar) else self._names.get(expr) or str(expr)
        )

    def _text(self, expr: Any, scopes: dict[Scope, list[Any]], scope: Scope) -> str:
        if isinstance(expr, relay.Function):
            return f"fn {self.function(expr)}"
        if isinstance(expr, relay.If):
            blocks = (self._block(expr._operands[i], scopes, (*scope, (expr, i))) for i in (1, 2))
            return f"if ({self._name(expr.cond)}) {' else '.join(blocks)}"
        if isinstance(expr, relay.TupleGetItem):
            return f"{self._name(expr.tuple_value)}.{expr.index}"
        if isinstance(expr, relay.Tuple):
            return f"({', '.join(map(self._name, expr.fields))})"
        arguments = list(map(self._name, expr.args))
        if not isinstance(expr.op, Op):
            return f"{self._name(expr.op)}({', '.join(arguments)})"
        for key, value in given_attributes(expr).items():
            arguments.append(f"{key}={json.dumps(value, default=str)}")
        return f"{expr.op.name}({', '.join(arguments)})"
