"""Turns a te function of Relax's values into a kernel and a call of it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.ir import GlobalVar
from tvm.relax._expr import Call, Expr, ShapeExpr, StringImm, Tuple
from tvm.relax._sizes import variables_of
from tvm.relax.op import call_tir
from tvm.relax.struct_info import (
    PrimStructInfo,
    ShapeStructInfo,
    TensorStructInfo,
    TupleStructInfo,
)


class TeCall:
    """One call of `function`, with a placeholder for each tensor among its arguments."""

    def __init__(
        self, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        kwargs = dict(kwargs)
        name = kwargs.pop("primfunc_name_hint", None) or getattr(function, "__name__", "te")
        self.name: str = name if name.isidentifier() else "te"
        attrs = kwargs.pop("primfunc_attrs", None)
        self._inputs: dict[te.Tensor, Expr] = {}
        self._numbers: list[tir.PrimExpr] = []
        result = function(*self._symbolic(tuple(args)), **self._symbolic(kwargs))
        results = list(result) if isinstance(result, list | tuple) else [result]
        if not results or not all(isinstance(each, te.Tensor) for each in results):
            raise InvalidInputError(f"a te function must return te tensors, not {result!r}")
        self._outputs: list[te.Tensor] = []
        for output in results:
            is_new = output not in self._inputs and output not in self._outputs
            self._outputs.append(output if is_new else _copy(output))

        tensors = [*self._inputs, *self._outputs]
        sizes = [size for tensor in tensors for size in tensor.shape]
        bound = {size for size in sizes if isinstance(size, tir.Var)}
        self._unbound = [each for each in variables_of(sizes + self._numbers) if each not in bound]
        kernel = te.create_prim_func([*tensors, *self._unbound])
        self.kernel = kernel.with_attr(attrs) if attrs else kernel

    def call(self, kernel: GlobalVar) -> Call:
        results = [TensorStructInfo(output.shape, output.dtype) for output in self._outputs]
        sizes = ShapeExpr(self._unbound) if self._unbound else None
        return call_tir(kernel, list(self._inputs.values()), results, sizes)

    def _symbolic(self, argument: Any) -> Any:
        if isinstance(argument, tir.PrimExpr):
            self._numbers.append(argument)
        if isinstance(argument, list | tuple):
            return (list if isinstance(argument, list) else tuple)(map(self._symbolic, argument))
        if isinstance(argument, Mapping):
            return {key: self._symbolic(value) for key, value in argument.items()}
        if isinstance(argument, StringImm):
            return argument.value
        if not isinstance(argument, Expr):
            return argument
        info = argument.struct_info
        if isinstance(argument, Tuple) or isinstance(info, TupleStructInfo):
            return self._symbolic(list(argument))  # type: ignore[call-overload]
        if isinstance(info, ShapeStructInfo) and info.values is not None:
            return self._symbolic(list(info.values))
        if isinstance(info, PrimStructInfo) and info.value is not None:
            return self._symbolic(info.value)
        if not isinstance(info, TensorStructInfo) or info._dimensions is None or not info.dtype:
            raise InvalidInputError(
                f"a te function needs to know the shape and dtype of each argument, but one is "
                f"{info}. Give it a shape with match_cast"
            )
        name = getattr(argument, "name_hint", "input")
        tensor = te.placeholder(info._dimensions, info.dtype, name)
        self._inputs[tensor] = argument
        return tensor


def _copy(tensor: te.Tensor) -> te.Tensor:
    """A kernel's output must have a buffer of its own."""
    copy: te.Tensor = te.compute(tensor.shape, lambda *indices: tensor(*indices), "copy")
    return copy
