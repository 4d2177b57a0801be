"""What can run here, for `pytest.mark.skipif`."""

import tvm
from tvm.testing._targets import device_enabled

__all__ = [
    "build_flag_enabled",
    "has_cuda",
    "has_cuda_compute",
    "has_gpu",
    "has_llvm",
    "has_metal",
    "has_opencl",
    "has_rocm",
    "has_vulkan",
]


def build_flag_enabled(flag: str) -> bool:
    """Whether an option such as "USE_CUDA" was on."""
    return tvm.support.libinfo().get(flag, "OFF") != "OFF"


def has_llvm() -> bool:
    return device_enabled("llvm")


def has_cuda() -> bool:
    return device_enabled("cuda")


def has_metal() -> bool:
    return device_enabled("metal")


def has_opencl() -> bool:
    return device_enabled("opencl")


def has_rocm() -> bool:
    return device_enabled("rocm")


def has_vulkan() -> bool:
    return device_enabled("vulkan")


def has_gpu() -> bool:
    return has_cuda() or has_opencl() or has_rocm() or has_vulkan()


def has_cuda_compute(major: int, minor: int = 0, exact: bool = False) -> bool:
    """Whether there is an NVIDIA GPU of that compute capability, or unless `exact` a later one."""
    if not has_cuda():
        return False
    arch = tvm.target.Target.from_device("cuda").arch
    found, wanted = int("".join(filter(str.isdecimal, arch))), 10 * major + minor
    return found == wanted if exact else found >= wanted
