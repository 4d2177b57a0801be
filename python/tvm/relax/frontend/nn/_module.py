"""The base of models and layers, and the containers of them."""

from __future__ import annotations

from collections import OrderedDict, UserDict, UserList
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import IRModule
from tvm.relax.frontend.nn._effects import Effect
from tvm.relax.frontend.nn._exporter import Exporter
from tvm.relax.frontend.nn._jit import CompiledModel
from tvm.relax.frontend.nn._tensor import Parameter


class Module:
    """Its parameters are those among its attributes, and those of the modules among them."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(self, "forward"):
            raise NotImplementedError(f"{type(self).__name__} has no method forward")
        return self.forward(*args, **kwargs)

    def _members(self) -> Iterable[tuple[Any, Any]]:
        return vars(self).items()

    def _set_member(self, key: Any, member: Any) -> None:
        setattr(self, key, member)

    def _named_effects(self, prefix: str = "") -> Iterator[tuple[str, Effect]]:
        for name, member in self._members():
            if isinstance(member, Effect):
                yield f"{prefix}{name}", member
            elif isinstance(member, Module):
                yield from member._named_effects(f"{prefix}{name}.")

    def named_parameters(self, prefix: str = "") -> Iterator[tuple[str, Parameter]]:
        for name, member in self._members():
            if isinstance(member, Parameter):
                yield f"{prefix}{name}", member
            elif isinstance(member, Module):
                yield from member.named_parameters(f"{prefix}{name}.")

    def parameters(self) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters())

    def state_dict(
        self, *, prefix: str = "", destination: dict[str, Parameter] | None = None
    ) -> dict[str, Parameter]:
        entries = OrderedDict() if destination is None else destination
        entries.update(self.named_parameters(prefix))
        return entries

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True
    ) -> tuple[list[str], list[str]]:
        """Takes parameters or arrays. Gives the names that are missing, and the unexpected ones."""
        own = self.state_dict()
        missing = [name for name in own if name not in state_dict]
        unexpected = [name for name in state_dict if name not in own]
        if strict and (missing or unexpected):
            raise KeyError(f"the state lacks {missing}, and the model has no {unexpected}")
        for name in (each for each in own if each in state_dict):
            value = state_dict[name]
            data = value.data if isinstance(value, Parameter) else value
            if data is None:
                raise InvalidInputError(f'the parameter "{name}" of the state has no data')
            try:
                own[name].data = data
            except InvalidInputError as error:
                raise InvalidInputError(f'"{name}": {error}') from None
        return missing, unexpected

    def to(self, dtype: str | None = None) -> None:
        """Changes the dtype of every parameter, and each module's own attribute `dtype`."""
        for _, member in self._members():
            if isinstance(member, Module | Parameter | Effect):
                member.to(dtype=dtype)
        if dtype is not None and isinstance(getattr(self, "dtype", None), str):
            self.dtype = dtype

    def export_tvm(self, spec: Any, debug: bool = False, allow_extern: bool = False) -> Any:
        """A module with a function for each method in `spec`, and the named parameters.

        With `allow_extern`, also the list of external modules, which is empty. With `debug`,
        the first of the model's effects is an `IOEffect`.
        """
        exporter = Exporter(self, spec, embeds_weights=False, has_io=debug)
        mod: IRModule = exporter.export()
        return (mod, exporter.parameters, []) if allow_extern else (mod, exporter.parameters)

    def jit(
        self,
        spec: Any,
        device: Any = "cpu",
        pipeline: Any = "default_build",
        out_format: str = "torch",
        debug: bool = False,
    ) -> CompiledModel:
        """Compiles the methods in `spec`, with the data that the parameters have now."""
        if out_format != "torch":
            raise UnsupportedError(f'out_format is {out_format!r}, but can only be "torch"')
        return CompiledModel(
            Exporter(self, spec, embeds_weights=True, has_io=debug), device, pipeline
        )


class _List(Module, UserList[Any]):
    __hash__ = Module.__hash__  # type: ignore[assignment]

    def _members(self) -> Iterable[tuple[Any, Any]]:
        return enumerate(self)

    def _set_member(self, key: Any, member: Any) -> None:
        self[key] = member


class _Dict(Module, UserDict[str, Any]):
    __hash__ = Module.__hash__

    def _members(self) -> Iterable[tuple[Any, Any]]:
        return self.items()

    def _set_member(self, key: Any, member: Any) -> None:
        self[key] = member


class ModuleList(_List):
    """Called, it applies its modules in turn."""

    def __init__(self, modules: Iterable[Module] = ()) -> None:
        super().__init__(list(modules))

    @property
    def modules(self) -> list[Any]:
        return self.data

    def forward(self, x: Any) -> Any:
        for module in self:
            x = module(x)
        return x


class ParameterList(_List):
    def __init__(self, params: Iterable[Parameter] | None = None) -> None:
        super().__init__(list(params or ()))


class ModuleDict(_Dict):
    def __init__(self, modules: Mapping[str, Module] | None = None) -> None:
        super().__init__(modules)


class ParameterDict(_Dict):
    def __init__(self, params: Mapping[str, Parameter] | None = None) -> None:
        super().__init__(params)
