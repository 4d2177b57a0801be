"""First values for a network's weights, chosen by how their names end."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tvm
from tvm.compat._relay.transform import InferType
from tvm.error import InvalidInputError

__all__ = ["Constant", "Initializer", "Xavier", "create_workload"]

_NEUTRAL = {"bias": 0, "beta": 0, "mean": 0, "gamma": 1, "var": 1}


class Initializer:
    """A subclass fills the weights. Biases and normalizations start with no effect."""

    def __call__(self, desc: str, arr: NDArray[Any]) -> None:
        if desc.endswith("weight"):
            return self._init_weight(desc, arr)
        for suffix, value in _NEUTRAL.items():
            if desc.endswith(suffix):
                return arr.fill(value)
        raise InvalidInputError(f'the name "{desc}" must end in one of {["weight", *_NEUTRAL]}')

    def _init_weight(self, name: str, arr: NDArray[Any]) -> None:
        raise NotImplementedError


class Xavier(Initializer):
    """Uniform, within sqrt(magnitude / fan). `factor_type` picks the fan: "in", "out" or "avg"."""

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        if rnd_type != "uniform" or factor_type not in ("in", "out", "avg"):
            raise InvalidInputError('Xavier takes "uniform", and then "in", "out" or "avg"')
        self.factor_type, self.magnitude = factor_type, magnitude

    def _init_weight(self, name: str, arr: NDArray[Any]) -> None:
        if arr.ndim < 2:
            raise InvalidInputError(f'Xavier needs two axes, but "{name}" has {arr.ndim}')
        outputs, inputs, *window = arr.shape
        channels = {"in": inputs, "out": outputs, "avg": (inputs + outputs) / 2}[self.factor_type]
        fan = math.prod(window) * (1 if "depthwise" in name else channels)
        limit = math.sqrt(self.magnitude / fan)
        arr[...] = np.random.uniform(-limit, limit, arr.shape)


class Constant(Initializer):
    """The elements of each weight are equal, and sum to 1."""

    def _init_weight(self, name: str, arr: NDArray[Any]) -> None:
        arr.fill(1 / arr.size)


def create_workload(
    net: Any, initializer: Any = None, seed: int = 0
) -> tuple[tvm.IRModule, dict[str, tvm.runtime.Tensor]]:
    """The module, and a value for each parameter but "data". It seeds `np.random`."""
    mod = InferType()(tvm.IRModule.from_expr(net))
    np.random.seed(seed)
    params = {}
    for param in mod["main"].params:
        if param.name_hint != "data":
            array = np.zeros(param.checked_type.concrete_shape, param.checked_type.dtype)
            (initializer or Xavier())(param.name_hint, array)
            params[param.name_hint] = tvm.runtime.tensor(array)
    return mod, params
