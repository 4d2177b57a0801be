"""PyTorch's types and tensors, as ours."""

import torch

from tvm._compiler import GraphValue
from tvm.error import UnsupportedError

DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"
).split()


def dtype_of(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    if name not in DTYPES:
        raise UnsupportedError(f"the type {dtype} is not supported")
    return name


def dtype_of_tensor(tensor: torch.Tensor) -> str:
    if tensor.layout != torch.strided or tensor.is_nested:
        raise UnsupportedError("sparse and nested tensors are not supported")
    return dtype_of(tensor.dtype)


def arithmetic_dtype(dtype: str) -> str:
    """The type in which PyTorch computes a result of this one."""
    return "float32" if dtype in ("float16", "bfloat16") else dtype


def constant(tensor: torch.Tensor, name: str = "constant") -> GraphValue:
    """It shares the tensor's memory, if that is contiguous and on the CPU."""
    dtype = dtype_of_tensor(tensor)
    if tensor.is_meta:
        raise UnsupportedError("a tensor on the meta device has no values")
    # A single element counts as contiguous with any stride, which a view as bytes refuses.
    flat = tensor.detach().cpu().contiguous().as_strided([tensor.numel()], [1])
    return GraphValue.constant(name, dtype, list(tensor.shape), flat.view(torch.uint8).numpy().data)
