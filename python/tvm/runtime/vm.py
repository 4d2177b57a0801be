"""Runs compiled graph functions."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tvm._runtime import Device, Module, Tensor
from tvm.error import InvalidInputError, UnsupportedError
from tvm.runtime._containers import ALONE_IN_TUPLE
from tvm.runtime._signature import Signature
from tvm.runtime._stateful_calls import StatefulCalls
from tvm.runtime._timing import BenchmarkResult
from tvm.runtime.executable import Executable

if TYPE_CHECKING:
    from tvm.runtime.profiling import Report

__all__ = ["VirtualMachine"]


class VirtualMachine(StatefulCalls):
    """An executor for a compiled or loaded model, with scratch memory and state of its own.

    `vm["main"](*inputs, **inputs_by_name)` returns a new tensor, or a tuple of them if the function
    has several outputs or was imported to return a tuple. A sequence is a list of tensors, and an
    empty optional is None. Calls to one function take turns: to run a model on many threads at
    once, give each a VirtualMachine. They share the code and weights.

    Memory always comes from a pool, so `memory_cfg` can only be "pooled". Being ready to profile
    costs nothing, so `profile=True` only checks that this build has the profiler.
    """

    def __init__(
        self,
        rt_mod: Executable | Module,
        device: Device | Sequence[Device],
        memory_cfg: str | None = None,
        profile: bool = False,
    ) -> None:
        if memory_cfg not in (None, "pooled"):
            raise UnsupportedError(f'memory_cfg is {memory_cfg!r}, but can only be "pooled"')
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
        super().__init__()
        self._device = device
        self._module: Module = module["__vm"](device)
        if profile:
            self._require_profiler()
        inner = functools.cache(functools.partial(VirtualMachine, module, device))
        self._signatures = {
            name: Signature(name, inputs, outputs, aliases, inner)
            for name, inputs, outputs, aliases in self._module["__signatures"]()
        }
        self._packed = {name: self._module[name] for name in self._signatures}
        self._functions = {name: self._wrap(name) for name in self._signatures}
        self._to_array = np.asarray if device.type == "cpu" else Tensor.numpy

    def __getitem__(self, func_name: str) -> Callable[..., Any]:
        try:
            return self._functions[func_name]
        except KeyError:
            raise self._no_function(func_name) from None

    @property
    def module(self) -> "VirtualMachine":
        """Itself: Apache TVM's programs look functions up, and time them, here too."""
        return self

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
        """A function that times the named one on its arguments, as `Module.time_evaluator` does.

        A saved function takes no arguments, and "invoke_stateful" takes a function's name.
        """

        def timed(name: str, inputs: Sequence[Any]) -> BenchmarkResult:
            return self._packed[name].time_evaluator(
                dev,
                number=number,
                repeat=repeat,
                min_repeat_ms=min_repeat_ms,
                cooldown_interval_ms=cooldown_interval_ms,
                repeats_to_cooldown=repeats_to_cooldown,
                f_preproc=f_preproc,
            )(*self._signature(name).arrange(inputs, {}))

        if func_name in self._saved:
            return lambda: timed(*self._saved[func_name])
        if func_name == "invoke_stateful":

            def timed_stateful(name: str) -> BenchmarkResult:
                self.invoke_stateful(name)
                return timed(name, self._inputs[name])

            return timed_stateful
        signature = self._signature(func_name)
        return lambda *args, **kwargs: timed(func_name, signature.order(args, kwargs))

    def profile(self, func_name: str, /, *args: Any, **kwargs: Any) -> "Report":
        """Each kernel's time and speed. It makes six calls, and each updates any state."""
        from tvm.runtime.profiling._measure import profile

        self._require_profiler()
        inputs = self._signature(func_name).arrange(args, kwargs)
        return profile(self._module, self._device, func_name, inputs)

    def _require_profiler(self) -> None:
        if not self._module.implements_function("__profile"):
            raise UnsupportedError("this libtvm has no profiler. Build it with USE_PROFILER=ON")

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
        signature, function = self._signature(func_name), self._packed[func_name]
        if not by_position and (arrays := signature.plain_arrays(by_name)) is not None:
            result = function(*arrays)
            return list(map(self._to_array, result if type(result) is tuple else (result,)))
        values = signature.with_lists_as_arrays(signature.order(by_position, by_name))
        inputs = signature.arrange(values, {})
        return signature.as_arrays(function(*inputs))

    def _signature(self, func_name: str) -> Signature:
        if func_name not in self._signatures:
            raise self._no_function(func_name)
        return self._signatures[func_name]

    def _no_function(self, func_name: str) -> AttributeError:
        names = ", ".join(f'"{name}"' for name in self._functions)
        return AttributeError(f'the model has no function "{func_name}". It has {names}')

    def _wrap(self, func_name: str) -> Callable[..., Any]:
        function, signature = self._packed[func_name], self._signatures[func_name]
        device = self._device
        is_alone = [output.name for output in signature.outputs] == [ALONE_IN_TUPLE]

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                if kwargs:
                    return function(*signature.arrange(args, kwargs))
                for each in args:  # A generator would add a third to the time of a small call.
                    if isinstance(each, np.generic):
                        return function(*signature.arrange(args, kwargs))
                return function(*args)
            except InvalidInputError as error:
                _raise_if_assertion(error)
                raise

        def call_with_containers(*args: Any, **kwargs: Any) -> Any:
            inputs = signature.arrange(args, kwargs)
            result = signature.as_tensors(call(*inputs), device)
            return (result,) if is_alone else result

        if not signature.has_only_tensors:
            return call_with_containers
        if is_alone:
            return lambda *args, **kwargs: (call(*args, **kwargs),)
        return call


class _FailedAssertion(InvalidInputError, AssertionError):
    """The condition of an `R.assert_op` does not hold."""


def _raise_if_assertion(error: InvalidInputError) -> None:
    if str(error).startswith("relax.assert_op"):
        raise _FailedAssertion(*error.args) from None
