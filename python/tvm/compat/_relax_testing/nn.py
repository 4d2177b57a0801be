"""Layers that emit into the current BlockBuilder, from before `relax.frontend.nn`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tvm import relax, runtime, tir
from tvm.error import InvalidInputError
from tvm.ir import IRModule

__all__ = [
    "Linear",
    "LogSoftmax",
    "Module",
    "Parameter",
    "Placeholder",
    "ReLU",
    "Sequential",
    "emit",
    "emit_te",
    "init_params",
]


def _builder() -> relax.BlockBuilder:
    if (builder := relax.BlockBuilder.current()) is None:
        raise InvalidInputError("a layer can be called only inside `with bb.function(...)`")
    return builder


def emit(expr: relax.Expr, name_hint: str = "") -> relax.Var:
    return _builder().emit(expr, name_hint)


def emit_te(func: Callable[..., Any], *args: Any, **kwargs: Any) -> relax.Var:
    return _builder().emit_te(func, *args, **kwargs)


def Placeholder(shape: Sequence[Any], dtype: str = "float32", name: str = "data") -> relax.Var:
    """An input."""
    return relax.Var(name, relax.TensorStructInfo(shape, dtype))


def Parameter(shape: Sequence[Any], dtype: str = "float32", name: str = "param") -> relax.Var:
    """A weight, which `Module.parameters` lists."""
    variable = Placeholder(shape, dtype, name)
    vars(variable)["_is_weight"] = True
    return variable


class Module:
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def parameters(self) -> list[relax.Var]:
        return list(dict.fromkeys(_weights_in(vars(self))))


def _weights_in(member: Any) -> Iterator[relax.Var]:
    if isinstance(member, Module):
        yield from member.parameters()
    elif isinstance(member, dict | list | tuple):
        for each in member.values() if isinstance(member, dict) else member:
            yield from _weights_in(each)
    elif isinstance(member, relax.Var) and "_is_weight" in vars(member):
        yield member


class Sequential(Module):
    def __init__(self, *modules: Module) -> None:
        self.modules = modules

    def forward(self, input: Any) -> Any:
        for layer in self.modules:
            input = layer(input)
        return input


class ReLU(Module):
    def forward(self, input: Any) -> relax.Var:
        return emit(relax.op.nn.relu(input))


class LogSoftmax(Module):
    def forward(self, input: Any) -> relax.Var:
        return emit(relax.op.nn.log_softmax(input))


class Linear(Module):
    """Its weight is [in_features, out_features]."""

    def __init__(self, in_features: Any, out_features: Any, bias: bool = True) -> None:
        self.in_features, self.out_features = in_features, out_features
        self.weight = Parameter([in_features, out_features], name="linear_weight")
        self.bias = Parameter([out_features], name="linear_bias") if bias else None

    def forward(self, input: Any) -> relax.Var:
        product = relax.op.matmul(input, self.weight)
        return emit(product if self.bias is None else product + self.bias)


def init_params(mod: IRModule) -> list[runtime.Tensor]:
    """Zeros for each parameter of "main" whose name does not start with "data"."""
    tensors = []
    for param in mod["main"].params:
        if not param.name_hint.startswith("data"):
            sizes = getattr(param.struct_info, "_dimensions", None)
            if sizes is None or not all(isinstance(size, tir.IntImm) for size in sizes):
                raise InvalidInputError(f'the parameter "{param.name_hint}" has no fixed shape')
            tensors.append(runtime.tensor(np.zeros(list(map(int, sizes)), param.struct_info.dtype)))
    return tensors
