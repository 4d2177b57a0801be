"""The bases of users' walks over Relay. Each expression is visited once."""

from typing import Any

from tvm.compat._relay import expr as relay
from tvm.compat._relay.traversal import with_operands
from tvm.ir import Op

__all__ = ["ExprFunctor", "ExprMutator", "ExprVisitor"]

_METHODS: dict[type, str] = {
    Op: "visit_op",
    relay.Call: "visit_call",
    relay.Constant: "visit_constant",
    relay.Function: "visit_function",
    relay.GlobalVar: "visit_global_var",
    relay.If: "visit_if",
    relay.Let: "visit_let",
    relay.Tuple: "visit_tuple",
    relay.TupleGetItem: "visit_tuple_getitem",
    relay.Var: "visit_var",
}


class ExprFunctor:
    """`visit` calls the method for the expression's kind, such as `visit_call`."""

    def __init__(self) -> None:
        self.memo_map: dict[Any, Any] = {}

    def visit(self, expr: Any) -> Any:
        if not isinstance(expr, Op):
            expr = relay.as_expr(type(self).__name__, expr)
        if expr not in self.memo_map:
            self.memo_map[expr] = getattr(self, _METHODS[type(expr)])(expr)
        return self.memo_map[expr]


class ExprVisitor(ExprFunctor):
    """By default a method visits the operands."""

    def _visit_operands(self, expr: Any) -> None:
        for operand in getattr(expr, "_operands", ()):
            self.visit(operand)

    def visit_call(self, call: relay.Call) -> None:
        for operand in (call.op, *call.args):
            self.visit(operand)

    visit_constant = visit_function = visit_global_var = visit_if = _visit_operands
    visit_let = visit_op = visit_tuple = visit_tuple_getitem = visit_var = _visit_operands


class ExprMutator(ExprFunctor):
    """By default a method gives the expression, made of what the visits of its operands give."""

    def _rebuild(self, expr: relay.Expr) -> Any:
        return with_operands(expr, list(map(self.visit, expr._operands)))

    def visit_op(self, op: Op) -> Any:
        return op

    def visit_call(self, call: relay.Call) -> Any:
        op, *args = parts = list(map(self.visit, (call.op, *call.args)))
        is_same = all(new is old for new, old in zip(parts, (call.op, *call.args), strict=True))
        return call if is_same else relay.Call(op, args, call.attrs)

    visit_constant = visit_function = visit_global_var = visit_if = _rebuild
    visit_let = visit_tuple = visit_tuple_getitem = visit_var = _rebuild
