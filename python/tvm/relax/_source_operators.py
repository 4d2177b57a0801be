"""What a module's legalized kernels stand for."""

from tvm.ir import IRModule


def with_source_operators(mod: IRModule) -> IRModule:
    return mod
