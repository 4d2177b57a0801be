"""Operators on tensors and scalars that broadcast together, as in NumPy."""

from collections.abc import Callable
from typing import Any

from tvm import te, tir
from tvm.te._variables import as_shape
from tvm.tir._expr import promoted
from tvm.topi._definition import View, apply, view


def _in_one_type(*operands: Any) -> list[View]:
    samples = [te.var("x", x.dtype) if isinstance(x, te.Tensor) else x for x in operands]
    dtype = promoted(*samples)[0].dtype
    return [view(x, dtype) for x in operands]


def _binary(name: str, operator: str = "", dtype: str = "") -> Callable[[Any, Any], Any]:
    def function(lhs: Any, rhs: Any) -> Any:
        operands = [view(lhs, dtype), view(rhs, dtype)] if dtype else _in_one_type(lhs, rhs)
        result = apply(operator or name, operands, f"T_{name}")
        if isinstance(lhs, te.Tensor) or isinstance(rhs, te.Tensor):
            return result
        assert isinstance(result.op, te.ComputeOp)
        return result.op.body[0]

    function.__name__ = name
    function.__doc__ = f"`{name}` of each pair of elements. Two scalars give an expression."
    return function


add, subtract, multiply, divide = map(_binary, ("add", "subtract", "multiply", "divide"))
floor_divide, mod, floor_mod, power = map(_binary, ("floor_divide", "mod", "floor_mod", "power"))
maximum, minimum, equal = map(_binary, ("maximum", "minimum", "equal"))
less, less_equal = map(_binary, ("less", "less_equal"))
greater, greater_equal = map(_binary, ("greater", "greater_equal"))
left_shift = _binary("left_shift", "shift_left")
right_shift = _binary("right_shift", "shift_right")
bitwise_and, bitwise_or, bitwise_xor = (_binary(f"bitwise_{op}", op) for op in ("and", "or", "xor"))
logical_and, logical_or, logical_xor = (
    _binary(f"logical_{op}", op, "bool") for op in ("and", "or", "xor")
)


def not_equal(lhs: Any, rhs: Any) -> Any:
    """Whether each pair of elements differs. Two scalars give an expression."""
    same = equal(lhs, rhs)
    if not isinstance(same, te.Tensor):
        return tir.bitwise_not(same)
    return apply("not", [same], "T_not_equal")


def broadcast_to(data: te.Tensor, shape: Any) -> te.Tensor:
    """`data`, repeated to fill `shape`."""
    return apply("broadcast_to", [data], "T_broadcast_to", shape=as_shape("broadcast_to", shape))


def where(condition: te.Tensor, x: Any, y: Any) -> te.Tensor:
    """`x` where `condition` is not zero, and `y` elsewhere."""
    return apply("where", [view(condition, "bool"), *_in_one_type(x, y)], "T_where")
