"""Evaluates Relay's expressions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import tvm
from tvm.compat._relay import expr as relay
from tvm.compat._relay import ty
from tvm.compat._relay.lowering import Params, as_relax
from tvm.error import InvalidInputError
from tvm.runtime import Device, Tensor
from tvm.runtime.vm import VirtualMachine


class Executor:
    """What `create_executor` gives."""

    def __init__(self, kind: str, mod: Any, device: Device, target: Any, params: Params) -> None:
        self.mod, self.device, self.target = mod, device, target
        self._params = dict(params or {})
        self._converts_arrays = kind in ("aot", "graph")

    def evaluate(self, expr: Any = None, binds: Mapping[relay.Var, Any] | None = None) -> Any:
        """A function for a function, by default the module's "main", and otherwise the value."""
        mod = tvm.IRModule() if self.mod is None else self.mod.clone()
        if expr is None or isinstance(expr, str):
            if self.mod is None:
                raise InvalidInputError("evaluate needs an expression, or an executor of a module")
            expr = mod[expr or "main"]
        if binds:
            expr = relay.bind(expr, {x: self._expression(value) for x, value in binds.items()})
        is_function = isinstance(expr, relay.Function | tvm.relax.Function)
        if is_function:
            mod["main"] = expr
            return self._callable(mod)
        mod["main"] = relay.Function([], expr)
        return self._callable(mod)()

    @staticmethod
    def _expression(value: Any) -> relay.Expr:
        return value if isinstance(value, relay.Expr) else relay.Constant(value)

    def _callable(self, mod: tvm.IRModule) -> Callable[..., Any]:
        """A parameter that has no type takes its argument's, so each set of those is compiled."""
        main = mod["main"]
        machines: dict[tuple[ty.Type, ...], VirtualMachine] = {}

        def machine(types: Mapping[relay.Var, ty.Type]) -> VirtualMachine:
            key = tuple(types.values())
            if key not in machines:
                executable = tvm.compile(as_relax(mod, self._params, types), self.target)
                machines[key] = VirtualMachine(executable, self.device)
            return machines[key]

        def call(*args: Any, **kwargs: Any) -> Any:
            if compiled_in := kwargs.keys() & self._params.keys():
                raise InvalidInputError(f'"{min(compiled_in)}" is among the executor\'s params')
            if not isinstance(main, relay.Function):
                return _with_lists(machine({})["main"](*args, **kwargs))
            given = self._arguments(main, args, kwargs)
            types = {x: _type_of(value) for x, value in given.items() if not x.type_annotation}
            return _with_lists(machine(types)["main"](*given.values()))

        return call

    def _arguments(
        self, function: relay.Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]
    ) -> dict[relay.Var, Any]:
        params = [each for each in function.params if each.name_hint not in self._params]
        later = [each.name_hint for each in params[len(args) :]]
        if len(args) > len(params) or sorted(later) != sorted(kwargs):
            raise InvalidInputError(
                f"the function takes {params}, not {len(args)} arguments and {list(kwargs)}"
            )
        pairs = zip(params, [*args, *map(kwargs.get, later)], strict=True)
        return {param: self._argument(value, param.type_annotation) for param, value in pairs}

    def _argument(self, value: Any, declared: Any) -> Any:
        """Numbers and lists take the declared dtype. For a graph executor, arrays do too."""
        if isinstance(value, relay.Constant):
            return value.data
        if isinstance(declared, ty.TupleType) and len(value) == len(declared.fields):
            return tuple(map(self._argument, value, declared.fields))
        is_array = isinstance(value, np.ndarray | np.generic)
        if isinstance(value, int | float | list) or (is_array and self._converts_arrays):
            if isinstance(declared, ty.TensorType):
                return np.asarray(value, tvm.runtime.empty([0], declared.dtype).numpy().dtype)
            return value if is_array else relay.const(value).data
        return value


def _type_of(value: Any) -> ty.Type:
    if isinstance(value, tuple):
        return ty.TupleType(map(_type_of, value))
    array = value if isinstance(value, Tensor) else np.asarray(value)
    return ty.TensorType(array.shape, str(array.dtype))


def _with_lists(result: Any) -> Any:
    return list(map(_with_lists, result)) if isinstance(result, tuple) else result
