"""Relay's virtual machine, which is one more face of the one executor."""

from typing import Any

import tvm
from tvm.compat._relay.build_module import compile_module
from tvm.compat._relay.lowering import Params
from tvm.runtime.vm import VirtualMachine

__all__ = ["compile"]


def compile(
    mod: Any, target: Any = None, target_host: Any = None, params: Params = None
) -> tvm.runtime.Executable:
    """For `tvm.runtime.vm.VirtualMachine`."""
    return compile_module(mod, target, target_host, params)


def invoke(vm: VirtualMachine, func_name: str, /, *args: Any, **kwargs: Any) -> Any:
    """With no arguments, it takes those of `set_input`."""
    if args or kwargs or func_name not in vm._inputs:
        return vm[func_name](*args, **kwargs)
    vm.invoke_stateful(func_name)
    return vm.get_outputs(func_name)


def run(vm: VirtualMachine, /, *args: Any, **kwargs: Any) -> Any:
    return invoke(vm, "main", *args, **kwargs)
