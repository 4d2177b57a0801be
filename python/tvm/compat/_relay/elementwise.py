"""Relay's operators on single elements, and those that make tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tvm import relax
from tvm.compat._relay.expr import Constant, Expr, const, operator
from tvm.compat._relay.translation import dtype_of, shape_of
from tvm.error import UnsupportedError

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
    *"arange cast cast_like clip copy full full_like ones round where zeros".split(),
]


def _unary(name: str) -> Callable[..., Any]:
    return operator(name)(lambda data: getattr(relax.op, name)(data))


def _binary(name: str) -> Callable[..., Any]:
    return operator(name, 2)(lambda lhs, rhs: getattr(relax.op, name)(lhs, rhs))


globals().update({name: _unary(name) for name in _UNARY})
globals().update({name: _binary(name) for name in _BINARY})


@operator("round")
def round(data: Any) -> Any:
    """Halves go away from zero, unlike Relax's."""
    op, dtype = relax.op, dtype_of(data)
    if "float" not in dtype:
        return data
    whole = op.trunc(data)
    is_far = op.greater_equal(op.abs(op.subtract(data, whole)), relax.const(0.5, dtype))
    return op.where(is_far, op.add(whole, op.sign(data)), whole)


@operator("copy")
def copy(data: Any) -> Any:
    return data


@operator("cast")
def cast(data: Any, dtype: str) -> Any:
    return relax.op.astype(data, dtype)


@operator("cast_like", 2)
def cast_like(data: Any, dtype_like: Any) -> Any:
    return relax.op.astype(data, dtype_of(dtype_like))


@operator("clip")
def clip(a: Any, a_min: float, a_max: float) -> Any:
    return relax.op.clip(a, a_min, a_max)


@operator("where", 3)
def where(condition: Any, x: Any, y: Any) -> Any:
    return relax.op.where(relax.op.astype(condition, "bool"), x, y)


@operator("full")
def full(fill_value: Any, shape: Sequence[int] = (), dtype: str = "") -> Any:
    return relax.op.full(list(shape), fill_value, dtype or dtype_of(fill_value))


@operator("full_like", 2)
def full_like(data: Any, fill_value: Any) -> Any:
    return relax.op.full(shape_of(data), fill_value, dtype_of(data))


@operator("zeros", 0)
def zeros(shape: Sequence[int], dtype: str) -> Any:
    return relax.op.zeros(list(shape), dtype)


@operator("ones", 0)
def ones(shape: Sequence[int], dtype: str) -> Any:
    return relax.op.ones(list(shape), dtype)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: str = "float32") -> Expr:
    """Its limits are constants."""
    limits = [x.data.numpy().item() if isinstance(x, Constant) else x for x in (start, stop, step)]
    if any(isinstance(each, Expr) for each in limits):
        raise UnsupportedError("relay.arange takes only constants")
    return const(np.arange(*limits), dtype)
