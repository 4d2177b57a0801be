"""Tuples, shapes, numbers and objects among a function's inputs and outputs.

As with sequences, the names of its tensors say what they stand for.
"""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tvm._runtime import Tensor
from tvm.error import InvalidInputError
from tvm.runtime._objects import object_of, ticket_for
from tvm.runtime._tensor import empty

_NAME = re.compile(
    r"(.*?)((?: \(relax item \d+\))*)(?: \(relax (shape|number|object|empty tuple)\))?", re.DOTALL
)


class ShapeTuple(tuple[int, ...]):
    """A shape, as an argument or a result."""

    def __new__(cls, shape: Iterable[int] = ()) -> ShapeTuple:
        return super().__new__(cls, map(operator.index, shape))


class Leaf(NamedTuple):
    """One tensor of a value."""

    path: tuple[int, ...]
    """Its position in each tuple around it, outermost first."""
    kind: str | None
    dtype: str


def split_name(name: str, dtype: str) -> tuple[str, Leaf]:
    """The name of the value that a tensor belongs to, and its place in that."""
    match = _NAME.fullmatch(name)
    assert match
    return match[1], Leaf(tuple(map(int, re.findall(r"\d+", match[2]))), match[3], dtype)


def flattened(value: Any, leaves: Sequence[Leaf], subject: str, depth: int = 0) -> list[Any]:
    """A tensor for each leaf."""
    if len(leaves[0].path) == depth:
        return [_as_tensor(value, leaves[0], subject)]
    items = _items(leaves, depth)
    _require_tuple(value, len(items), subject)
    return [
        tensor
        for number, item in enumerate(items)
        for tensor in flattened(value[number], item, f"item {number} of {subject}", depth + 1)
    ]


def nested(
    tensors: Iterator[Tensor],
    leaves: Sequence[Leaf],
    convert: Callable[[Tensor], Any],
    depth: int = 0,
) -> Any:
    """The value that the next few of `tensors` stand for."""
    if len(leaves[0].path) > depth:
        return tuple(nested(tensors, item, convert, depth + 1) for item in _items(leaves, depth))
    tensor = next(tensors)
    match leaves[0].kind:
        case "shape":
            return ShapeTuple(tensor.numpy().tolist())
        case "number":
            return tensor.numpy().item()
        case "object":
            return object_of(tensor)
        case "empty tuple":
            return ()
    return convert(tensor)


def _items(leaves: Sequence[Leaf], depth: int) -> list[list[Leaf]]:
    return [list(item) for _, item in itertools.groupby(leaves, lambda leaf: leaf.path[depth])]


def _require_tuple(value: Any, length: int, subject: str) -> None:
    if not isinstance(value, tuple | list):
        raise InvalidInputError(f"{subject} must be a tuple, but is a {type(value).__name__}")
    if len(value) != length:
        raise InvalidInputError(f"{subject} must have {length} items, but has {len(value)}")


def _as_tensor(value: Any, leaf: Leaf, subject: str) -> Any:
    try:
        match leaf.kind:
            case "shape":
                return np.array(ShapeTuple(value), np.int64)
            case "object":
                return ticket_for(value)
            case "number":
                dtype = empty([0], leaf.dtype).numpy().dtype
                is_integer = dtype.kind in "iu"
                number = operator.index(value) if is_integer else float(value)
                return np.array(number, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        wanted = "a shape" if leaf.kind == "shape" else f"a number of type {leaf.dtype}"
        raise InvalidInputError(f"{subject} must be {wanted}: {error}") from None
    if leaf.kind == "empty tuple":
        _require_tuple(value, 0, subject)
        return empty([0], leaf.dtype)
    return np.asarray(value) if isinstance(value, np.generic) else value
