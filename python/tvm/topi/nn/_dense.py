"""Products of matrices."""

from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.te._variables import are_equal
from tvm.topi._definition import apply, view
from tvm.topi._reduction import matrices


def _product(
    name: str, a: te.Tensor, b: te.Tensor, dtype: Any, transpose_a: bool, transpose_b: bool
) -> te.Tensor:
    dtype = dtype or a.dtype
    operands = [matrices(a, transpose_a, dtype), matrices(b, transpose_b, dtype)]
    return apply("matmul", operands, f"{name}_{'NT'[transpose_a]}{'NT'[transpose_b]}")


def matmul(
    tensor_a: te.Tensor,
    tensor_b: te.Tensor,
    bias: te.Tensor | None = None,
    out_dtype: Any = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> te.Tensor:
    """The product in `out_dtype`, plus a bias for each column."""
    product = _product("T_matmul", tensor_a, tensor_b, out_dtype, transpose_a, transpose_b)
    if bias is None:
        return product
    return apply("add", [product, view(bias, product.dtype)], "compute")


def dense(
    data: te.Tensor, weight: te.Tensor, bias: te.Tensor | None = None, out_dtype: Any = None
) -> te.Tensor:
    """`data @ weight.T + bias`"""
    return matmul(data, weight, bias, out_dtype, False, True)


def batch_matmul(
    tensor_a: te.Tensor,
    tensor_b: te.Tensor,
    oshape: Any = None,
    out_dtype: Any = None,
    transpose_a: bool = False,
    transpose_b: bool = True,
) -> te.Tensor:
    """A product for each index of the first axis, which broadcasts."""
    product = _product("T_batch_matmul", tensor_a, tensor_b, out_dtype, transpose_a, transpose_b)
    if oshape is not None and not are_equal(product.shape, oshape):
        raise InvalidInputError(f"batch_matmul: oshape is {oshape}, but the result is {product}")
    return product
