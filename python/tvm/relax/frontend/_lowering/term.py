"""Tensors with arithmetic, for converters that spell out a formula."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import Emitter, Size, is_floating


def _binary(operator: str, reflected: bool = False) -> Callable[[Term, Operand], Term]:
    def method(self: Term, other: Operand) -> Term:
        terms = [self, self.like(other)]
        dtype = (self if is_floating(self.dtype) else terms[1]).dtype
        first, second = (term.cast(dtype) for term in (terms[::-1] if reflected else terms))
        return first.apply(operator, second)

    return method


@dataclass(frozen=True)
class Term:
    """A number or a size beside a term takes its type. Integers beside floats are converted."""

    node: Emitter
    value: GraphValue

    @staticmethod
    def of(node: Emitter, number: float | Size, dtype: str = "int64") -> Term:
        if isinstance(number, float) or (isinstance(number, int) and abs(number) < 2**53):
            return Term(node, GraphValue.scalar(dtype, number))
        return Term(node, node.builder.from_elements([number], [])).cast(dtype)

    @staticmethod
    def count(node: Emitter, count: Size, axis: int = 0, rank: int = 1) -> Term:
        """0, 1, 2, ... along `axis`, in a tensor of this rank whose other sizes are 1."""
        numbers = Term.of(node, 0).apply("arange", Term.of(node, 1), count=[count])
        return numbers.reshape([1] * axis + [count] + [1] * (rank - 1 - axis))

    @property
    def dtype(self) -> str:
        return self.value.dtype

    @property
    def shape(self) -> list[Size]:
        return self.value.shape

    def like(self, other: Operand) -> Term:
        return other if isinstance(other, Term) else Term.of(self.node, other, self.dtype)

    def apply(self, operator: str, *others: Term, **attributes: Any) -> Term:
        values = [other.value for other in others]
        return Term(self.node, self.node.emit(operator, self.value, *values, **attributes))

    def cast(self, dtype: str) -> Term:
        return Term(self.node, self.node.cast(self.value, dtype))

    def reshape(self, shape: Sequence[Size]) -> Term:
        return self.apply("reshape", shape=list(shape))

    def transpose(self, *axes: int) -> Term:
        return self.apply("transpose", axes=axes)

    def part(self, axis: int, begin: Size, extent: Size, step: Size = 1) -> Term:
        """A slice of one axis, which the caller keeps inside it."""
        rank, shape = self.value.rank, self.shape
        begins: list[Size] = [0] * rank
        steps: list[Size] = [1] * rank
        begins[axis], shape[axis], steps[axis] = begin, extent, step
        return self.apply("slice", begins=begins, extents=shape, steps=steps)

    def size(self, minimum: int = 0) -> Size:
        """The only element, as a size."""
        return self.node.sizes(self.cast("int64").reshape([]).value, minimum)[0]

    def where(self, condition: Term, otherwise: Operand) -> Term:
        return condition.apply("where", self, self.like(otherwise))

    def __abs__(self) -> Term:
        return self.apply("abs")

    __add__ = __radd__ = _binary("add")
    __mul__ = __rmul__ = _binary("multiply")
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", reflected=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", reflected=True)
    __floordiv__, __mod__ = _binary("floor_divide"), _binary("floor_mod")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __and__, __or__ = _binary("and"), _binary("or")
    equals = _binary("equal")
    at_least, at_most = _binary("maximum"), _binary("minimum")


Operand = Term | float | Size


def is_same_size(a: Size, b: Size) -> bool:
    """Whether they are equal in every call."""
    return a - b == 0


def real_dtype(dtype: str) -> str:
    """The type in which to interpolate between values of this one."""
    return "float64" if dtype in ("float64", "int32", "uint32", "int64", "uint64") else "float32"
