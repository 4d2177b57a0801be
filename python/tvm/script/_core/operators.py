"""Python's operators, where a script gives them a meaning on expressions that Python does not."""

import ast
import operator
from typing import Any

from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, binary, converted, make_expr, promoted
from tvm.tir._expr_kinds import And, Not, Or, as_truth

ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}
_SYMBOLIC_COMPARISONS: dict[type, tuple[str, str]] = {
    ast.Eq: ("==", "EQ"),
    ast.NotEq: ("!=", "NE"),
    ast.Lt: ("<", "LT"),
    ast.LtE: ("<=", "LE"),
    ast.Gt: (">", "LT"),
    ast.GtE: (">=", "LE"),
}


def is_symbolic(value: Any) -> bool:
    """Whether it has a value only when the function runs."""
    return hasattr(value, "_as_operand")


def _operand(value: Any) -> Any:
    return as_expr(value) if is_symbolic(value) else value


def arithmetic(op: ast.operator, a: Any, b: Any) -> Any:
    return ARITHMETIC[type(op)](_operand(a), _operand(b))


def unary(op: ast.unaryop, value: Any) -> Any:
    if isinstance(op, ast.Not):
        return Not(value) if is_symbolic(value) else not value
    if isinstance(op, ast.UAdd):
        return value
    return -_operand(value) if isinstance(op, ast.USub) else ~_operand(value)


def compare(op: ast.cmpop, a: Any, b: Any) -> Any:
    is_numeric = all(is_symbolic(x) or isinstance(x, int | float) for x in (a, b))
    if type(op) not in _SYMBOLIC_COMPARISONS or not is_numeric or not any(map(is_symbolic, (a, b))):
        return _COMPARISONS[type(op)](a, b)
    a, b = _operand(a), _operand(b)
    a, b = _beside(a, b), _beside(b, a)
    operands = (b, a) if isinstance(op, ast.Gt | ast.GtE) else (a, b)
    return binary(*_SYMBOLIC_COMPARISONS[type(op)], *operands)


def _beside(value: Any, other: Any) -> Any:
    """As upstream, `half == 0.1` compares two halves."""
    if isinstance(value, float) and isinstance(other, PrimExpr) and _dtype.is_float(other.dtype):
        return converted(value, other.dtype)
    return value


def connect(is_and: bool, a: Any, b: Any) -> Any:
    """`a and b`, or `a or b`, where `a` is symbolic."""
    return And(a, b) if is_and else Or(a, b)


def choose(condition: Any, a: Any, b: Any, lazily: bool = True) -> PrimExpr:
    """`a if condition else b`. Unless `lazily`, both may be evaluated."""
    condition, (a, b) = as_truth("if", condition), promoted(a, b)
    if lazily:
        return make_expr("Call", op="if_then_else", args=[condition, a, b])
    return make_expr("Select", condition=condition, true_value=a, false_value=b)
