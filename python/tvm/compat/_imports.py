"""Makes the table's modules importable, and adapts each of ours as it loads."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tvm.compat._attributes import ADAPTED_MODULES, adapt, refusal
from tvm.compat._entries import Missing
from tvm.compat._table import TABLE


def install() -> None:
    for name in ADAPTED_MODULES & sys.modules.keys():
        adapt(sys.modules[name])
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("tvm."):
            return None
        if name in ADAPTED_MODULES:
            return _adapting_spec(name, path)
        written_parent, _, child = name.rpartition(".")
        parent = sys.modules[written_parent].__name__
        entry = TABLE.get(parent, {}).get(child)
        if isinstance(entry, Missing):
            # `from tvm import x` would replace a ModuleNotFoundError's message with its own.
            raise ImportError(refusal(f"{parent}.{child}", entry), name=name)
        if isinstance(entry, str) and ":" not in entry:
            return _alias_spec(name, entry)
        if parent != written_parent and importlib.util.find_spec(f"{parent}.{child}"):
            return _alias_spec(name, f"{parent}.{child}")
        return None


class _AliasLoader:
    """The two names give one module, so its classes and state are never doubled."""

    def __init__(self, ours: str) -> None:
        self._ours = ours

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, stand_in: ModuleType) -> None:
        sys.modules[stand_in.__name__] = importlib.import_module(self._ours)


class _AdaptingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        adapt(module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)


def _alias_spec(name: str, ours: str) -> ModuleSpec:
    loader: Any = _AliasLoader(ours)
    return ModuleSpec(name, loader)


def _adapting_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    for finder in sys.meta_path:
        if not isinstance(finder, _Finder) and (spec := finder.find_spec(name, path)):
            loader: Any = _AdaptingLoader(spec.loader)
            spec.loader = loader
            return spec
    return None
