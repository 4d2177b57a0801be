"""Sequences and optionals. They exist only in the importer, and the graph IR sees their tensors."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError

ItemShape = tuple[int | None, ...] | None
"""The sizes that all items of a sequence share, or None if they may not even share a rank."""


@dataclass(frozen=True)
class ListedSequence:
    """One whose length is known at compile time. It costs nothing at run time."""

    item_dtype: str
    items: tuple[GraphValue, ...] = ()

    @property
    def dtype(self) -> str:
        return f"seq({self.item_dtype})"


@dataclass(frozen=True)
class PackedSequence:
    """One of any length. `elements` and `shapes` are laid out as in `tvm.runtime._containers`."""

    elements: GraphValue
    shapes: GraphValue
    offsets: GraphValue
    """Where each item starts among the elements, and then where the last ends."""
    item_shape: ItemShape

    @property
    def item_dtype(self) -> str:
        return self.elements.dtype

    @property
    def dtype(self) -> str:
        return f"seq({self.item_dtype})"


SequenceValue = ListedSequence | PackedSequence


@dataclass(frozen=True)
class OptionalValue:
    content_dtype: str
    content: GraphValue | SequenceValue | None = None
    is_present: GraphValue | None = None
    """Set if only a call knows. Where it is false, the content means nothing."""

    @property
    def dtype(self) -> str:
        return f"optional({self.content_dtype})"


Value = GraphValue | SequenceValue | OptionalValue


def as_tensor(value: Value, role: str) -> GraphValue:
    if isinstance(value, SequenceValue | OptionalValue):
        raise InvalidInputError(f"{role} must be a tensor, but is a {value.dtype}")
    return value


def structure_of(value: Value | None) -> Hashable:
    """All that is known of a value but the sizes of its tensors."""
    if isinstance(value, ListedSequence):
        return value.dtype, *map(structure_of, value.items)
    if isinstance(value, PackedSequence):
        return "packed", value.dtype, value.item_shape
    if isinstance(value, OptionalValue):
        return value.dtype, value.is_present is None, structure_of(value.content)
    return None if value is None else (value.dtype, value.rank)


def tensors_of(values: Iterable[Value | None]) -> list[GraphValue]:
    tensors: list[GraphValue] = []
    for value in values:
        if isinstance(value, ListedSequence):
            tensors += value.items
        elif isinstance(value, PackedSequence):
            tensors += value.elements, value.shapes, value.offsets
        elif isinstance(value, OptionalValue):
            tensors += tensors_of([value.content, value.is_present])
        elif value is not None:
            tensors.append(value)
    return tensors


def with_tensors(values: Iterable[Value], tensors: Iterator[GraphValue]) -> list[Value]:
    """The same structures around the next few of `tensors`."""

    def refilled(value: GraphValue | SequenceValue) -> GraphValue | SequenceValue:
        if isinstance(value, ListedSequence):
            return replace(value, items=tuple(next(tensors) for _ in value.items))
        if isinstance(value, PackedSequence):
            return PackedSequence(next(tensors), next(tensors), next(tensors), value.item_shape)
        return next(tensors)

    def optional(value: OptionalValue) -> OptionalValue:
        content = value.content and refilled(value.content)
        return replace(value, content=content, is_present=value.is_present and next(tensors))

    return [optional(x) if isinstance(x, OptionalValue) else refilled(x) for x in values]
