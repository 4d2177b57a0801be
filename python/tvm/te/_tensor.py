"""Symbolic tensors, and the operations that they come from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, as_expr, derived
from tvm.tir._expr_kinds import Ramp

if TYPE_CHECKING:
    from tvm._compiler.te import _Stage
    from tvm.tir import Stmt


@dataclass(eq=False)
class Body:
    """How a tensor is computed. Tensors that are computed together share one."""

    reads: Sequence[Tensor]
    add_to: Callable[[_compiler.UserDefinition], None]
    stage: _Stage | None = None  # Set if that is all that it adds.
    checks: list[Stmt] = field(default_factory=list)


class Operation:
    """What one call of te.placeholder, compute, scan or extern made."""

    def __init__(self, name: str, tag: str = "", attrs: Any = None) -> None:
        self.name, self.tag, self.attrs = str(name), tag, dict(attrs or {})
        self._outputs: list[Tensor] = []

    @property
    def num_outputs(self) -> int:
        return len(self._outputs)

    def output(self, index: int) -> Tensor:
        return self._outputs[index]

    @property
    def input_tensors(self) -> list[Tensor]:
        return list({x: None for y in self._outputs if y._body for x in y._body.reads})

    def same_as(self, other: object) -> bool:
        return self is other

    def __deepcopy__(self, memo: object) -> Operation:
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


def _operator(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The method for `a op b`, and the one for `b op a`. `name` is topi's."""

    def apply(a: Any, b: Any) -> Any:
        from tvm import topi

        return getattr(topi, name)(a, b)

    def forward(tensor: Tensor, other: Any) -> Any:
        # Beside an element of another tensor, one of rank 0 stands for its own element.
        is_element = tensor.ndim == 0 and isinstance(other, PrimExpr)
        return NotImplemented if is_element else apply(tensor, other)

    return forward, lambda tensor, other: apply(other, tensor)


class Tensor:
    """An output of an operation. Indexing it gives an expression, and arithmetic a tensor."""

    __array_ufunc__ = None  # NumPy's scalars then leave their operators to ours.

    __add__, __radd__ = _operator("add")
    __sub__, __rsub__ = _operator("subtract")
    __mul__, __rmul__ = _operator("multiply")
    __truediv__, __rtruediv__ = _operator("divide")
    __floordiv__, __rfloordiv__ = _operator("floor_divide")
    __mod__, __rmod__ = _operator("floor_mod")

    def __init__(self, op: Operation, name: str, dtype: str, shape: Sequence[PrimExpr]) -> None:
        # The lanes of vectors are the buffer's last axis.
        lanes = [as_expr(count) for count in _dtype.lane_axes(dtype)]
        self._buffer = _compiler.make_buffer(str(name), _dtype.element(dtype), [*shape, *lanes])
        self._lanes = _dtype.lanes(dtype)
        self._body: Body | None = None
        self.op, self.value_index = op, op.num_outputs
        op._outputs.append(self)

    def __neg__(self) -> Tensor:
        from tvm import topi

        return topi.negative(self)

    def astype(self, dtype: Any, span: object = None) -> Tensor:
        from tvm import topi

        return topi.cast(self, dtype)

    def same_as(self, other: object) -> bool:
        return self is other

    @property
    def name(self) -> str:
        return self._buffer.name

    @property
    def dtype(self) -> str:
        return _dtype.with_lanes(self._buffer.dtype, self._lanes)

    @property
    def shape(self) -> tuple[PrimExpr, ...]:
        return self._buffer.shape[:-1] if self._lanes > 1 else self._buffer.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __call__(self, *indices: Any) -> PrimExpr:
        if len(indices) != self.ndim:
            raise InvalidInputError(
                f"{self.name} has the shape {list(self.shape)}, so it needs {self.ndim} indices, "
                f"but got {len(indices)}"
            )
        exprs = [as_expr(index) for index in indices]
        for expr in exprs:
            if not _dtype.is_integer(expr.dtype):
                raise InvalidInputError(
                    f"the index {expr} into {self.name} is {expr.dtype}, not an integer"
                )
        if self._lanes > 1:
            if any(_dtype.lanes(expr.dtype) > 1 for expr in exprs):
                raise UnsupportedError(f"{self.name} holds vectors, so an index cannot be a vector")
            exprs.append(Ramp(0, 1, self._lanes))
        load = derived(_compiler.make_load(self._buffer, exprs), exprs)
        load._tensors = {**load._tensors, id(self): self}
        return load

    def __getitem__(self, indices: Any) -> Any:
        return TensorSlice(self, ())[indices]

    def __iter__(self) -> Iterator[Any]:
        raise InvalidInputError(f"{self.name} is one symbolic tensor, and cannot be iterated")

    def __deepcopy__(self, memo: object) -> Tensor:
        return self

    def __repr__(self) -> str:
        return f"Tensor(name={self.name!r}, shape={list(self.shape)}, dtype={self.dtype!r})"

    def _as_operand(self) -> PrimExpr:
        return self()


class TensorSlice(PrimExpr):
    """`A[i]` on the way to `A[i][j]`. Used as a value, it reports the missing indices."""

    def __init__(self, tensor: Tensor, indices: tuple[Any, ...]) -> None:
        self._tensor, self._indices = tensor, indices
        self.dtype = tensor.dtype

    def __getitem__(self, indices: Any) -> PrimExpr:
        joined = self._indices + (
            tuple(indices) if isinstance(indices, tuple | list) else (indices,)
        )
        if len(joined) < self._tensor.ndim:
            return TensorSlice(self._tensor, joined)
        return self._tensor(*joined)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._tensor)

    def _as_operand(self) -> PrimExpr:
        return self._tensor(*self._indices)

    def script(self) -> str:
        return f"{self._tensor.name}{list(self._indices)}"
