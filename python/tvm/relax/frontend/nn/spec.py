"""Says which methods of a model to export, and what they take."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tvm.error import InvalidInputError, UnsupportedError

__all__ = ["Int", "MethodSpec", "ModuleSpec", "Tensor", "Tuple"]

_MODES = ("plain", "packed", "none")


@dataclass
class Int:
    """An integer. The method gets a size, and the compiled function takes a shape of one."""


@dataclass
class Tensor:
    """A string in the shape names a size."""

    shape: Sequence[int | str]
    dtype: str


@dataclass
class Tuple:
    """A tuple or a list of the others."""

    name: str
    elements: Sequence[Any]


@dataclass
class MethodSpec:
    """`param_mode` says whether the weights follow the arguments, as one tuple, or not at all."""

    method: Any
    arg_names: list[str]
    arg_specs: list[Any]
    param_mode: str = "plain"
    effect_mode: str = "plain"

    def __post_init__(self) -> None:
        for name, mode in (("param_mode", self.param_mode), ("effect_mode", self.effect_mode)):
            if mode not in _MODES:
                raise InvalidInputError(f"{name} is {mode!r}, but must be one of {_MODES}")

    @staticmethod
    def from_raw(spec: Any, method: Any) -> MethodSpec:
        """From a dict with an entry for each argument, and perhaps the modes under "$"."""
        if isinstance(spec, MethodSpec):
            return spec
        if not isinstance(spec, Mapping):
            raise InvalidInputError(f"a method's spec must be a dict, not {spec!r}")
        parameters = inspect.signature(method).parameters
        if unknown := [name for name in spec if name != "$" and name not in parameters]:
            raise InvalidInputError(f"the spec has {unknown[0]}, which the method does not take")
        for name, parameter in parameters.items():
            if name not in spec and parameter.default is parameter.empty:
                raise InvalidInputError(f"the spec lacks the argument {name}")
        modes = spec.get("$", {})
        if unknown := [key for key in modes if key not in ("param_mode", "effect_mode")]:
            raise InvalidInputError(f'the spec\'s "$" cannot have {unknown[0]}')
        names = [name for name in parameters if name in spec]
        return MethodSpec(method, names, [_checked(spec[name], name) for name in names], **modes)


def _checked(spec: Any, name: str) -> Any:
    if spec in (Int, int, "int"):
        return Int()
    if isinstance(spec, list | tuple | Tuple):
        elements = spec.elements if isinstance(spec, Tuple) else spec
        checked = (_checked(each, f"{name}_{index}") for index, each in enumerate(elements))
        return Tuple(name, list(checked) if isinstance(elements, list) else tuple(checked))
    if not isinstance(spec, Int | Tensor):
        raise UnsupportedError(f"the spec of {name} is {spec!r}, not a Tensor, an Int or a tuple")
    return spec


@dataclass
class ModuleSpec:
    module: Any
    method_names: list[str]
    method_specs: list[MethodSpec]

    @staticmethod
    def from_raw(spec: Any, module: Any) -> ModuleSpec:
        """From a dict with the spec of each method."""
        if isinstance(spec, ModuleSpec):
            return spec
        if not isinstance(spec, Mapping):
            raise InvalidInputError(f"a spec must be a dict of methods, not {spec!r}")
        if unknown := [name for name in spec if not callable(getattr(module, name, None))]:
            raise InvalidInputError(f"{type(module).__name__} has no method {unknown[0]}")
        methods = [MethodSpec.from_raw(each, getattr(module, name)) for name, each in spec.items()]
        return ModuleSpec(module, list(spec), methods)
