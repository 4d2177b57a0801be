"""Making tensors."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from tvm import _runtime
from tvm._runtime import Device, Tensor
from tvm.error import UnsupportedError
from tvm.runtime._device import cpu


def empty(
    shape: SupportsIndex | Iterable[SupportsIndex],
    dtype: Any = "float32",
    device: Device | None = None,
    mem_scope: str | None = None,
) -> Tensor:
    """A new tensor whose elements are not initialized. `dtype` is a name or a NumPy type."""
    _require_global(mem_scope)
    extents = shape if isinstance(shape, Iterable) else [shape]
    name = np.dtype(dtype).name if isinstance(dtype, type) else str(dtype)
    return _runtime.empty([operator.index(extent) for extent in extents], name, device or cpu())


def tensor(arr: Any, device: Device | None = None, mem_scope: str | None = None) -> Tensor:
    """A copy of an array, or of anything that NumPy can make one of. from_dlpack does not copy."""
    _require_global(mem_scope)
    return as_tensor(arr).copyto(device or cpu())


def as_tensor(array: Any) -> Tensor:
    """Like `tensor`, but sharing the memory where there is some to share."""
    return _runtime.from_dlpack(array if hasattr(array, "__dlpack__") else np.asarray(array))


def _require_global(mem_scope: str | None) -> None:
    if mem_scope not in (None, "global"):
        raise UnsupportedError(f'mem_scope is {mem_scope!r}, but can only be "global"')
