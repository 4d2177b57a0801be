"""Arithmetic, comparison, logic and activations."""

import math
from collections.abc import Callable
from typing import Any

from tvm.relax.frontend._lowering.angles import atan2, with_sign
from tvm.relax.frontend._lowering.emitter import is_floating
from tvm.relax.frontend._lowering.term import Operand, Term
from tvm.relax.frontend.torch._call import Call, Converter, fixed, table

_ON_BOOLS = {"add": "or", "multiply": "and", "maximum": "or", "minimum": "and"}


def direct(operator: str) -> Converter:
    def convert(call: Call, *operands: Operand) -> Term:
        name = _ON_BOOLS.get(operator, operator) if call.dtype == "bool" else operator
        return Term.apply(call.promoted(operands[0]), name, *map(call.promoted, operands[1:]))

    return convert


def formula(rule: Callable[..., Term]) -> Converter:
    return lambda call, *operands: rule(*map(call.promoted, operands))


def scaled(operator: str) -> Converter:
    def convert(call: Call, a: Operand, b: Operand, alpha: Operand) -> Any:
        return direct(operator)(call, a, b if alpha == 1 else direct("multiply")(call, b, alpha))

    return convert


def rounding(operator: str) -> Converter:
    return lambda call, x: x.apply(operator) if is_floating(x.dtype) else x


def comparison(operator: str) -> Converter:
    def convert(call: Call, a: Operand, b: Operand) -> Term:
        dtype = call.common_dtype().replace("bool", "uint8")
        return call.term(a, dtype).apply(operator, call.term(b, dtype))

    return convert


def _truncated(x: Term) -> Term:
    return x.apply("ceil").where(x < 0, x.apply("floor")) if is_floating(x.dtype) else x


def divide(call: Call, a: Operand, b: Operand, rounding_mode: str | None = None) -> Term:
    x, y = call.promoted(a), call.promoted(b)
    if rounding_mode != "floor":
        return _truncated(x / y) if rounding_mode else x / y
    if not is_floating(x.dtype):
        return x // y
    # As in Python, 1 // 0.1 is 9, though the quotient rounds to 10.
    remainder = x.apply("mod", y)
    is_below = ((remainder < 0) & (y > 0)) | ((remainder > 0) & (y < 0))
    return (x / y).where(y.equals(0), ((x - remainder) / y - is_below).apply("round"))


def power(call: Call, base: Operand, exponent: Operand) -> Term:
    x = call.promoted(base)
    if exponent in (2, 3):
        return x * x if exponent == 2 else x * x * x
    if exponent in (0.5, -0.5):
        return x.apply("sqrt") if exponent == 0.5 else 1 / x.apply("sqrt")
    return x.apply("power", call.promoted(exponent))


def clamp(call: Call, x: Term, low: Operand | None, high: Operand | None) -> Term:
    x = call.promoted(x)
    x = x if low is None else x.at_least(call.promoted(low))
    return x if high is None else x.at_most(call.promoted(high))


def elu(call: Call, x: Term, alpha: float, scale: float, input_scale: float) -> Term:
    x = call.promoted(x)
    return x.where(x > 0, (x * input_scale).apply("expm1") * alpha) * scale


def softplus(call: Call, x: Term, beta: float, threshold: float) -> Term:
    x = call.promoted(x)
    return x.where(x * beta > threshold, (x * beta).apply("softplus") / beta)


def is_nan(call: Call, x: Term) -> Term:
    return x.apply("is_nan") if is_floating(x.dtype) else call.full(x.shape, 0, "bool")


def is_inf(call: Call, x: Term) -> Term:
    return abs(x).equals(math.inf) if is_floating(x.dtype) else call.full(x.shape, 0, "bool")


def ignoring_nan(operator: str) -> Converter:
    def convert(call: Call, *operands: Term) -> Any:
        a, b = map(call.promoted, operands)
        return direct(operator)(call, a.where(a.equals(a), b), b.where(b.equals(b), a))

    return convert


def round_to(call: Call, x: Term, decimals: int) -> Term:
    x, unit = call.promoted(x), 10.0 ** abs(fixed(decimals))
    return (x / unit).apply("round") * unit if decimals < 0 else (x * unit).apply("round") / unit


def sign(call: Call, x: Term) -> Term:
    """That of NaN is 0."""
    return x if x.dtype == "bool" else (x > 0).cast(x.dtype) - (x < 0).cast(x.dtype)


def where(call: Call, condition: Term, a: Operand, b: Operand) -> Term:
    return call.term(a, call.dtype).where(condition.cast("bool"), call.term(b, call.dtype))


_SAME_NAME = (
    "abs acos acosh asin asinh atan atanh cos cosh erf exp expm1 log log1p maximum minimum mish "
    "relu sigmoid sin sinh sqrt tan tanh"
)

CONVERTERS = table(
    {
        **{name: direct(name) for name in _SAME_NAME.split()},
        **{name: rounding(name) for name in ("ceil", "floor", "round")},
        "add.Tensor add.Scalar": scaled("add"),
        "atan2": formula(atan2),
        "bitwise_and.Tensor bitwise_and.Scalar logical_and": direct("and"),
        "bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar": direct("shift_left"),
        "__lshift__.Tensor __lshift__.Scalar": direct("shift_left"),
        "bitwise_not logical_not": direct("not"),
        "bitwise_or.Tensor bitwise_or.Scalar logical_or": direct("or"),
        "bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar": direct("shift_right"),
        "__rshift__.Tensor __rshift__.Scalar": direct("shift_right"),
        "bitwise_xor.Tensor bitwise_xor.Scalar logical_xor": direct("xor"),
        "clamp clamp.Tensor hardtanh": clamp,
        "copysign.Tensor copysign.Scalar": formula(with_sign),
        "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode": divide,
        "elu": elu,
        "eq.Tensor eq.Scalar": comparison("equal"),
        "exp2": formula(lambda x: x.like(2).apply("power", x)),
        "fmax": ignoring_nan("maximum"),
        "fmin": ignoring_nan("minimum"),
        "fmod.Tensor fmod.Scalar": direct("mod"),
        "ge.Tensor ge.Scalar": comparison("greater_equal"),
        "gelu": lambda call, x, form: x.apply("gelu", approximate=form == "tanh"),
        "gt.Tensor gt.Scalar": comparison("greater"),
        "hardsigmoid": lambda call, x: x.apply("hard_sigmoid", alpha=1 / 6, beta=0.5),
        "hardswish": direct("hard_swish"),
        "isinf": is_inf,
        "isnan": is_nan,
        "le.Tensor le.Scalar": comparison("less_equal"),
        "leaky_relu": lambda call, x, slope: x.apply("leaky_relu", alpha=float(fixed(slope))),
        # A ratio in float32 would miss the whole number at a power of the base.
        "log10": formula(lambda x: x.cast("float64").apply("log") / math.log(10)),
        "log2": formula(lambda x: x.cast("float64").apply("log") / math.log(2)),
        "lt.Tensor lt.Scalar": comparison("less"),
        "mul.Tensor mul.Scalar": direct("multiply"),
        "ne.Tensor ne.Scalar": lambda call, a, b: comparison("equal")(call, a, b).apply("not"),
        "neg": direct("negative"),
        "pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar": power,
        "reciprocal": formula(lambda x: 1 / x),
        "remainder.Tensor remainder.Scalar remainder.Scalar_Tensor": direct("floor_mod"),
        "round.decimals": round_to,
        "rsqrt": formula(lambda x: 1 / x.apply("sqrt")),
        "sign": sign,
        "silu": lambda call, x: x.apply("swish", alpha=1.0),
        "softplus": softplus,
        "sub.Tensor sub.Scalar": scaled("subtract"),
        "trunc": lambda call, x: _truncated(x),
        "where.self": where,
    }
)
