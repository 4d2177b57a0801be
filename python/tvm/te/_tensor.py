"""Symbolic tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError
from tvm.tir import _dtype
from tvm.tir._expr import PrimExpr, Var, as_expr, derived


class Tensor:
    """What te.placeholder and te.compute give. Indexing it gives an expression."""

    def __init__(
        self,
        name: str,
        dtype: str,
        shape: Sequence[PrimExpr],
        axes: Sequence[Var] = (),
        body: PrimExpr | None = None,
    ) -> None:
        self._buffer = _compiler.make_buffer(str(name), dtype, shape)
        self._axes = axes
        self._body = body

    @property
    def name(self) -> str:
        return self._buffer.name

    @property
    def dtype(self) -> str:
        return self._buffer.dtype

    @property
    def shape(self) -> tuple[PrimExpr, ...]:
        return self._buffer.shape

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
        load = derived(_compiler.make_load(self._buffer, exprs), exprs)
        load._tensors = {**load._tensors, id(self): self}
        return load

    def __getitem__(self, indices: Any) -> Any:
        return _Slice(self, ())[indices]

    def __iter__(self) -> Iterator[Any]:
        raise InvalidInputError(f"{self.name} is one symbolic tensor, and cannot be iterated")

    def __deepcopy__(self, memo: object) -> Tensor:
        return self

    def __repr__(self) -> str:
        return f"Tensor(name={self.name!r}, shape={list(self.shape)}, dtype={self.dtype!r})"

    def _as_operand(self) -> PrimExpr:
        return self()


class _Slice(PrimExpr):
    """`A[i]` on the way to `A[i][j]`. Used as a value, it reports the missing indices."""

    def __init__(self, tensor: Tensor, indices: tuple[Any, ...]) -> None:
        self._tensor, self._indices = tensor, indices
        self.dtype = tensor.dtype

    def __getitem__(self, indices: Any) -> PrimExpr:
        joined = self._indices + (
            tuple(indices) if isinstance(indices, tuple | list) else (indices,)
        )
        if len(joined) < self._tensor.ndim:
            return _Slice(self._tensor, joined)
        return self._tensor(*joined)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._tensor)

    def _as_operand(self) -> PrimExpr:
        return self._tensor(*self._indices)

    def script(self) -> str:
        return f"{self._tensor.name}{list(self._indices)}"
