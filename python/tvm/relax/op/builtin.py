"""A tensor with storage of its own."""

from typing import Any

from tvm.relax._expr import Call
from tvm.relax.op import memory

__all__ = ["alloc_tensor"]


def alloc_tensor(
    shape: Any, dtype: Any, runtime_device_index: Any, storage_scope: Any = "global"
) -> Call:
    """As `memory.alloc_tensor`."""
    storage = memory.alloc_storage(shape, runtime_device_index, storage_scope, dtype)
    return memory.alloc_tensor(storage, 0, shape, dtype)
