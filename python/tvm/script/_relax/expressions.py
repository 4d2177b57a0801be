"""Evaluates the expressions of an `@R.function`."""

import ast
from typing import Any

from tvm.error import InvalidInputError
from tvm.ir import GlobalVar
from tvm.relax._expr import Call, Expr
from tvm.relax.struct_info import FuncStructInfo
from tvm.script._core import Parser


class RelaxParser(Parser):
    def __init__(self, outer: Parser) -> None:
        super().__init__(outer.source, outer.scopes.names, outer.limits, outer.module)
        self._decided_now: set[ast.expr] = set()

    def evaluate(self, node: ast.expr) -> Any:
        self._decided_now.update(_operands_that_python_decides(node))
        value = super().evaluate(node)
        if node in self._decided_now and isinstance(value, Expr):
            self.fail(
                node,
                "this has a value only when the function runs, so Python cannot test it. Use "
                "R.equal, R.logical_and, R.logical_not, R.where or an if statement",
            )
        with self.blaming(node):
            if isinstance(value, Call):
                value.struct_info  # noqa: B018  The caret then points at the call that is wrong.
            if isinstance(value, GlobalVar) and self.module is not None:
                return self._with_struct_info(value.name_hint)
        return value

    def _with_struct_info(self, name: str) -> GlobalVar:
        assert self.module is not None
        if name not in self.module.definitions:
            raise InvalidInputError(f"the module has no function {name}")
        # It is None in a recursive call.
        callee = self.module.function(name)
        return GlobalVar(name, callee or FuncStructInfo.opaque_func(purity=True))


def _operands_that_python_decides(node: ast.expr) -> list[ast.expr]:
    """To Python, any expression of Relax is true, and equals only itself."""
    match node:
        case ast.UnaryOp(ast.Not(), operand) | ast.IfExp(operand):
            return [operand]
        case ast.BoolOp(values=values):
            return values
        case ast.Compare(left, [ast.Eq() | ast.NotEq()] | [_, _, *_], others):
            return [left, *others]
    return []
