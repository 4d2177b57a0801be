"""Everything needed to load and run compiled code. None of it loads the compiler."""

import importlib
from typing import TYPE_CHECKING, Any

from tvm._runtime import Device, Module, PackedFunc, Tensor, from_dlpack, load_module, num_threads
from tvm.runtime._device import cpu, cuda, device, list_devices, metal, opencl, rocm, vulkan
from tvm.runtime._tensor import empty, tensor
from tvm.runtime._timing import BenchmarkResult
from tvm.runtime.executable import Executable
from tvm.runtime.params import (
    load_param_dict,
    load_param_dict_from_file,
    save_param_dict,
    save_param_dict_to_file,
)

if TYPE_CHECKING:
    from tvm.runtime import profiling

__all__ = [
    "BenchmarkResult",
    "Device",
    "Executable",
    "Module",
    "PackedFunc",
    "Tensor",
    "cpu",
    "cuda",
    "device",
    "empty",
    "from_dlpack",
    "list_devices",
    "load_module",
    "load_param_dict",
    "load_param_dict_from_file",
    "metal",
    "num_threads",
    "opencl",
    "profiling",
    "rocm",
    "save_param_dict",
    "save_param_dict_to_file",
    "tensor",
    "vulkan",
]


def __getattr__(name: str) -> Any:
    if name == "profiling":
        return importlib.import_module("tvm.runtime.profiling")
    raise AttributeError(f"module 'tvm.runtime' has no attribute {name!r}")
