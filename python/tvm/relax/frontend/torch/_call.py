"""What a converter sees of one call of an operator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Emitter, Size
from tvm.relax.frontend._lowering.randomness import Randomness
from tvm.relax.frontend._lowering.term import Operand, Term
from tvm.relax.frontend.torch._numbers import Symbols, in_our_names, size_of
from tvm.relax.frontend.torch._tensors import arithmetic_dtype, constant, dtype_of

Converter = Callable[..., Any]
"""Takes a Call, and then every argument of the operator's schema, by position.

A tensor is a Term, and so is a float that only a call knows. The result is converted to the type
that PyTorch inferred for it.
"""


@dataclass(frozen=True)
class Scope:
    """What the nodes of one graph share."""

    symbols: Symbols
    randomness: Randomness
    custom: Mapping[str, Callable[..., Any]]
    """The user's `custom_convert_map`."""
    trips: tuple[GraphValue, ...] = ()
    """The counter of each loop around the graph."""


class Call(Emitter):
    def __init__(self, builder: GraphBuilder, node: torch.fx.Node, scope: Scope) -> None:
        super().__init__(builder)
        self._node, self.scope = node, scope

    @property
    def dtype(self) -> str:
        """Of the first result. This is how PyTorch's rules of type promotion reach us."""
        result = self._node.meta["val"]
        return dtype_of((result[0] if isinstance(result, Sequence) else result).dtype)

    def example(self, index: int) -> Any:
        """The argument as PyTorch traced it."""
        argument = self._node.args[index]
        return argument.meta["val"] if isinstance(argument, torch.fx.Node) else argument

    def common_dtype(self) -> str:
        """The type in which the first two arguments are compared."""
        return dtype_of(torch.result_type(*(_stand_in(self.example(index)) for index in (0, 1))))

    def traced(self, number: Any) -> Size:
        """A stride or an offset of an example."""
        size = number if isinstance(number, int) else size_of(number.node.expr, self.scope.symbols)
        if size is None:
            formula = in_our_names(number, self.scope.symbols)
            raise UnsupportedError(f"it depends on {formula}, which is not known from the shapes")
        return size

    def term(self, operand: Operand, dtype: str) -> Term:
        if isinstance(operand, Term):
            return Term(self, operand.value).cast(dtype)
        if isinstance(operand, complex):
            raise UnsupportedError("complex numbers are not supported")
        if isinstance(operand, float):
            return Term(self, GraphValue.scalar("float64", operand)).cast(dtype)
        if isinstance(operand, int):
            return Term(self, constant(torch.tensor(operand, device="cpu"))).cast(dtype)
        return Term.of(self, operand, dtype)

    def promoted(self, operand: Operand) -> Term:
        """In the type in which the result is computed."""
        if isinstance(operand, Term) and operand.value.rank:
            operand = operand.cast(self.dtype)
        return self.term(operand, arithmetic_dtype(self.dtype))

    def full(self, shape: Sequence[Size], fill: Operand, dtype: str) -> Term:
        return broadcast(self.term(fill, dtype), shape)

    def results(self, operator: str, x: Term, **attributes: Any) -> list[Term]:
        return [Term(self, each) for each in self.builder.emit(operator, [x.value], **attributes)]


def _stand_in(example: Any) -> Any:
    """Has all that type promotion looks at."""
    if isinstance(example, torch.Tensor):
        return torch.empty([1] * min(example.ndim, 1), dtype=example.dtype, device="meta")
    return {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}.get(type(example), example)


def table(converters: dict[str, Converter]) -> dict[str, Converter]:
    """A key lists ATen operators, each with its overload unless that is the default one."""
    return {
        f"aten.{name}" if "." in name else f"aten.{name}.default": converter
        for names, converter in converters.items()
        for name in names.split()
    }


def axis_of(x: Term, dim: int) -> int:
    """Counted from the front. PyTorch has checked it, and lets a scalar have the axis 0."""
    return dim % max(x.value.rank, 1)


def at_least_vector(x: Term) -> Term:
    return x if x.value.rank else x.reshape([1])


def broadcast(x: Term, shape: Sequence[Size]) -> Term:
    return x.apply("broadcast_to", shape=list(shape))


def widened(x: Term) -> Term:
    return x.cast(arithmetic_dtype(x.dtype))


def fixed(number: Any) -> Any:
    """An argument that cannot vary from call to call."""
    if not isinstance(number, int | float):
        raise UnsupportedError("one of its arguments is symbolic, but must be a constant")
    return number


def per_axis(numbers: Sequence[Size], rank: int) -> tuple[int, ...]:
    """One number stands for all the axes."""
    return tuple(fixed(number) for number in numbers) * (rank if len(numbers) == 1 else 1)
