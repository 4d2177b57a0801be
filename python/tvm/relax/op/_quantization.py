"""Between real numbers and integers that stand for `(integer - zero_point) * scale`."""

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import is_floating
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._elementwise import widened
from tvm.relax.op._parameters import DType, Tensor, axis_of


def _along(parameter: Term, data: Term, axis: int) -> Term:
    """A scalar serves all of the data, and a vector has an entry for each place on the axis."""
    if len(parameter.shape) > 1:
        raise InvalidInputError(
            f"a scale or zero point must be a scalar or a vector, not of shape {parameter.shape}"
        )
    if not parameter.shape:
        return parameter
    trailing = len(data.shape) - 1 - axis_of(len(data.shape), axis)
    return parameter.reshape(parameter.shape + [1] * trailing)


def _real(scale: Term) -> Term:
    if not is_floating(scale.dtype):
        raise InvalidInputError(f"the scale must be a float, but is {scale.dtype}")
    return scale


@operator("quantize")
def quantize(
    data: Tensor, scale: Tensor, zero_point: Tensor, axis: int = -1, out_dtype: DType = "int8"
) -> Term:
    """`round(data / scale) + zero_point`, with ties to even, and saturated."""
    if "int" not in (dtype := out_dtype or "int8"):
        raise UnsupportedError(f"out_dtype is {dtype}, but must be an integer type")
    step, zero = (_along(each, data, axis) for each in (_real(scale), zero_point))
    if step.dtype != data.dtype:
        data, step = widened(data), widened(step)
    if zero.dtype == dtype:
        return data.apply("quantize", step, zero)
    return (widened(data.apply("divide", step)).apply("round") + zero).cast(dtype)


@operator("dequantize")
def dequantize(
    data: Tensor, scale: Tensor, zero_point: Tensor, axis: int = -1, out_dtype: DType = "float32"
) -> Term:
    if not is_floating(dtype := out_dtype or "float32"):
        raise InvalidInputError(f"out_dtype is {dtype}, but must be a float type")
    step, zero = (_along(each, data, axis) for each in (_real(scale), zero_point))
    if zero.dtype != data.dtype:
        is_real = is_floating(data.dtype) or is_floating(zero.dtype)
        common = "float32" if is_real else "int64"
        return ((data.cast(common) - zero.cast(common)) * widened(step)).cast(dtype)
    return data.apply("dequantize", widened(step), zero).cast(dtype)
