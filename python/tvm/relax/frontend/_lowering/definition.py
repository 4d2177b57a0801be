"""Applies a user's te definition to values of a graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm import te, tir
from tvm._compiler import GraphBuilder, GraphValue, SymbolicSize
from tvm.error import InvalidInputError, TVMError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.term import Term, is_same_size
from tvm.te._operation import computed_in_order, tensors_read_by


class TracedCall:
    """One call of a function that takes te tensors, and returns one or a sequence of them.

    Each value among the arguments, or in a list or tuple there, is passed as a placeholder, and
    each symbolic size as a variable.
    """

    def __init__(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self._inputs: dict[te.Tensor, GraphValue] = {}
        self._sizes: list[tuple[tir.Var, SymbolicSize]] = []
        result = function(
            *(self._symbolic(each, f"input_{index}") for index, each in enumerate(args)),
            **{name: self._symbolic(each, name) for name, each in kwargs.items()},
        )
        self._gives_sequence = isinstance(result, list | tuple)
        self._results = list(result) if self._gives_sequence else [result]
        if not self._results or not all(isinstance(y, te.Tensor) for y in self._results):
            raise InvalidInputError(
                f"it must return the result of te.compute, or several, but returned {result!r}"
            )
        self._outputs = [y for y in dict.fromkeys(self._results) if y not in self._inputs]
        self._func = self._create_prim_func()

    def emit(self, builder: GraphBuilder) -> GraphValue | list[GraphValue]:
        inputs, sizes = list(self._inputs.values()), [size for _, size in self._sizes]
        outputs = builder.emit_function(self._func, inputs, sizes)
        values = self._inputs | dict(zip(self._outputs, outputs, strict=True))
        results = [values[y] for y in self._results]
        return results if self._gives_sequence else results[0]

    def script(self) -> str:
        """All that the function computed."""
        tensors = [*self._inputs, *self._outputs]
        return f"{self._func.script()}\n{[tensors.index(y) for y in self._results]}"

    def _symbolic(self, argument: Any, name: str) -> Any:
        if isinstance(argument, Term):
            argument = argument.value
        if isinstance(argument, GraphValue):
            shape = [self._extent(size) for size in argument.shape]
            tensor = te.placeholder(shape, argument.dtype, name)
            self._inputs[tensor] = argument
            return tensor
        if isinstance(argument, list | tuple):
            items = [self._symbolic(each, f"{name}_{i}") for i, each in enumerate(argument)]
            return items if isinstance(argument, list) else tuple(items)
        return self._extent(argument, name) if isinstance(argument, SymbolicSize) else argument

    def _extent(self, size: Size, name: str = "") -> tir.PrimExpr:
        if isinstance(size, int):
            return te.const(size, "int64")
        for variable, known in self._sizes:
            if is_same_size(size, known):
                return variable
        self._sizes.append((te.var(name or repr(size), "int64"), size))
        return self._sizes[-1][0]

    def _create_prim_func(self) -> tir.PrimFunc:
        for tensor in _placeholders(self._outputs):
            if tensor not in self._inputs:
                raise InvalidInputError(
                    f'it uses the placeholder "{tensor.name}", which is not one of its arguments'
                )
        variables = [variable for variable, _ in self._sizes]
        try:
            return te.create_prim_func([*variables, *self._inputs, *self._outputs])
        except TVMError as error:
            raise type(error)(str(error).removeprefix("create_prim_func: ")) from None


def _placeholders(tensors: Sequence[te.Tensor]) -> list[te.Tensor]:
    read = [each for _, body in computed_in_order(tensors) for each in tensors_read_by(body)]
    return [tensor for tensor in (*tensors, *read) if tensor._body is None]
