"""Index expressions as text, and back again without running any Python."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr, Var

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "T.bitwise_and": operator.and_,
    "T.bitwise_or": operator.or_,
    "T.bitwise_xor": operator.xor,
    "T.shift_left": operator.lshift,
    "T.shift_right": operator.rshift,
}


def substitute(expr: PrimExpr, values: Mapping[Any, Any]) -> PrimExpr:
    """Gives those variables of `expr` that are keys of `values` their values."""
    known = [var for var in _compiler.variables_of_index(expr) if var in values]
    return _compiler.IndexMap(known, [expr])([values[var] for var in known])[0]


def spell(expr: PrimExpr, names: Mapping[Any, str]) -> str:
    """The expression, with these names for its variables."""
    used = _compiler.variables_of_index(expr)
    return str(substitute(expr, {var: Var(names[var], var.dtype) for var in used if var in names}))


def parse(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InvalidInputError(f"{text!r} is not an index expression") from None


def evaluate(node: ast.expr, values: Mapping[str, Any]) -> Any:
    """`values` may be expressions, numbers or arrays."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.Name(id=name) if name in values:
            return values[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -evaluate(operand, values)
        case ast.BinOp(left=a, op=op, right=b) if type(op) in _OPERATORS:
            function = _OPERATORS[type(op)]
        case ast.Call(func=callee, args=[a, b]) if ast.unparse(callee) in _FUNCTIONS:
            function = _FUNCTIONS[ast.unparse(callee)]
        case _:
            raise InvalidInputError(
                f"{ast.unparse(node)} is not integer arithmetic on {list(values)}"
            )
    first, second = evaluate(a, values), evaluate(b, values)
    if isinstance(first, int | float) and isinstance(second, int | float):
        raise InvalidInputError(f"{ast.unparse(node)} should have been written as one number")
    return function(first, second)
