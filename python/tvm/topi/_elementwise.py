"""Functions of each element of one tensor, and tensors of one value."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.te._variables import are_equal
from tvm.topi._definition import apply, view


def mapped(x: te.Tensor, function: Callable[[Any], Any], name: str = "compute") -> te.Tensor:
    if not isinstance(x, te.Tensor):
        raise InvalidInputError(f"expected a te tensor, but got {x!r}")
    result: te.Tensor = te.compute(x.shape, lambda *i: function(x(*i)), name)
    return result


#: These take integers and booleans as float32.
_CONVERTING = ("exp", "log", "log2", "log10", "sqrt", "rsqrt")


def _unary(name: str) -> Callable[[te.Tensor], te.Tensor]:
    def element(value: Any) -> Any:
        converts = name in _CONVERTING and "float" not in value.dtype
        return getattr(tir, name)(value.astype("float32") if converts else value)

    def function(x: te.Tensor) -> te.Tensor:
        return mapped(x, element)

    function.__name__, function.__doc__ = name, f"`tir.{name}` of each element."
    return function


abs, ceil, floor, round, trunc = map(_unary, ("abs", "ceil", "floor", "round", "trunc"))
exp, log, log2, log10 = map(_unary, ("exp", "log", "log2", "log10"))
sqrt, rsqrt, erf, sigmoid = map(_unary, ("sqrt", "rsqrt", "erf", "sigmoid"))
sin, cos, tan, asin, acos, atan = map(_unary, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh = map(_unary, ("sinh", "cosh", "tanh"))
asinh, acosh, atanh = map(_unary, ("asinh", "acosh", "atanh"))
isnan, isinf, isfinite, bitwise_not = map(_unary, ("isnan", "isinf", "isfinite", "bitwise_not"))
fast_exp, fast_tanh, fast_erf = exp, tanh, erf


def identity(x: te.Tensor) -> te.Tensor:
    """A copy."""
    return mapped(x, lambda value: value)


def negative(x: te.Tensor) -> te.Tensor:
    """-x"""
    return mapped(x, operator.neg)


def logical_not(data: te.Tensor) -> te.Tensor:
    """Whether each element is zero."""
    return mapped(data, lambda value: ~value.astype("bool"))


def sign(x: te.Tensor) -> te.Tensor:
    """-1, 0 or 1."""
    return apply("sign", [x], "T_sign")


def cast(x: Any, dtype: Any, span: object = None) -> Any:
    """A tensor or a scalar, converted."""
    converted = view(x, dtype)
    if not isinstance(x, te.Tensor):
        return converted.element()
    return te.compute(x.shape, converted.element)


def reinterpret(x: te.Tensor, dtype: Any) -> te.Tensor:
    """The bits of each element, as another type of the same width."""
    return mapped(x, lambda value: tir.reinterpret(dtype, value), "tensor")


def clip(x: te.Tensor, a_min: Any, a_max: Any) -> te.Tensor:
    """Each element, brought between two scalars."""
    least, most = (view(limit, x.dtype).element() for limit in (a_min, a_max))
    return mapped(x, lambda value: te.max(te.min(value, most), least))


def fixed_point_multiply(x: te.Tensor, multiplier: int, shift: int) -> te.Tensor:
    """x * multiplier * 2**(shift - 31), with halves rounded up."""
    return mapped(x, lambda value: tir.q_multiply_shift(value, multiplier, 31, shift))


def elemwise_sum(xs: Sequence[te.Tensor]) -> te.Tensor:
    """The sum of tensors of one shape."""
    if not xs or not all(are_equal(x.shape, xs[0].shape) for x in xs):
        raise InvalidInputError(f"elemwise_sum needs tensors of one shape, but got {xs}")
    total: te.Tensor = te.compute(
        xs[0].shape,
        lambda *i: functools.reduce(operator.add, (x(*i) for x in xs)),
        "T_elemwise_sum",
    )
    return total


def full(shape: Any, dtype: Any, fill_value: Any) -> te.Tensor:
    """A tensor whose every element is `fill_value`."""
    result: te.Tensor = te.compute(shape, lambda *_: view(fill_value, dtype).element(), "T_full")
    return result


def full_like(x: te.Tensor, fill_value: Any) -> te.Tensor:
    """`full`, with the shape and type of `x`."""
    return full(x.shape, x.dtype, fill_value)
