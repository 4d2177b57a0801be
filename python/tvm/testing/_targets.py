"""Which targets a test can run on here."""

import os
from typing import Any

import tvm
from tvm.runtime import Device

_DEFAULT_TARGETS = "llvm;cuda;opencl;vulkan;rocm"


def chosen_targets() -> list[str]:
    """Those that TVM_TEST_TARGETS lists, with semicolons between, or else one of each kind."""
    listed = os.environ.get("TVM_TEST_TARGETS") or _DEFAULT_TARGETS
    return [each.strip() for each in listed.split(";") if each.strip()]


def kind_of(target: Any) -> str:
    """It does not build the target, which this build may not know."""
    if isinstance(target, dict):
        return str(target["kind"])
    return str(target).split()[0]


def device_enabled(target: Any) -> bool:
    """Whether the target's kind is among the chosen ones, and its code can run here."""
    kind = kind_of(target)
    return (
        kind in map(kind_of, chosen_targets())
        and tvm.runtime.enabled(kind)
        and tvm.device(kind).exist
    )


def enabled_targets() -> list[tuple[str, Device]]:
    """Each chosen target that can run here, with its device."""
    return [(each, tvm.device(kind_of(each))) for each in chosen_targets() if device_enabled(each)]
