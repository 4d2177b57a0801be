"""Relay's types."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any as Anything

from tvm.error import InvalidInputError


class Any:
    """A dimension that is known only when the function runs."""

    def __repr__(self) -> str:
        return "?"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Any)

    def __hash__(self) -> int:
        return 0


@dataclass(frozen=True, init=False)
class TensorType:
    shape: tuple[int | Any, ...]
    dtype: str

    def __init__(self, shape: Iterable[Anything], dtype: str = "float32") -> None:
        try:
            sizes = tuple(x if isinstance(x, Any) else operator.index(x) for x in shape)
        except TypeError:
            raise InvalidInputError(f"a shape holds integers and relay.Any(): {shape!r}") from None
        vars(self).update(shape=sizes, dtype=str(dtype))

    @property
    def concrete_shape(self) -> tuple[int | Any, ...]:
        if Any() in self.shape:
            raise InvalidInputError(f"the shape of {self} is not concrete")
        return self.shape

    def __repr__(self) -> str:
        return f"Tensor[{self.shape}, {self.dtype}]"


@dataclass(frozen=True, init=False)
class TupleType:
    fields: tuple["TensorType | TupleType", ...]

    def __init__(self, fields: Iterable["TensorType | TupleType"]) -> None:
        vars(self).update(fields=tuple(fields))


Type = TensorType | TupleType
