"""What `tvm.runtime` and its classes have had beyond ours."""

import numbers
from typing import Any

import numpy as np

import tvm
from tvm.error import InvalidInputError
from tvm.runtime import Device, Tensor

_ENTRY = "__tvm_main__"

device_type = property(Device.dlpack_device_type)
entry_func = property(lambda module: module[_ENTRY])
entry_name = property(lambda module: _ENTRY)
stats = property(lambda executable: executable.mod["stats"])


def set_whole(tensor: Tensor, index: Any, value: Any) -> None:
    """`tensor[:] = value`, which copies a tensor or an array of the same shape."""
    if not isinstance(index, slice) or (index.start, index.stop) != (None, None):
        raise InvalidInputError(f"a tensor is assigned to only as a whole, t[:], not at {index}")
    if index.step not in (None, 1):
        raise InvalidInputError(f"t[:] = value takes no step, but got {index.step}")
    if not isinstance(value, Tensor | np.ndarray | np.generic):
        raise TypeError(f"t[:] takes a tensor or a NumPy array, not {type(value).__name__}")
    tensor.copyfrom(value)


def convert(value: Any, span: object = None) -> Any:
    """Numbers become constants. Containers, texts and functions are Python's own here."""
    if isinstance(value, list | tuple):
        return [convert(each) for each in value]
    if isinstance(value, dict):
        return {key: convert(each) for key, each in value.items()}
    return tvm.tir.const(value) if isinstance(value, numbers.Real) else value
