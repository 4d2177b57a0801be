"""Sequences, optionals and other such values among a function's inputs and outputs.

A compiled function takes and gives only tensors, and their names say which belong together.
Stored libraries depend on those names, and docs/model-format.md describes them.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tvm._runtime import Tensor
from tvm.error import InvalidInputError
from tvm.runtime._nesting import Leaf, flattened, nested, split_name
from tvm.runtime._tensor import as_tensor, empty

ELEMENTS = " (sequence elements)"
"""Starts with the elements of each item in turn."""
SHAPES = " (sequence shapes)"
"""A row for each item: its shape, and then -1 in the remaining columns."""
IS_PRESENT = " (is present)"
"""Comes before the tensors of an optional's content, which mean nothing if it is false."""
ALONE_IN_TUPLE = "output (alone in a tuple)"
"""The name of a sole output that Python gives in a tuple, as PyTorch's exported programs do."""


class ValueInfo(NamedTuple):
    """An input or an output, under the model's own name."""

    name: str
    dtype: str
    shape: tuple[int | str, ...]
    """Of a sequence, that of its table of shapes."""
    is_sequence: bool = False
    is_optional: bool = False
    leaves: tuple[Leaf, ...] = ()
    """Of a tuple, a shape or a number. The dtype and shape are then its first tensor's."""

    @property
    def is_tensor(self) -> bool:
        return not (self.is_sequence or self.is_optional or self.leaves)

    def to_tensors(self, value: Any) -> list[Any]:
        """Takes a list for a sequence, and None for an empty optional."""
        if self.leaves:
            return flattened(value, self.leaves, f'input "{self.name}"')
        flag = [np.asarray(value is not None)] if self.is_optional else []
        if self.is_optional and value is None:
            sizes = [size if isinstance(size, int) else 0 for size in self.shape]
            value = [] if self.is_sequence else empty(sizes, self.dtype)
        if self.is_sequence:
            return [*flag, *self._packed(value)]
        return [*flag, np.asarray(value) if isinstance(value, np.generic) else value]

    def from_tensors(
        self,
        tensors: Iterator[Tensor],
        convert: Callable[[Tensor], Any],
        convert_item: Callable[[NDArray[Any]], Any],
    ) -> Any:
        """The value that the next few of `tensors` stand for."""
        if self.leaves:
            return nested(tensors, self.leaves, convert)
        is_present = not self.is_optional or next(tensors).numpy()
        content = [next(tensors) for _ in range(1 + self.is_sequence)]
        if not is_present:
            return None
        if self.is_sequence:
            return list(map(convert_item, _unpacked(*map(as_array, content))))
        return convert(*content)

    def _packed(self, items: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        subject = f'input "{self.name}"'
        if not isinstance(items, list | tuple):
            raise InvalidInputError(f"{subject} must be a list, but is a {type(items).__name__}")
        shapes = np.full((len(items), int(self.shape[1])), -1, np.int64)
        elements = [empty([0], self.dtype).numpy()]
        for number, item in enumerate(items):
            array = as_tensor(item).numpy() if _is_foreign(item) else np.asarray(item)
            if array.dtype != elements[0].dtype:
                problem = f"must have dtype {self.dtype}, but has {array.dtype}"
                raise InvalidInputError(f"item {number} of {subject} {problem}")
            if array.ndim > shapes.shape[1]:
                problem = f"may have at most {shapes.shape[1]} dimensions, but has {array.ndim}"
                raise InvalidInputError(f"item {number} of {subject} {problem}")
            shapes[number, : array.ndim] = array.shape
            elements.append(array.ravel())
        return np.concatenate(elements), shapes


def group(tensors: Sequence[tuple[str, str, Sequence[int | str]]]) -> dict[int, ValueInfo]:
    """The values that (name, dtype, shape) tensors make up, by the position of their first."""
    values, position = {}, 0
    while position < len(tensors):
        if whole := _nested_value(tensors, position):
            values[position] = whole
            position += len(whole.leaves)
            continue
        name = without_suffix(tensors[position][0])
        names = [each[0] for each in tensors[position : position + 3]]
        is_optional = names[0] == name + IS_PRESENT and name in map(without_suffix, names[1:2])
        first = position + is_optional
        is_sequence = names[is_optional:][:2] == [name + ELEMENTS, name + SHAPES]
        last = first + is_sequence
        name = name if last > position else names[0]
        shape = tuple(tensors[last][2])
        values[position] = ValueInfo(name, tensors[first][1], shape, is_sequence, is_optional)
        position = last + 1
    return values


def _nested_value(
    tensors: Sequence[tuple[str, str, Sequence[int | str]]], first: int
) -> ValueInfo | None:
    """The tuple, shape or number that begins there, if one does."""
    name, leaf = split_name(*tensors[first][:2])
    if name == tensors[first][0]:
        return None
    leaves = [leaf]
    for tensor in itertools.islice(tensors, first + 1, None) if leaf.path else ():
        owner, leaf = split_name(*tensor[:2])
        if owner != name or not leaf.path:
            break
        leaves.append(leaf)
    return ValueInfo(name, tensors[first][1], tuple(tensors[first][2]), leaves=tuple(leaves))


def without_suffix(name: str) -> str:
    return name.removesuffix(IS_PRESENT).removesuffix(ELEMENTS)


def as_array(tensor: Tensor) -> NDArray[Any]:
    """Shares its memory, if that is the host's."""
    return np.asarray(tensor) if tensor.device.type == "cpu" else tensor.numpy()


def _is_foreign(item: Any) -> bool:
    return hasattr(item, "__dlpack__") and not isinstance(item, np.ndarray)


def _unpacked(elements: NDArray[Any], shapes: NDArray[Any]) -> Iterator[NDArray[Any]]:
    start = 0
    for row in shapes.tolist():
        shape = [size for size in row if size >= 0]
        end = start + math.prod(shape)
        yield elements[start:end].reshape(shape)
        start = end
