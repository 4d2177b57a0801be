"""The classes of the loop IR's nodes, whose fields come from the compiler's own field lists."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError

if TYPE_CHECKING:
    from tvm.tir._expr import PrimExpr

FIELDS = {kind: fields for kind, _, fields in _compiler.node_kinds()}
_EXPRESSIONS = {kind for kind, family, _ in _compiler.node_kinds() if family == "PrimExpr"}
_classes: dict[str, type[Object]] = {}
_Class = TypeVar("_Class", bound="type[Object]")

# Passes recurse over nodes, and a deeper one could overflow the stack.
MOST_LEVELS = 2048
MOST_STATEMENT_LEVELS = MOST_LEVELS + 128  # With its expressions.
# A statement that is used twice is visited twice, so a few nodes could take for ever.
_MOST_STATEMENTS = 1 << 20


class Printable:
    """What can be shown as TVMScript, saved and copied, and never changes."""

    def script(self) -> str:
        raise NotImplementedError

    def show(self, *style: Any, **options: Any) -> None:
        """Prints TVMScript. Upstream's options only change how it looks, and have no effect."""
        print(self.script())

    def __repr__(self) -> str:
        return self.script()

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        from tvm.ir._serialization import load_json, save_json

        return load_json, (save_json(self),)


class Object(Printable):
    """An immutable node."""

    _node: _compiler.Node
    _statements = 0
    span = None

    def __init__(self, *args: object, **options: object) -> None:
        if "_node" not in vars(self):
            raise UnsupportedError(f"a {type(self).__name__} is built as one of its kinds")

    @classmethod
    def _class_for(cls, node: _compiler.Node) -> type[Object]:
        """Upstream has several classes for some kinds."""
        return cls

    @cached_property
    def _levels(self) -> int:
        return 1

    def same_as(self, other: object) -> bool:
        """Whether the two are one node, rather than alike."""
        return isinstance(other, Object) and self._node.identity() == other._node.identity()

    def script(self) -> str:
        """The node as TVMScript."""
        return self._node.script()

    def __eq__(self, other: object) -> Any:
        return self.same_as(other)

    def __hash__(self) -> int:
        return self._node.identity()


def field(name: str) -> Any:
    """A property for the compiler's field of that name."""
    return property(lambda self: self._node.field(name))


def node_class(kind: str) -> Callable[[_Class], _Class]:
    """Makes a class stand for a kind of node, and gives it the fields."""

    def register(cls: _Class) -> _Class:
        for name in FIELDS.get(kind, ()):
            if name not in vars(cls):
                setattr(cls, name, field(name))
        _classes[kind] = cls
        return cls

    return register


def wrap(node: _compiler.Node, cls: type[Object] | None = None) -> Any:
    """The compiler calls this on each node that it returns."""
    instance = object.__new__(cls or _classes[node.kind()]._class_for(node))
    instance._node = node
    return instance


def nodes_in(values: Any) -> Iterator[Object]:
    """The nodes among some fields' values."""
    for value in values:
        items = value if isinstance(value, tuple | list) else (value,)
        yield from (item for item in items if isinstance(item, Object))


def make(kind: str, /, **fields: Any) -> Any:
    """A node from the compiler's own fields, which it checks. Constants fold."""
    parts = list(nodes_in(fields.values()))
    # A sequence in a sequence is flattened.
    inner = (part._levels - (kind == "Sequence" == part._node.kind()) for part in parts)
    levels = 1 + max(inner, default=0)
    statements = 1 + sum(part._statements for part in parts)
    most_levels = MOST_LEVELS if kind in _EXPRESSIONS else MOST_STATEMENT_LEVELS
    if levels > most_levels:
        raise UnsupportedError(f"a {kind} is nested more than {most_levels} deep")
    if statements > _MOST_STATEMENTS:
        raise UnsupportedError(f"a {kind} holds more than {_MOST_STATEMENTS} statements")
    node = _compiler.make_node(kind, fields)
    if node._node.kind() != kind:
        return node  # It was folded, and is measured if need be.
    node._levels = levels
    if isinstance(node, Stmt):
        node._statements = statements
    return node


class Stmt(Object):
    """A statement."""

    @cached_property
    def _levels(self) -> int:
        return _compiler.measure(self)[0]

    @cached_property
    def _statements(self) -> int:  # type: ignore[override]
        return _compiler.measure(self)[1]

    def _as_part(self) -> Stmt:
        """What stands for it inside another statement."""
        return self


class _Scope(str):
    """Upstream's `scope` is a method."""

    def __call__(self) -> str:
        return str(self)


def _access() -> Any:
    """That module needs expressions, which need this one."""
    from tvm.tir import _buffer

    return _buffer


@node_class("BufferNode")
class Buffer(Object):
    """A dense, row-major array that a function reads or writes."""

    READ, WRITE = 1, 2
    strides: Sequence[Any] = ()  # As they were declared.
    _address: PrimExpr | None = None  # Where it was declared to be.
    _is_dense = True  # A name for part of another may not be.
    _broadcasts = False  # Whether any index into an axis of one element means that element.
    __iter__ = None

    if TYPE_CHECKING:
        name: str
        dtype: str
        shape: tuple[Any, ...]

    @cached_property
    def _levels(self) -> int:
        return 1 + max((extent._levels for extent in self.shape), default=0)

    @property
    def scope(self) -> _Scope:
        return _Scope(self._node.field("scope"))

    @property
    def elem_offset(self) -> Any:
        """Zero, since `data` is the address of the first element."""
        return _access().as_index(0)

    @property
    def data(self) -> Any:
        """The address of the first element."""
        return _access().data_of(self)

    @property
    def flat(self) -> Any:
        """The elements in row-major order, under one index."""
        return _access().FlatView(self)

    def __getitem__(self, indices: Any) -> Any:
        """An element, or a region if any index is a slice."""
        return _access().subscript(self, indices)

    def vload(self, begin: Any, dtype: Any = None, predicate: Any = None) -> Any:
        """The element at `begin`, or as many from there on as `dtype` has lanes."""
        return _access().vload(self, begin, dtype, predicate)

    def vstore(self, begin: Any, value: Any, predicate: Any = None) -> Stmt:
        """Stores each lane of `value`, from `begin` on."""
        stored: Stmt = _access().vstore(self, begin, value, predicate)
        return stored

    def access_ptr(
        self,
        access_mask: Any,
        ptr_type: str = "handle",
        content_lanes: int = 1,
        offset: Any = 0,
        extent: Any = None,
    ) -> Any:
        """The address of the element that is `offset` after the first."""
        if ptr_type != "handle" or content_lanes != 1:
            raise InvalidInputError("access_ptr: ptr_type and content_lanes are not supported")
        return _access().advanced(self.data, offset, self.dtype)

    def _of_scalars(self) -> Buffer:
        """The same memory, with the lanes of any vectors as one more axis."""
        return self

    def _locate(self, indices: list[PrimExpr]) -> tuple[Buffer, list[PrimExpr]]:
        """Where an element is stored. A buffer may be a name for part of another."""
        return self, _access().broadcast_indices(self, indices)
