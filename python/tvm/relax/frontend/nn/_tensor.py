"""The values that a model's methods work on while they are traced."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tvm import relax, runtime, tir
from tvm.error import InvalidInputError
from tvm.relax.struct_info import dtype_name, expect

_default_dtype = "float32"


def get_default_dtype() -> str:
    return _default_dtype


def set_default_dtype(dtype: str) -> None:
    """That of the parameters that are made from now on without one."""
    global _default_dtype
    _default_dtype = dtype_name(dtype)


def _method(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any, **options: Any) -> Any:
        function = getattr(importlib.import_module("tvm.relax.frontend.nn.op"), name)
        return function(*(operands[::-1] if reflected else operands), **options)

    return method


class Tensor:
    """Stands for a tensor, of which only the shape and the dtype are known."""

    __array_ufunc__ = None  # NumPy's scalars then leave their operators to ours.

    def __init__(self, *, _expr: Any) -> None:
        expect(relax.TensorStructInfo, _expr.struct_info, "the struct info of an nn.Tensor")
        self._expr = _expr

    @staticmethod
    def from_const(data: Any) -> Tensor:
        return Tensor(_expr=relax.const(data))

    @staticmethod
    def from_scalar(data: float, dtype: str) -> Tensor:
        return Tensor(_expr=relax.const(data, dtype))

    @staticmethod
    def from_struct_info(struct_info: relax.TensorStructInfo, name: str = "tensor") -> Tensor:
        return Tensor(_expr=relax.Var(name, struct_info))

    from_ty = from_struct_info

    @staticmethod
    def placeholder(shape: Sequence[Any], dtype: str, name: str = "tensor") -> Tensor:
        """A string in the shape names a size."""
        sizes = [tir.Var(size, "int64") if isinstance(size, str) else size for size in shape]
        return Tensor.from_struct_info(relax.TensorStructInfo(sizes, dtype), name)

    @property
    def shape(self) -> list[Any]:
        """Each size is an int, or an expression."""
        if (sizes := self._expr.struct_info._dimensions) is None:
            raise InvalidInputError("the shape of this tensor depends on data")
        return [size.value if isinstance(size, tir.IntImm) else size for size in sizes]

    @property
    def ndim(self) -> int:
        return int(self._expr.struct_info.ndim)

    @property
    def dtype(self) -> str:
        return str(self._expr.struct_info.dtype)

    def __repr__(self) -> str:
        return f'Tensor({self.shape}, "{self.dtype}")'

    def __bool__(self) -> bool:
        raise InvalidInputError("a tensor has no value while it is traced. Use nn.op.where")

    __add__, __radd__ = _method("add"), _method("add", True)
    __sub__, __rsub__ = _method("subtract"), _method("subtract", True)
    __mul__, __rmul__ = _method("multiply"), _method("multiply", True)
    __truediv__, __rtruediv__ = _method("divide"), _method("divide", True)
    __lt__, __le__ = _method("less"), _method("less_equal")
    __gt__, __ge__ = _method("greater"), _method("greater_equal")
    __neg__, __matmul__ = _method("negative"), _method("matmul")
    astype, maximum, minimum, repeat = map(_method, ("astype", "maximum", "minimum", "repeat"))

    def reshape(self, *shape: Any) -> Any:
        return _method("reshape")(self, _spread(shape))

    def permute_dims(self, *axes: Any) -> Any:
        return _method("permute_dims")(self, _spread(axes) or None)


def _spread(arguments: tuple[Any, ...]) -> Sequence[Any]:
    is_one_list = len(arguments) == 1 and isinstance(arguments[0], list | tuple)
    return arguments[0] if is_one_list else arguments


class Parameter(Tensor):
    """A weight. `attrs` is for the user's own notes."""

    def __init__(self, shape: Sequence[Any], dtype: str | None = None) -> None:
        super().__init__(_expr=Tensor.placeholder(shape, dtype or _default_dtype, "param")._expr)
        self._data: runtime.Tensor | None = None
        self.attrs: dict[str, Any] = {}

    @property
    def data(self) -> Any:
        """None, or a copy of what was assigned: any array of the same shape and dtype."""
        return self._data

    @data.setter
    def data(self, data: Any) -> None:
        if data is None:
            self._data = None
            return
        if hasattr(data, "detach"):
            data = runtime.from_dlpack(data.detach().cpu().contiguous())
        tensor = runtime.tensor(
            data.numpy() if isinstance(data, runtime.Tensor) else np.asarray(data)
        )
        sizes = zip(self.shape, tensor.shape, strict=False)
        fits = all(ours == theirs for ours, theirs in sizes if isinstance(ours, int))
        if not fits or (self.ndim, self.dtype) != (len(tensor.shape), tensor.dtype):
            raise InvalidInputError(
                f"the parameter is {self.dtype}{self.shape}, but the data is "
                f"{tensor.dtype}{list(tensor.shape)}"
            )
        self._data = tensor

    def to(self, dtype: str | None = None) -> None:
        """Changes its dtype, which is possible only before it has data."""
        if dtype is None or dtype == self.dtype:
            return
        if self._data is not None:
            raise InvalidInputError("a parameter that has data cannot change its dtype")
        self._expr = Tensor.placeholder(self.shape, dtype, "param")._expr


def builder() -> relax.BlockBuilder:
    if (current := relax.BlockBuilder.current()) is None:
        raise InvalidInputError("a model computes only inside export_tvm or jit")
    return current


def wrap_nested(expr: Any, name: str) -> Any:
    """Binds an expression of Relax, and gives it as a Tensor or as a tuple of them."""
    variable = expr if isinstance(expr, relax.Var) else builder().emit(expr, name)
    if isinstance(variable.struct_info, relax.TupleStructInfo):
        return tuple(wrap_nested(field, f"{name}_{i}") for i, field in enumerate(variable))
    return Tensor(_expr=variable)


def unwrapped(value: Any) -> Any:
    """With Relax's expressions in the place of tensors."""
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(unwrapped, value))
    return value._expr if isinstance(value, Tensor) else value
