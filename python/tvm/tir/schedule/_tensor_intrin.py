"""The registry of what `Schedule.tensorize` can put in place of a loop nest."""

from __future__ import annotations

from dataclasses import dataclass

from tvm._compiler import PrimFunc
from tvm.error import InvalidInputError

_registry: dict[str, TensorIntrin] = {}


@dataclass(frozen=True, eq=False)
class TensorIntrin:
    """`desc` says in plain loops what `impl` computes from the same parameters."""

    __module__ = "tvm.tir"
    desc: PrimFunc
    impl: PrimFunc

    def __post_init__(self) -> None:
        for name, func in (("desc", self.desc), ("impl", self.impl)):
            if not isinstance(func, PrimFunc):
                raise InvalidInputError(f"TensorIntrin: {name} must be a PrimFunc, not {func!r}")
        if len(self.desc.params) != len(self.impl.params):
            raise InvalidInputError(
                f"TensorIntrin: desc has {len(self.desc.params)} parameters, "
                f"but impl has {len(self.impl.params)}"
            )

    @staticmethod
    def register(name: str, desc: PrimFunc, impl: PrimFunc, override: bool = False) -> None:
        """Makes the pair known by a name."""
        if name in _registry and not override:
            raise InvalidInputError(f"TensorIntrin {name!r} exists. Pass override=True")
        _registry[name] = TensorIntrin(desc, impl)

    @staticmethod
    def get(name: str, allow_missing: bool = False) -> TensorIntrin | None:
        """The pair that has this name."""
        if name not in _registry and not allow_missing:
            raise InvalidInputError(
                f"no TensorIntrin is registered as {name!r}. There are {sorted(_registry)}"
            )
        return _registry.get(name)
