"""Tensors that are known at compile time."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from tvm import runtime, tir
from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax._expr import ExprWithOp
from tvm.relax.struct_info import TensorStructInfo, dtype_name, expect


class Constant(ExprWithOp):
    """It holds the compiler's own constant, which may be mapped from a file or not yet computed."""

    data: runtime.Tensor
    _value: GraphValue

    def __init__(self, data: Any, struct_info: Any = None, span: Any = None) -> None:
        if not isinstance(data, GraphValue):
            array = expect(runtime.Tensor, data, "a constant's data").numpy()
            elements = np.array(array, order="C").reshape(-1).view(np.uint8)
            data = GraphValue.constant("constant", data.dtype, data.shape, elements.data)
        info = TensorStructInfo(data.shape, data.dtype)
        if struct_info is not None and not struct_info.is_base_of(info):
            raise InvalidInputError(f"a constant of {info} is not {struct_info}")
        vars(self).update(_value=data, struct_info=info, span=span)

    @cached_property  # type: ignore[no-redef]
    def data(self) -> runtime.Tensor:
        return self._value.to_tensor()

    @property
    def value(self) -> runtime.Tensor:
        return self.data

    def _parts(self) -> list[Any]:
        return []

    def _map(self, function: Any) -> Constant:
        return self


def const(value: Any, dtype: Any = None) -> Constant:
    """A copy of a number or an array. Python's numbers are 32 bits wide unless `dtype` is given."""
    if isinstance(value, tir.IntImm | tir.FloatImm):
        value, dtype = value.value, dtype or value.dtype
    if isinstance(value, runtime.Tensor):
        value = value.numpy()
    array = np.asarray(value)
    if array.dtype.kind in "OSUcmM":
        raise InvalidInputError(f"a constant must be made of real numbers, not {value!r}")
    name = dtype_name(dtype)
    if not name and not isinstance(value, np.ndarray | np.generic):
        name = {"i": "int32", "f": "float32"}.get(array.dtype.kind, "")
        if name == "int32" and not np.array_equal(array.astype(name), array):
            raise InvalidInputError(f'int32 cannot hold {value}. Pass dtype="int64"')
    if name:
        array = array.astype(runtime.empty([0], name).numpy().dtype)
    return Constant(runtime.tensor(array))
