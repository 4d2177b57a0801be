"""Functions of the bits of integers and floats."""

from typing import Any

from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, binary, const
from tvm.tir._op import Select, reinterpret


def _bits_of(x: PrimExpr) -> PrimExpr:
    return reinterpret(f"uint{_dtype.bits(x.dtype)}", x)


def _clamped(x: PrimExpr, least: int, most: int) -> PrimExpr:
    return binary("min", "min", binary("max", "max", x, least), most)


def _integer(name: str, x: Any) -> PrimExpr:
    arg = as_expr(x)
    if not _dtype.is_integer(arg.dtype):
        raise InvalidInputError(f"{name} needs an integer, but {arg} is {arg.dtype}")
    return arg


def popcount(x: Any, span: object = None) -> PrimExpr:
    """How many bits of `x` are set."""
    arg = _integer("popcount", x)
    counts, width = _bits_of(arg), _dtype.bits(arg.dtype)
    # Each step adds the counts of neighbouring fields.
    for field in (2**level for level in range(width.bit_length() - 1)):
        mask = const((2**width - 1) // (2**field + 1), counts.dtype)
        counts = (counts & mask) + ((counts >> const(field, counts.dtype)) & mask)
    return counts.astype(arg.dtype)


def clz(x: Any, span: object = None) -> PrimExpr:
    """How many zeros come before the highest set bit, as an int32."""
    bits = _bits_of(_integer("clz", x))
    width = _dtype.bits(bits.dtype)
    for level in range(width.bit_length() - 1):
        bits = bits | (bits >> const(2**level, bits.dtype))
    return width - popcount(bits).astype("int32")


def q_multiply_shift(x: Any, y: Any, q: Any, s: Any) -> PrimExpr:
    """x * y * 2**(s - q) as an int32, with halves rounded up."""
    x, y, q, s = (_integer("q_multiply_shift", each).astype("int64") for each in (x, y, q, s))
    right = q + binary("max", "max", -s, 0)
    product = (x << binary("max", "max", s, 0)) * y
    result: PrimExpr = (product + (const(1, "int64") << (right - 1))) >> right
    return result.astype("int32")


def sign_bit(x: PrimExpr) -> PrimExpr:
    """Whether a float is negative, or is -0."""
    return reinterpret(f"int{_dtype.bits(x.dtype)}", x) < 0


def with_sign(magnitude: PrimExpr, sign: PrimExpr) -> PrimExpr:
    bits = _bits_of(magnitude)
    mask = const(2 ** (_dtype.bits(bits.dtype) - 1), bits.dtype)
    return reinterpret(magnitude.dtype, (bits & ~mask) | (_bits_of(sign) & mask))


def stepped(x: PrimExpr, toward: PrimExpr) -> PrimExpr:
    """The float next to `x`."""
    bits = _bits_of(x)
    one = const(1, bits.dtype)
    grows = (x < toward) ^ sign_bit(x)
    neighbour = reinterpret(x.dtype, Select(grows, bits + one, bits - one))
    neighbour = Select(x == 0, with_sign(reinterpret(x.dtype, one), toward), neighbour)
    return Select((x < toward) | (toward < x), neighbour, Select(x == toward, toward, x + toward))


def scaled(x: PrimExpr, exponent: PrimExpr) -> PrimExpr:
    """A float32 or float64 times a power of 2, rounded once."""
    integer, fraction, bias = ("int32", 23, 127) if x.dtype == "float32" else ("int64", 52, 1023)
    # Three normal factors reach from the least subnormal to infinity.
    left = _clamped(exponent.astype("float32"), -3 * bias, 3 * bias).astype(integer)
    factors = []
    for _ in range(3):
        part = _clamped(left, 1 - bias, bias)
        factors.append(reinterpret(x.dtype, (part + bias) << fraction))
        left = left - part
    return x * factors[2] * factors[1] * factors[0]
