"""Makes te tensors of an operator that the compiler defines by others, or as a procedure."""

from collections.abc import Callable
from typing import Any

import tvm
from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError


def composed(name: str, compute: Callable[..., Any], *tensors: te.Tensor) -> Any:
    """The result of one extern operation, or a list if it has several.

    `compute` is given `relax.op`, and then a Relax variable for each tensor.
    """
    from tvm.relax._kernels import kernel_of

    if not all(isinstance(each, te.Tensor) for each in tensors):
        raise InvalidInputError(f"{name} takes te tensors, but got {list(tensors)}")
    symbols: list[tuple[tir.PrimExpr, tir.Var]] = []

    def dimension(size: tir.PrimExpr) -> Any:
        if isinstance(size, tir.IntImm):
            return int(size)
        for known, symbol in symbols:
            if tvm.ir.structural_equal(known, size):
                return symbol
        symbols.append((size, tir.Var(str(size), "int64")))
        return symbols[-1][1]

    params = [
        tvm.relax.Var(x.name, tvm.relax.TensorStructInfo(list(map(dimension, x.shape)), x.dtype))
        for x in tensors
    ]
    result = compute(tvm.relax.op, *params)
    result.struct_info  # noqa: B018  This is what reports a mistake.
    kernel = kernel_of(params, result, tvm.IRModule())
    if kernel is None or kernel.passed_sizes:
        raise UnsupportedError(f"{name}: only the shapes of its tensors can be symbolic")
    body = tir.stmt_functor.ir_transform(kernel.func.body, None, _serial, ["For"])
    return te.extern_primfunc(tensors, kernel.func.with_body(body), name=name)


def _serial(loop: Any) -> tir.For:
    """With a parallel loop the whole function would count as scheduled, and only for a CPU."""
    return tir.For(loop.loop_var, loop.min, loop.extent, tir.ForKind.SERIAL, loop.body)
