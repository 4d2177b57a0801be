"""Operators that find where values fall among others."""

from tvm.error import InvalidInputError
from tvm.relax._values import require_shape
from tvm.relax.frontend._lowering.emitter import is_floating
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._elementwise import widened
from tvm.relax.op._parameters import DType, Tensor


def _count(flags: Term, keepdims: bool) -> Term:
    return flags.cast("int64").apply("sum", axes=(len(flags.shape) - 1,), keepdims=keepdims)


@operator("bucketize")
def bucketize(
    input_tensor: Tensor, boundaries: Tensor, out_int32: bool = False, right: bool = False
) -> Term:
    """How many boundaries are below each value, or with `right` at or below it."""
    if len(boundaries.shape) != 1:
        raise InvalidInputError(f"the boundaries must be a vector, not of shape {boundaries.shape}")
    x = input_tensor.reshape([*input_tensor.shape, 1])
    if x.dtype != boundaries.dtype:
        dtype = "float64" if is_floating(x.dtype) or is_floating(boundaries.dtype) else "int64"
        x, boundaries = x.cast(dtype), boundaries.cast(dtype)
    # Asked this way round, a NaN follows every boundary.
    is_ahead = boundaries > x if right else boundaries >= x
    return _count(is_ahead.apply("not"), False).cast("int32" if out_int32 else "int64")


@operator("multinomial_from_uniform")
def multinomial_from_uniform(
    prob: Tensor, uniform_sample: Tensor, sample_indices: Tensor, dtype: DType = "int64"
) -> Term:
    """For each sample, the first place in its row of `prob` where the running sum exceeds it."""
    if len(prob.shape) != 2:
        raise InvalidInputError(f"prob must be a matrix, but has the shape {prob.shape}")
    (count,) = uniform_sample.shape[:1] or [1]
    require_shape("the samples", uniform_sample, [count, 1])
    require_shape("the samples' indices", sample_indices, [count, 1])
    sums = widened(prob).apply("cumsum", axis=1)
    rows = sums.apply("take", sample_indices.reshape([count]), axis=0)
    return _count(rows <= uniform_sample, True).at_most(prob.shape[1] - 1).cast(dtype or "int64")
