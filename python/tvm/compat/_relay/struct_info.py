"""Relay's types as Relax's, and back."""

from typing import Any

import tvm
from tvm import relax, tir
from tvm.compat._relay import ty
from tvm.relax._sizes import variables_of


class TypeMap:
    """Relay's symbolic dimensions can be of any width, so each gets an int64 variable."""

    def __init__(self) -> None:
        self._dimensions: dict[tir.Var, tir.PrimExpr] = {}

    def to_relax(self, type_: Any, name: str) -> Any:
        if isinstance(type_, ty.TupleType):
            fields = [self.to_relax(each, f"{name}_{i}") for i, each in enumerate(type_.fields)]
            return relax.TupleStructInfo(fields)
        if not isinstance(type_, ty.TensorType):
            raise tvm.error.UnsupportedError(f"%{name} must be a tensor or a tuple, not {type_}")
        sizes = [self._size(each, f"{name}_{axis}") for axis, each in enumerate(type_.shape)]
        return relax.TensorStructInfo(sizes, type_.dtype)

    def to_relay(self, info: Any) -> ty.Type:
        if isinstance(info, relax.TupleStructInfo):
            return ty.TupleType(map(self.to_relay, info.fields))
        sizes = [ty.Any()] * info.ndim if info.shape is None else map(self._dimension, info.shape)
        return ty.TensorType(sizes, info.dtype)

    def _size(self, dimension: Any, name: str) -> Any:
        if not isinstance(dimension, tir.PrimExpr):
            return tir.Var(name, "int64") if isinstance(dimension, ty.Any) else int(dimension)
        for variable, known in self._dimensions.items():
            if tvm.ir.structural_equal(known, dimension):
                return variable
        variable = tir.Var(str(dimension), "int64")
        self._dimensions[variable] = dimension
        return variable

    def _dimension(self, size: Any) -> Any:
        if isinstance(size, int | tir.IntImm):
            return size
        if not all(each in self._dimensions for each in variables_of([size])):
            return ty.Any()
        if size in self._dimensions:
            return self._dimensions[size]
        wide = {variable: known.astype("int64") for variable, known in self._dimensions.items()}
        return tir.stmt_functor.substitute(size, wide)
