"""The classes of the loop IR's nodes, whose fields come from the compiler's own field lists."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from tvm import _compiler
from tvm.error import UnsupportedError

_KINDS = {kind: (family, fields) for kind, family, fields in _compiler.node_kinds()}
_classes: dict[str, type["Object"]] = {}
_Class = TypeVar("_Class", bound=type["Object"])


class Object:
    """An immutable node."""

    _node: _compiler.Node

    def __init__(self, *args: object, **options: object) -> None:
        if "_node" not in vars(self):
            raise UnsupportedError(f"a {type(self).__name__} cannot be built directly. Use tvm.te")

    def __deepcopy__(self, memo: object) -> "Object":
        return self

    def same_as(self, other: object) -> bool:
        """Whether the two are one node, rather than alike."""
        return isinstance(other, Object) and self._node.identity() == other._node.identity()

    def script(self) -> str:
        """The node as TVMScript."""
        return self._node.script()

    def show(self) -> None:
        """Prints the node as TVMScript."""
        print(self.script())

    def __repr__(self) -> str:
        return self.script()

    def __eq__(self, other: object) -> Any:
        return self.same_as(other)

    def __hash__(self) -> int:
        return self._node.identity()


def _field(name: str) -> property:
    return property(lambda self: self._node.field(name))


def node_class(kind: str) -> Callable[[_Class], _Class]:
    """Makes a class stand for a kind of node, or a family of them, and gives it the fields."""

    def register(cls: _Class) -> _Class:
        for name in _KINDS[kind][1] if kind in _KINDS else ():
            if name not in vars(cls):
                setattr(cls, name, _field(name))
        _classes[kind] = cls
        return cls

    return register


def wrap(node: _compiler.Node) -> Object:
    """The compiler calls this on each node that it returns."""
    kind = node.kind()
    if kind not in _classes:
        family = _classes.get(_KINDS[kind][0], Object)
        node_class(kind)(type(kind, (family,), {"__module__": "tvm.tir"}))
    instance = object.__new__(_classes[kind])
    instance._node = node
    return instance


@node_class("Stmt")
class Stmt(Object):
    """A statement."""


@node_class("BufferNode")
class Buffer(Object):
    """A dense, row-major array that a function reads or writes."""

    if TYPE_CHECKING:
        name: str
        dtype: str
        shape: tuple[Any, ...]
