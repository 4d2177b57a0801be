"""A compiled model that takes and gives PyTorch's tensors."""

from collections.abc import Callable
from typing import Any

import tvm
from tvm import relax, runtime
from tvm.error import InvalidInputError
from tvm.relax.frontend.nn import spec
from tvm.relax.frontend.nn._exporter import INITIALIZER, Exporter


class CompiledModel:
    """`model["forward"](*inputs)` runs a method. Its results are on the CPU.

    It keeps the state of the effects from one call to the next.
    """

    def __init__(self, exporter: Exporter, device: Any, pipeline: Any) -> None:
        self._device = tvm.device(device) if isinstance(device, str) else device
        self._methods = exporter.methods
        target = tvm.target.Target.from_device(self._device)
        library = tvm.compile(exporter.export(), target, relax_pipeline=pipeline)
        self.vm = relax.VirtualMachine(library, self._device)
        self.effects = self.vm[INITIALIZER]() if exporter.effects else None

    def __getitem__(self, method_name: str) -> Callable[..., Any]:
        function, method = self.vm[method_name], self._methods[method_name]

        def call(*args: Any) -> Any:
            arguments = self._arguments(args, method.arg_specs)
            if self.effects is None or method.effect_mode == "none":
                return _as_torch(function(*arguments))
            state = [self.effects] if method.effect_mode == "packed" else self.effects
            result, self.effects = function(*arguments, *state)
            return _as_torch(result)

        return call

    def _arguments(self, args: Any, specs: Any) -> tuple[Any, ...]:
        if len(args) != len(specs):
            raise InvalidInputError(f"expected {len(specs)} values, but got {len(args)}")
        return tuple(map(self._argument, args, specs))

    def _argument(self, value: Any, described: Any) -> Any:
        if isinstance(described, spec.Tuple):
            return self._arguments(value, described.elements)
        if isinstance(described, spec.Int):
            return runtime.ShapeTuple([value])
        tensor = runtime.from_dlpack(value.detach().cpu().contiguous())
        return tensor if self._device.type == "cpu" else tensor.copyto(self._device)


def _as_torch(result: Any) -> Any:
    import torch

    if isinstance(result, runtime.Tensor):
        return torch.from_dlpack(
            result if result.device.type == "cpu" else result.copyto(tvm.cpu())
        )
    return [_as_torch(each) for each in result] if type(result) in (tuple, list) else result
