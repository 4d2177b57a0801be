"""The base of Relax's syntax. A class lists its fields once, as annotations."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from tvm.error import InvalidInputError
from tvm.ir._serialization import serializable

_Self = TypeVar("_Self", bound="Node")


class Node:
    """An immutable object, whose constructor takes its fields in their order."""

    _fields: ClassVar[tuple[str, ...]] = ()
    span: Any = None
    """Where it came from. It takes no part in equality."""

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(name for name in inspect.get_annotations(cls) if name[0] != "_")
        if "_saved_kind" not in vars(cls):
            serializable(f"relax.{cls.__name__}")(cls)

    def _assign(self, *values: Any, span: Any = None) -> None:
        vars(self).update(zip(self._fields, values, strict=True), span=span)

    def _saved_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    @classmethod
    def _from_saved_fields(cls, **fields: Any) -> Any:
        if fields.keys() != set(cls._fields):
            raise InvalidInputError(f"a {cls.__name__} has the fields {list(cls._fields)}")
        return cls(*(fields[name] for name in cls._fields))

    def _with(self: _Self, **changes: Any) -> _Self:
        """The node with other fields, or itself if they are the same objects."""
        fields = self._saved_fields()
        if all(_is_same(fields[name], value) for name, value in changes.items()):
            return self
        node: _Self = self._from_saved_fields(**(fields | changes))
        vars(node)["span"] = self.span
        return node

    def _map(self: _Self, function: Callable[[Any], Any]) -> _Self:
        """With `function` of each field, or of each item of a field that has several."""
        fields = self._saved_fields()
        return self._with(**{name: _mapped(value, function) for name, value in fields.items()})

    def _parts(self) -> list[Any]:
        """What `_map` would pass to its function."""
        parts: list[Any] = []
        for value in self._saved_fields().values():
            parts += _items(value)
        return parts

    def _structural_equal(self, other: object, map_free_vars: bool = False) -> bool:
        from tvm.relax._structure import Structure

        return Structure(self).equals(Structure(other), map_free_vars)

    def _structural_hash(self) -> int:
        from tvm.relax._structure import Structure

        return int.from_bytes(Structure(self).digest[:8], "little")

    def same_as(self, other: object) -> bool:
        """Whether the two are one node, rather than alike."""
        return self is other

    def script(self, **options: Any) -> str:
        """The node as text."""
        from tvm.relax._printing import script

        return script(self, **options)

    def show(self, *style: Any, **options: Any) -> None:
        """Prints the node, without the data of large constants."""
        print(self.script(**{"show_meta": False, **options}))

    def __repr__(self) -> str:
        return self.script(show_meta=False)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed. Make a new one")

    def __copy__(self: _Self) -> _Self:
        return self

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self


class RelaxExpr(Node):
    """An expression of Relax. `struct_info`, or `ty`, is what is known of its value."""

    if TYPE_CHECKING:

        @property
        def struct_info(self) -> Any: ...

    @property
    def ty(self) -> Any:
        return self.struct_info

    @property
    def struct_info_(self) -> Any:
        return self.struct_info


@serializable("ir.Attrs")
class Attrs(Mapping[str, Any]):
    """Named values that do not change, which are both items and attributes."""

    def __init__(self, entries: Mapping[str, Any] | None = None) -> None:
        if not isinstance(entries, Mapping | None):
            raise InvalidInputError(f"attributes must be a dict, but are {entries!r}")
        self._entries = {str(key): _frozen(value) for key, value in (entries or {}).items()}

    def __getitem__(self, key: str) -> Any:
        return self._entries[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._entries:
            raise AttributeError(f"there is no attribute {name!r}")
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self._entries)

    def _saved_fields(self) -> dict[str, Any]:
        return {"entries": self._entries}

    @classmethod
    def _from_saved_fields(cls, entries: Any) -> Attrs:
        return cls(entries)


def _frozen(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    return Attrs(value) if isinstance(value, dict) else value


def _items(value: Any) -> list[Any]:
    if not isinstance(value, tuple | Attrs):
        return [value]
    items = value.values() if isinstance(value, Attrs) else value
    return [each for item in items for each in _items(item)]


def _mapped(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, tuple):
        items = tuple(_mapped(item, function) for item in value)
        return value if _is_same(value, items) else items
    if isinstance(value, Attrs):
        old = tuple(value.values())
        new = _mapped(old, function)
        return value if new is old else Attrs(dict(zip(value, new, strict=True)))
    return function(value)


def _is_same(old: Any, new: Any) -> bool:
    if isinstance(old, tuple) and isinstance(new, tuple | list) and len(old) == len(new):
        return all(a is b for a, b in zip(old, new, strict=True))
    return old is new
