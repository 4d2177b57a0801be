"""Sequences and optionals. They exist only in the importer, and the graph IR sees their tensors.

So the length of a sequence, and whether an optional holds anything, must be known now.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tvm._compiler import GraphValue
from tvm.error import UnsupportedError


@dataclass(frozen=True)
class SequenceValue:
    item_dtype: str
    items: tuple[GraphValue, ...] = ()

    @property
    def dtype(self) -> str:
        return f"seq({self.item_dtype})"


@dataclass(frozen=True)
class OptionalValue:
    content_dtype: str
    content: GraphValue | SequenceValue | None = None

    @property
    def dtype(self) -> str:
        return f"optional({self.content_dtype})"


Value = GraphValue | SequenceValue | OptionalValue


def as_tensor(value: Value, role: str) -> GraphValue:
    if isinstance(value, SequenceValue | OptionalValue):
        raise UnsupportedError(f"{role} is a {value.dtype}, and only a tensor is supported there")
    return value


def structure_of(value: Value) -> str:
    """All that is known of a value but its tensors."""
    if isinstance(value, SequenceValue):
        return f"a {value.dtype} of length {len(value.items)}"
    if isinstance(value, OptionalValue):
        content = "nothing" if value.content is None else structure_of(value.content)
        return f"an {value.dtype} with {content}"
    return "a tensor"


def tensors_of(value: Value) -> list[GraphValue]:
    if isinstance(value, SequenceValue):
        return list(value.items)
    if isinstance(value, OptionalValue):
        return [] if value.content is None else tensors_of(value.content)
    return [value]


def with_tensors(value: Value, tensors: Iterator[GraphValue]) -> Value:
    """The same structure around the next few of `tensors`."""
    if isinstance(value, OptionalValue):
        content = value.content
        return value if content is None else replace(value, content=_refilled(content, tensors))
    return _refilled(value, tensors)


def _refilled(
    value: GraphValue | SequenceValue, tensors: Iterator[GraphValue]
) -> GraphValue | SequenceValue:
    if isinstance(value, SequenceValue):
        return replace(value, items=tuple(next(tensors) for _ in value.items))
    return next(tensors)
