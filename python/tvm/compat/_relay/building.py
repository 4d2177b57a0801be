"""Compiles and evaluates Relay's modules."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

import tvm
from tvm.compat._relay import ty
from tvm.compat._relay.expr import Expr, Function, TupleWrapper, Var
from tvm.compat._relay.translation import translate
from tvm.error import InvalidInputError, UnsupportedError
from tvm.runtime import Device, Module
from tvm.runtime.vm import VirtualMachine

__all__ = ["build", "create_executor"]

Params = Mapping[str, Any] | None


def as_relax(mod: Any, params: Params, types: Mapping[Var, ty.Type] | None = None) -> tvm.IRModule:
    """Its "main", with those of `params` that it takes as constants."""
    if not isinstance(mod, tvm.IRModule):
        mod = tvm.IRModule.from_expr(mod)
    main, params = mod["main"], params or {}
    if isinstance(main, Function):
        values = {each: params[each.name_hint] for each in main.params if each.name_hint in params}
        return tvm.IRModule({"main": translate(main, {**(types or {}), **values})})
    if values := {x.name_hint: params[x.name_hint] for x in main.params if x.name_hint in params}:
        mod = mod.clone()
        mod["main"] = main.bind_params(values)
    return mod


class GraphExecutorFactoryModule:
    """What `build` gives. The library holds the graph and the weights too."""

    def __init__(self, library: Module) -> None:
        self.lib = self.module = library
        self.params: dict[str, Any] = {}
        self.graph_json = json.dumps({"nodes": [], "metadata": {"executor": "libtvm"}})

    def __getitem__(self, name: str) -> Any:
        return self.lib[name]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.graph_json, self.lib, self.params))

    def export_library(
        self, file_name: str | os.PathLike[str], fcompile: Any = None, **options: Any
    ) -> None:
        self.lib.export_library(file_name, fcompile=fcompile, **options)

    def get_lib(self) -> Module:
        return self.lib

    def get_params(self) -> dict[str, Any]:
        return self.params

    def get_graph_json(self) -> str:
        return self.graph_json

    get_executor_config = get_graph_json


def build(
    ir_mod: Any,
    target: Any = None,
    target_host: Any = None,
    executor: Any = None,
    runtime: Any = None,
    workspace_memory_pools: Any = None,
    constant_memory_pools: Any = None,
    params: Params = None,
    mod_name: str = "default",
) -> GraphExecutorFactoryModule:
    """Compiles "main", with `params` as its weights, for `graph_executor.GraphModule`."""
    refused = {
        "executor": executor,
        "runtime": runtime,
        "workspace_memory_pools": workspace_memory_pools,
        "constant_memory_pools": constant_memory_pools,
        "mod_name": mod_name != "default",
    }
    if given := [name for name, value in refused.items() if value]:
        raise UnsupportedError(f"relay.build cannot honour {given[0]}. Leave it out")
    chosen = tvm.target.Target(target or tvm.target.Target.current() or "llvm", target_host)
    return GraphExecutorFactoryModule(tvm.compile(as_relax(ir_mod, params), chosen).mod)


class Executor:
    """What `create_executor` gives."""

    def __init__(self, mod: Any, device: Device, target: Any, params: Params) -> None:
        self.mod, self.device, self.target, self._params = mod, device, target, dict(params or {})

    def evaluate(self, expr: Any = None) -> Any:
        """A function for a function, by default the module's "main", and otherwise the value."""
        if expr is None or isinstance(expr, str):
            if self.mod is None:
                raise InvalidInputError("evaluate needs an expression, or an executor of a module")
            expr = self.mod[expr or "main"]
        mod = tvm.IRModule.from_expr(expr) if isinstance(expr, Expr | TupleWrapper) else None
        function = self._callable(mod or tvm.IRModule({"main": expr}))
        is_value = isinstance(expr, Expr | TupleWrapper) and not isinstance(expr, Function)
        return function() if is_value else function

    def _callable(self, mod: tvm.IRModule) -> Callable[..., Any]:
        """A parameter that has no type takes its argument's, so each set of those is compiled."""
        open_params = [each for each in mod["main"].params if each.name_hint not in self._params]
        machines: dict[tuple[Any, ...], VirtualMachine] = {}

        def call(*args: Any, **kwargs: Any) -> Any:
            named = {name: x for name, x in kwargs.items() if name not in self._params}
            given = dict(zip((each.name_hint for each in open_params), args, strict=False)) | named
            types = {
                each: _type_of(given[each.name_hint])
                for each in open_params
                if isinstance(each, Var) and not each.type_annotation and each.name_hint in given
            }
            key = tuple(types.values())
            if key not in machines:
                executable = tvm.compile(as_relax(mod, self._params, types), self.target)
                machines[key] = VirtualMachine(executable, self.device)
            if len(named) < len(kwargs):
                raise InvalidInputError("an argument is among the params that were compiled in")
            return _with_lists(machines[key]["main"](*args, **named))

        return call


def _type_of(value: Any) -> ty.TensorType:
    array = value if isinstance(value, tvm.runtime.Tensor) else np.asarray(value)
    return ty.TensorType(array.shape, str(array.dtype))


def _with_lists(result: Any) -> Any:
    return list(map(_with_lists, result)) if isinstance(result, tuple) else result


def create_executor(
    kind: str = "debug",
    mod: Any = None,
    device: Device | None = None,
    target: Any = "llvm",
    params: Params = None,
) -> Executor:
    """Every kind compiles the function, and runs it on the one executor."""
    if kind not in ("aot", "debug", "graph", "vm"):
        raise InvalidInputError(f'kind is {kind!r}, but must be "debug", "graph", "vm" or "aot"')
    return Executor(mod, device or tvm.runtime.device_from_target(target), target, params)
