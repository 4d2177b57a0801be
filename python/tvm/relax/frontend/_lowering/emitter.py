"""What every importer's converters write a graph with."""

from collections.abc import Sequence
from typing import Any

from tvm._compiler import GraphBuilder, GraphValue, SymbolicSize, larger_size
from tvm.error import InvalidInputError

MAX_RANK = 64
MAX_SIZE = 2**40
"""The largest dimension of any tensor."""

Size = int | SymbolicSize


class Emitter:
    def __init__(self, builder: GraphBuilder) -> None:
        self.builder = builder

    def emit(self, operator: str, *inputs: GraphValue, **attributes: Any) -> GraphValue:
        """A tuple of attributes is fixed integers, and a list is sizes that may be symbolic."""
        (result,) = self.builder.emit(operator, inputs, **attributes)
        return result

    def cast(self, value: GraphValue, dtype: str) -> GraphValue:
        return value if value.dtype == dtype else self.emit("cast", value, dtype=dtype)

    def reshape(self, value: GraphValue, shape: Sequence[Size]) -> GraphValue:
        return self.emit("reshape", value, shape=list(shape))

    def sizes(self, tensor: GraphValue, minimum: int = 0) -> list[Size]:
        """The elements of a tensor of integers, which are symbols if only a call knows them."""
        return in_range(self.builder.elements(tensor, minimum), minimum)


def check_rank(rank: int, owner: str) -> None:
    """The builder does the same, but only once it is given a tensor."""
    if rank > MAX_RANK:
        raise InvalidInputError(f"{owner}: the rank {rank} is too large: the limit is {MAX_RANK}")


def in_range(sizes: list[Size], minimum: int) -> list[Size]:
    for size in sizes:
        if isinstance(size, int) and not minimum <= size <= MAX_SIZE:
            raise InvalidInputError(
                f"the value {size} in {sizes} is out of range: it must be from {minimum} to 2^40"
            )
    return sizes


def scalar(value: float, like: GraphValue) -> GraphValue:
    return GraphValue.scalar(like.dtype, value)


def smaller_size(a: Size, b: Size) -> Size:
    return 0 - larger_size(0 - a, 0 - b)


def product(sizes: Sequence[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def is_floating(dtype: str) -> bool:
    return "float" in dtype
