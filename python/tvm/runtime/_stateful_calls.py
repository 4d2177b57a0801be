"""The calls of a VirtualMachine that keep their inputs or outputs for later."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm._runtime import Device, Tensor
from tvm.error import InvalidInputError
from tvm.runtime._signature import Signature
from tvm.runtime._tensor import tensor


class StatefulCalls:
    """Arrays are copied to the device as they are given, and Tensors there are kept as they are."""

    _device: Device
    _functions: dict[str, Callable[..., Any]]

    def __init__(self) -> None:
        self._inputs: dict[str, list[Any]] = {}
        self._outputs: dict[str, Any] = {}
        self._saved: dict[str, tuple[str, list[Any]]] = {}

    def set_input(self, func_name: str, /, *args: Any, **kwargs: Any) -> None:
        """Keeps all the inputs of a function, for `invoke_stateful`."""
        self._inputs[func_name] = self._kept(func_name, args, kwargs)

    def invoke_stateful(self, func_name: str) -> None:
        """Calls a function on the inputs that were set, and keeps the result for `get_outputs`."""
        self._signature(func_name)
        if func_name not in self._inputs:
            raise InvalidInputError(f'"{func_name}" has no inputs yet. Call set_input first')
        self._outputs.pop(func_name, None)
        self._outputs[func_name] = self._functions[func_name](*self._inputs[func_name])

    def get_outputs(self, func_name: str) -> Any:
        """What the last `invoke_stateful` of the function gave."""
        self._signature(func_name)
        if func_name not in self._outputs:
            raise InvalidInputError(f'"{func_name}" has no outputs until invoke_stateful succeeds')
        return self._outputs[func_name]

    def save_function(
        self,
        func_name: str,
        saved_name: str,
        *args: Any,
        include_return: bool = True,
        **kwargs: Any,
    ) -> None:
        """Makes `vm[saved_name]()` call the function on these inputs."""
        if saved_name in self._functions and saved_name not in self._saved:
            raise InvalidInputError(f'the model has a function "{saved_name}" already')
        inputs = self._kept(func_name, args, kwargs)
        function = self._functions[func_name]

        def call() -> Any:
            result = function(*inputs)
            return result if include_return else None

        self._saved[saved_name] = (func_name, inputs)
        self._functions[saved_name] = call

    def _signature(self, func_name: str) -> Signature:
        raise NotImplementedError

    def _kept(self, func_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        signature = self._signature(func_name)
        return [
            value if any(leaf.kind == "object" for leaf in info.leaves) else self._on_device(value)
            for info, value in zip(signature.inputs, signature.order(args, kwargs), strict=True)
        ]

    def _on_device(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._on_device, value))
        is_there = isinstance(value, Tensor) and value.device == self._device
        return (
            tensor(value, self._device) if hasattr(value, "__dlpack__") and not is_there else value
        )
