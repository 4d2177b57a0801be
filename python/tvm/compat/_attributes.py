"""Gives a module, and its classes, the names that the table lists for them."""

import functools
import inspect
from importlib.machinery import PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from tvm.compat._entries import Entry, Missing, Wrapped
from tvm.compat._table import TABLE

_MANUAL = "See docs/from-apache-tvm.md"

ADAPTED_MODULES = {owner.partition(":")[0] for owner in TABLE}


def adapt(module: ModuleType) -> None:
    """It imports nothing: each name is resolved when it is used."""
    for owner, entries in TABLE.items():
        module_name, _, class_name = owner.partition(":")
        if module_name != module.__name__:
            continue
        holder = getattr(module, class_name) if class_name else module
        for name, entry in entries.items():
            if isinstance(entry, Wrapped):
                _wrap(holder, name, entry.adapter)
            elif class_name:
                setattr(holder, name, _Member(f"{class_name}.{name}", entry))
        if not class_name:
            _extend_lookup(module, entries)


def refusal(name: str, entry: Missing) -> str:
    return f"libtvm does not offer Apache TVM's {_as_users_write(name)}. {entry.nearest}. {_MANUAL}"


def _as_users_write(name: str) -> str:
    return name.replace("compat._", "")


def _wrap(holder: Any, name: str, adapter: str) -> None:
    ours = getattr(holder, name)

    @functools.wraps(ours)
    def adapted(*args: Any, **kwargs: Any) -> Any:
        return resolve_name(adapter)(ours, *args, **kwargs)

    is_bound = isinstance(inspect.getattr_static(holder, name), staticmethod | classmethod)
    setattr(holder, name, staticmethod(adapted) if is_bound else adapted)


class _Member:
    def __init__(self, name: str, entry: str | Missing) -> None:
        self._name, self._entry = name, entry

    def __get__(self, instance: Any, owner: type) -> Any:
        if isinstance(self._entry, Missing):
            raise AttributeError(refusal(self._name, self._entry))
        if self._entry.isidentifier():
            return getattr(owner if instance is None else instance, self._entry)
        return resolve_name(self._entry).__get__(instance, owner)


def _extend_lookup(module: ModuleType, entries: dict[str, Entry]) -> None:
    own_lookup = vars(module).get("__getattr__")

    def lookup(name: str) -> Any:
        entry = entries.get(name)
        if isinstance(entry, Missing):
            raise AttributeError(refusal(f"{module.__name__}.{name}", entry))
        if isinstance(entry, str):
            return resolve_name(entry)
        try:
            if own_lookup:
                return own_lookup(name)
        except AttributeError as error:
            # Anything but Python's own words is advice, or a fault in a module that was loading.
            if not str(error).endswith(f"has no attribute {name!r}"):
                raise
        raise AttributeError(_unknown(module, name, entries))

    vars(module)["__getattr__"] = lookup


def _unknown(module: ModuleType, name: str, entries: dict[str, Entry]) -> str:
    message = f"module {_as_users_write(module.__name__)!r} has no attribute {name!r}"
    if name.startswith("_"):
        return message
    if PathFinder.find_spec(name, vars(module).get("__path__", [])):
        return f"{message} until you import {_as_users_write(module.__name__)}.{name}"
    from difflib import get_close_matches

    aliases = [alias for alias, entry in entries.items() if isinstance(entry, str)]
    matches = get_close_matches(name, [*getattr(module, "__all__", ()), *aliases], n=1)
    nearest = "".join(f" The nearest name is {match!r}." for match in matches)
    return f"{message}. If Apache TVM has it, libtvm does not offer it.{nearest} {_MANUAL}"
