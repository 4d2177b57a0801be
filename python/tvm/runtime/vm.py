"""Runs compiled graph functions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tvm._runtime import Device, Module
from tvm.error import InvalidInputError
from tvm.runtime._containers import ALONE_IN_TUPLE
from tvm.runtime._signature import Signature
from tvm.runtime._timing import BenchmarkResult
from tvm.runtime.executable import Executable

__all__ = ["VirtualMachine"]


class VirtualMachine:
    """An executor for a compiled or loaded model, with scratch memory and state of its own.

    `vm["main"](*inputs, **inputs_by_name)` returns a new tensor, or a tuple of them if the function
    has several outputs or was imported to return a tuple. A sequence is a list of tensors, and an
    empty optional is None. Calls to one function take turns: to run a model on many threads at
    once, give each a VirtualMachine. They share the code and weights.
    """

    def __init__(self, rt_mod: Executable | Module, device: Device | Sequence[Device]) -> None:
        module = rt_mod.mod if isinstance(rt_mod, Executable) else rt_mod
        if not isinstance(module, Module):
            raise InvalidInputError(
                "VirtualMachine takes the result of tvm.compile or of tvm.runtime.load_module, "
                f"but was given a {type(rt_mod).__name__}"
            )
        if isinstance(device, list | tuple) and len(device) == 1:
            (device,) = device
        if not isinstance(device, Device):
            raise InvalidInputError(
                f"VirtualMachine takes a device such as tvm.cpu(), but was given {device!r}"
            )
        if not module.implements_function("__vm"):
            raise InvalidInputError("this library holds only kernels, and no model")
        self._device = device
        self._module: Module = module["__vm"](device)
        self._signatures = {each[0]: Signature(*each) for each in self._module["__signatures"]()}
        self._functions = {name: self._wrap(name) for name in self._signatures}

    def __getitem__(self, func_name: str) -> Callable[..., Any]:
        return self._functions[self._signature(func_name).name]

    def time_evaluator(
        self,
        func_name: str,
        dev: Device,
        number: int = 10,
        repeat: int = 1,
        min_repeat_ms: float = 0,
        cooldown_interval_ms: float = 0,
        repeats_to_cooldown: int = 1,
        f_preproc: str = "",
    ) -> Callable[..., BenchmarkResult]:
        """A function that times the named one on its arguments, as `Module.time_evaluator` does."""
        signature = self._signature(func_name)
        evaluate = self._module.time_evaluator(
            func_name,
            dev,
            number=number,
            repeat=repeat,
            min_repeat_ms=min_repeat_ms,
            cooldown_interval_ms=cooldown_interval_ms,
            repeats_to_cooldown=repeats_to_cooldown,
            f_preproc=f_preproc,
        )
        return lambda *args, **kwargs: evaluate(*signature.arrange(args, kwargs))

    def _time_launches(
        self, func_name: str, /, *args: Any, **kwargs: Any
    ) -> list[tuple[str, str, float]]:
        """Makes one call, and gives the kernel, source nodes and seconds of each launch."""
        inputs = self._signature(func_name).arrange(args, kwargs)
        return list(self._module["__time_launches"](func_name, *inputs))

    def _call_for_arrays(
        self, func_name: str, by_position: Sequence[Any], by_name: Mapping[str, Any]
    ) -> list[Any]:
        """As ONNX Runtime does, it also takes lists of numbers, and it gives arrays."""
        signature = self._signature(func_name)
        values = signature.with_lists_as_arrays(signature.order(by_position, by_name))
        return signature.as_arrays(self._module[func_name](*signature.arrange(values, {})))

    def _signature(self, func_name: str) -> Signature:
        if func_name not in self._signatures:
            names = ", ".join(f'"{name}"' for name in self._signatures)
            raise AttributeError(f'the model has no function "{func_name}". It has {names}')
        return self._signatures[func_name]

    def _wrap(self, func_name: str) -> Callable[..., Any]:
        function, signature = self._module[func_name], self._signatures[func_name]
        device = self._device

        def call(*args: Any, **kwargs: Any) -> Any:
            if kwargs or any(isinstance(each, np.generic) for each in args):
                return function(*signature.arrange(args, kwargs))
            return function(*args)

        def call_with_containers(*args: Any, **kwargs: Any) -> Any:
            return signature.as_tensors(function(*signature.arrange(args, kwargs)), device)

        if not signature.has_only_tensors:
            return call_with_containers
        if [output.name for output in signature.outputs] == [ALONE_IN_TUPLE]:
            return lambda *args, **kwargs: (call(*args, **kwargs),)
        return call
