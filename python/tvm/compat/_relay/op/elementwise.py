"""Relay's operators on single elements."""

from collections.abc import Callable
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of

#: Relax has these under the same names.
_UNARY = (
    "abs acos acosh asin asinh atan atanh bitwise_not ceil cos cosh erf exp floor isfinite isinf "
    "isnan log logical_not negative ones_like rsqrt sigmoid sign sin sinh sqrt tan tanh trunc "
    "zeros_like".split()
)
_BINARY = (
    "add bitwise_and bitwise_or bitwise_xor divide equal floor_divide floor_mod greater "
    "greater_equal left_shift less less_equal logical_and logical_or logical_xor maximum minimum "
    "mod multiply not_equal power right_shift subtract".split()
)

__all__ = [
    *_UNARY,
    *_BINARY,
    *"cast cast_like clip copy fixed_point_multiply log2 log10 reinterpret round where".split(),
]


def _unary(name: str) -> Callable[..., Any]:
    return operator(name)(lambda data: getattr(relax.op, name)(data))


def _binary(name: str) -> Callable[..., Any]:
    return operator(name, 2)(lambda lhs, rhs: getattr(relax.op, name)(lhs, rhs))


globals().update({name: _unary(name) for name in _UNARY})
globals().update({name: _binary(name) for name in _BINARY})


log2 = operator("log2")(lambda data: by_topi(topi.log2, data))
log10 = operator("log10")(lambda data: by_topi(topi.log10, data))


def rounded_outward(data: Any) -> Any:
    """Halves go away from zero, unlike Relax's."""
    op, dtype = relax.op, dtype_of(data)
    if "float" not in dtype:
        return data
    whole = op.trunc(data)
    is_far = op.greater_equal(op.abs(op.subtract(data, whole)), relax.const(0.5, dtype))
    return op.where(is_far, op.add(whole, op.sign(data)), whole)


round = operator("round")(rounded_outward)


@operator("fixed_point_multiply")
def fixed_point_multiply(data: Any, multiplier: int, shift: int) -> Any:
    return by_topi(topi.fixed_point_multiply, data, multiplier, shift)


@operator("copy")
def copy(data: Any) -> Any:
    return data


@operator("cast")
def cast(data: Any, dtype: str) -> Any:
    return relax.op.astype(data, dtype)


@operator("cast_like", 2)
def cast_like(data: Any, dtype_like: Any) -> Any:
    return relax.op.astype(data, dtype_of(dtype_like))


@operator("reinterpret")
def reinterpret(data: Any, dtype: str) -> Any:
    return by_topi(topi.reinterpret, data, dtype)


@operator("clip")
def clip(a: Any, a_min: float, a_max: float) -> Any:
    return relax.op.clip(a, a_min, a_max)


@operator("where", 3)
def where(condition: Any, x: Any, y: Any) -> Any:
    return relax.op.where(relax.op.astype(condition, "bool"), x, y)
